"""The command on folders of mixed formats and on data sets, beside scripts built on the peers."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

from benchmarks.inputs import CACHE, DOC_PACKAGES, debian_package, docs_folders, docs_texts, records
from benchmarks.minhash_peers import FAST_PEERS, WIDTH
from benchmarks.timing import FUZZYHASH, US, process, race
from fuzzyhash.parallel import thread_count

DEDUPE = [*FUZZYHASH, "dedupe", "--shingle", f"words:{WIDTH}"]
CORES = thread_count(None)
SHARDS = 8


def _script(*arguments: object) -> Callable[[], bytes]:
    every_core = dict.fromkeys(["RAYON_NUM_THREADS", "OMP_NUM_THREADS"], str(CORES))
    return process(sys.executable, "-m", "benchmarks.format_scripts", *arguments, **every_core)


def documents() -> None:
    folders = [debian_package(name) for name in DOC_PACKAGES]
    rivals = {
        US: process(*DEDUPE, *folders),
        "the extractors alone": _script("extract", *folders),
        "script on gaoya, serial reading": _script("documents", "gaoya", 1, *folders),
        **{
            f"script on {peer}, pool": _script("documents", peer, CORES, *folders)
            for peer in FAST_PEERS
        },
    }
    race(f"both linux-doc packages, whole, {CORES} cores", rivals, rounds=3, patience=30)


def _jsonl(title: str, rows: list[dict]) -> None:
    def kept(name: str, printed: bytes) -> str:
        with open(target, "rb") as file:
            return f"kept {sum(1 for _ in file):,} of {len(rows):,}"

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        source.write_text("".join(json.dumps(row) + "\n" for row in rows))
        rivals = {
            US: process(*DEDUPE, source, "--field", "text", "--output", target),
            **{f"script on {peer}": _script("jsonl", peer, source, target) for peer in FAST_PEERS},
        }
        size = source.stat().st_size / 1e6
        race(f"JSONL to JSONL: {title}, {CORES} cores", rivals, amount=size, unit="MB", remark=kept)


def _long_and_short() -> Iterator[tuple[str, list[dict]]]:
    texts = docs_texts()
    paragraphs = [part for text in texts for part in text.split("\n\n") if len(part) >= 100]
    for title, chosen in [("the docs corpus", texts), ("its paragraphs", paragraphs)]:
        yield title, [{"id": number, "text": text} for number, text in enumerate(chosen)]


def jsonl() -> None:
    for title, rows in _long_and_short():
        _jsonl(title, rows)


def parquet() -> None:
    from pyarrow import Table
    from pyarrow.parquet import read_table, write_table

    def kept(name: str, printed: bytes) -> str:
        return f"kept {len(read_table(target)):,} of {len(rows):,}"

    for title, rows in _long_and_short():
        with tempfile.TemporaryDirectory() as folder:
            source, target = Path(folder, "in"), Path(folder, "out")
            source.mkdir()
            for shard in range(SHARDS):
                write_table(Table.from_pylist(rows[shard::SHARDS]), source / f"{shard}.parquet")
            rivals = {
                US: process(*DEDUPE, source, "--field", "text", "--output", f"{target}/"),
                **{f"script on {p}": _script("parquet", p, source, target) for p in FAST_PEERS},
            }
            race(f"{SHARDS} Parquet shards to shards: {title}, {CORES} cores", rivals, remark=kept)


def news() -> None:
    _jsonl("news articles", records("reuters21578"))


def _archives_of(title: str, folders: list[Path], formats: list[str]) -> Path:
    """Each folder in each format, made once."""
    target = CACHE / "archives" / title
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            for (number, folder), format in product(enumerate(folders), formats):
                shutil.make_archive(f"{scratch}/made/{number}", format, folder.parent, folder.name)
            Path(scratch, "made").rename(target)
    return target


def archives() -> None:
    def with_tools(path: Path, target: str) -> None:
        tool = ["unzip", "-q"] if path.suffix == ".zip" else ["tar", "xf"]
        subprocess.run([*tool, path.absolute()], cwd=target, check=True)

    def unpacking(unpack: Callable[[Path, str], None]) -> Callable[[], object]:
        return lambda: [unpack(path, tempfile.mkdtemp(dir=scratch)) for path in folder.iterdir()]

    manuals = docs_folders()
    chapters = [each for folder in manuals for each in sorted(folder.iterdir()) if each.is_dir()]
    for title, folders, formats in [
        ("each chapter of the docs corpus", chapters, ["zip", "gztar"]),
        ("each release of the docs corpus", manuals, ["zip", "gztar"]),
    ]:
        folder = _archives_of(title, folders, formats)
        with tempfile.TemporaryDirectory() as scratch:
            rivals = {
                US: process(*FUZZYHASH, "dedupe", "--threads", 1, folder),
                "tar and unzip, only unpacking": unpacking(with_tools),
                "shutil, only unpacking": unpacking(shutil.unpack_archive),
            }
            race(f"archives, as zip and tar.gz: {title}, one thread", rivals, rounds=3)


CASES = [documents, jsonl, parquet, news, archives]
