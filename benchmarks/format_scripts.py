"""What a user would write in place of `fuzzyhash dedupe`, from the same extractors and a peer.

python -m benchmarks.format_scripts extract FOLDER...
python -m benchmarks.format_scripts documents PEER PROCESSES FOLDER...
python -m benchmarks.format_scripts jsonl PEER INPUT OUTPUT
python -m benchmarks.format_scripts parquet PEER INPUT_FOLDER OUTPUT_FOLDER
"""

import gzip
import os
import sys
from multiprocessing import Pool
from pathlib import Path

from benchmarks.minhash_peers import PEERS

THRESHOLD = 0.8


def files_in(folders: tuple[str, ...]) -> list[str]:
    paths = (
        os.path.join(folder, name)
        for top in folders
        for folder, _, names in os.walk(top)
        for name in names
    )
    return [path for path in paths if not os.path.islink(path)]


def text_of(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read()
    if path.endswith(".gz"):
        data = gzip.decompress(data)
    if path.endswith((".html", ".html.gz")):
        from fuzzyhash.sources.documents.html import main_text

        return main_text(data)
    return data.decode("utf-8", "replace")


def length_of(path: str) -> int:
    return len(text_of(path))


def extract(*folders: str) -> None:
    """The floor: on every core, and the texts are not even sent back."""
    with Pool() as pool:
        print(sum(pool.imap_unordered(length_of, files_in(folders), 64)))


def documents(peer: str, processes: str, *folders: str) -> None:
    paths = files_in(folders)
    if processes == "1":
        texts = list(map(text_of, paths))
    else:
        with Pool(int(processes)) as pool:
            texts = pool.map(text_of, paths, 64)
    print("\n".join(f"{paths[a]}\t{paths[b]}" for a, b in PEERS[peer](texts, THRESHOLD)))


def dropped_by(peer: str, texts: list[str]) -> set[int]:
    dropped = set()
    for a, b in sorted(PEERS[peer](texts, THRESHOLD)):
        if a not in dropped:
            dropped.add(b)
    return dropped


def jsonl(peer: str, source: str, target: str) -> None:
    from msgspec.json import decode

    with open(source, "rb") as file:
        lines = file.readlines()
    dropped = dropped_by(peer, [decode(line)["text"] for line in lines])
    Path(target).write_bytes(b"".join(line for at, line in enumerate(lines) if at not in dropped))


def parquet(peer: str, source: str, target: str) -> None:
    from pyarrow.parquet import ParquetFile, write_table

    tables = {path.name: ParquetFile(path).read() for path in sorted(Path(source).iterdir())}
    dropped = dropped_by(peer, [t for table in tables.values() for t in table["text"].to_pylist()])
    os.makedirs(target, exist_ok=True)
    start = 0
    for name, table in tables.items():
        keep = [start + row not in dropped for row in range(len(table))]
        write_table(table.filter(keep), Path(target, name))
        start += len(table)


if __name__ == "__main__":
    scripts = {script.__name__: script for script in (extract, documents, jsonl, parquet)}
    scripts[sys.argv[1]](*sys.argv[2:])
