"""The digests against their reference tools, and how often each matches what it should not."""

import random
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import fuzzyhash as fh
from benchmarks.inputs import data_file, debian_package, docs_folders, docs_texts, records
from benchmarks.timing import FUZZYHASH, ROOT, US, calls, process, race
from fuzzyhash.cpu import levels
from fuzzyhash.digests.batch import Digests
from fuzzyhash.digests.methods import DATA_METHODS, scheme_for

SIZES = {"100 B": 100, "4 KB": 4096, "10 MB": 10_000_000}
LADDERS = {  # distances at which the rates are reported
    "minhash": (0.1, 0.2, 0.3, 0.5),
    "simhash": (3, 6, 8, 10, 12, 14),
    "tlsh": (10, 20, 30, 40, 50, 70, 100),
    "nilsimsa": (4, 8, 12, 16, 24, 74),
    "ssdeep": (10, 20, 30, 40, 50, 99),
}
RELATED, UNRELATED = 0.8, 0.3  # true Jaccard similarity: from the first, and below the second


def samples(total: int, *, with_noise: bool = False) -> Iterator[tuple[str, list[bytes], float]]:
    """Inputs of each size, `total` bytes of them or else one, with their title and megabytes."""
    sources = {"text": "".join(docs_texts()).encode("ascii", "ignore")}
    if with_noise:
        sources["random bytes"] = random.Random(1).randbytes(max(total, *SIZES.values()))
    for kind, source in sources.items():
        for label, size in SIZES.items():
            inputs = [source[i * size : (i + 1) * size] for i in range(max(1, total // size))]
            yield f"{label} of {kind}", inputs, len(inputs) * size / 1e6


def has_digest(method: str, inputs: list[Any]) -> list[Any]:
    digests = fh.digest_many(inputs, method=method, threads=1)
    return [item for item, scheme in zip(inputs, digests.schemes, strict=True) if scheme]


def tlsh() -> None:
    import tlsh as peer

    for title, inputs, _ in samples(4_000_000, with_noise=True):
        inputs = has_digest("tlsh", inputs)
        rivals = {
            US: calls(fh.tlsh, inputs),
            "py-tlsh": calls(peer.hash, inputs),
            "fuzzyhash, to text": calls(lambda data: str(fh.tlsh(data)), inputs),
        }
        race(title, rivals, amount=sum(map(len, inputs)) / 1e6, unit="MB")


def nilsimsa() -> None:
    from nilsimsa import Nilsimsa

    for title, inputs, megabytes in samples(400_000):
        rivals = {
            US: calls(fh.nilsimsa, inputs),
            "nilsimsa": calls(lambda data: Nilsimsa(data).digest, inputs),
        }
        race(title, rivals, amount=megabytes, unit="MB")


def simhash() -> None:
    """All three lower-case the text and hash its runs of three words into 64 bits."""
    from gaoya.simhash import SimHashStringIndex
    from simhash import Simhash

    gaoya = SimHashStringIndex(analyzer="word", lowercase=True, ngram_range=(3, 3)).index

    def pure_python(text: str) -> Any:
        words = text.lower().split()
        return Simhash(
            list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or [text]
        )

    for title, inputs, _ in samples(1_000_000):
        texts = has_digest("simhash", [data.decode() for data in inputs])
        rivals = {
            US: calls(fh.simhash, texts),
            "gaoya": calls(gaoya.doc2signature, texts),
            "simhash": calls(pure_python, texts),
            "fuzzyhash, batch": partial(fh.digest_many, texts, method="simhash", threads=1),
            "gaoya, batch": partial(gaoya.par_bulk_doc2signatures, texts),
        }
        race(title, rivals, amount=sum(map(len, texts)) / 1e6, unit="MB")


def ssdeep() -> None:
    """Every rival reads the same files. Only the two commands pay for starting a process."""
    for title, inputs, _ in samples(50_000_000):
        with tempfile.TemporaryDirectory() as folder:
            inputs = inputs[:10_000]
            paths = [Path(folder, str(number)) for number in range(len(inputs))]
            for path, data in zip(paths, inputs, strict=True):
                path.write_bytes(data)
            rivals = {
                US: calls(partial(fh.digest_file, method="ssdeep"), paths),
                "ssdeep -r": process("ssdeep", "-r", "-s", "-l", folder),
                "fuzzyhash hash": process(
                    *FUZZYHASH, "hash", folder, "--method=ssdeep", "--threads=1"
                ),
                "fuzzyhash, from memory": calls(fh.ssdeep, inputs),
            }
            race(title, rivals, amount=sum(map(len, inputs)) / 1e6, unit="MB")


def tlsh_distance() -> None:
    from tlsh import diff

    chance = random.Random(1)
    texts = ["T1" + chance.randbytes(35).hex().upper() for _ in range(1_000_000)]
    digests = list(map(fh.parse, texts))
    packed = Digests.of(digests)
    query, text = digests[0], texts[0]
    few_digests, few_texts = digests[:1000] * 200, texts[:1000] * 200
    rivals = {
        US: lambda: [query.distance(other) for other in few_digests],
        "tlsh.diff": lambda: [diff(text, other) for other in few_texts],
    }
    race("one call at a time", rivals, amount=0.2, unit="M")
    rivals = {
        US: lambda: fh.distance_many(query, packed, threads=1),
        "a loop of tlsh.diff": lambda: [diff(text, other) for other in texts],
        "fuzzyhash, from a list": lambda: fh.distance_many(query, digests, threads=1),
    }
    race("one against a million", rivals, amount=1, unit="M")


def scans() -> None:
    """Each level of processor is chosen at import, and so needs a process of its own."""
    for level in levels():
        print(level)
        run = process(sys.executable, "-m", "benchmarks.digest_scans", FUZZYHASH_CPU=level)
        print(run().decode(), end="")


def compare_process() -> None:
    files = [ROOT / "corpora/docs" / name for name in ("handbook/backups.md", "notes/garden.txt")]
    rivals = {
        "import click": process(sys.executable, "-c", "import click"),
        "fuzzyhash compare": process(*FUZZYHASH, "compare", *files),
        "fuzzyhash compare --method tlsh": process(*FUZZYHASH, "compare", *files, "--method=tlsh"),
    }
    race("two small files, whole process", rivals, rounds=30)


def distances(method: str, contents: list[Any]) -> Any:
    """All pairs, with infinity where a search would report nothing: on the diagonal, and for an
    input whose digest is missing or degenerate."""
    digests = fh.digest_many(contents, method=method, threads=1)
    usable = [None if digest is None or digest.degenerate else digest for digest in digests]
    table = np.nan_to_num(fh.distance_many(usable, threads=1), copy=False, nan=np.inf)
    np.fill_diagonal(table, np.inf)
    return table


def report_rates(title: str, contents: list[Any], related: Any, unrelated: Any) -> None:
    """`related` and `unrelated` mark pairs. Only inputs with an unrelated partner are queries."""
    queries = unrelated.any(axis=1)
    print(f"{title}: {queries.sum():,} queries, {related.sum() // 2:,} related pairs")
    for method in DATA_METHODS:
        table = distances(method, contents)
        nearest_wrong = table.min(axis=1, where=unrelated, initial=np.inf)[queries]
        right = table[related]
        scheme = scheme_for(method, str, {})
        for limit in LADDERS[method]:
            found = f"{np.mean(right <= limit):7.1%} of related pairs found" if len(right) else ""
            print(
                f"  {method:<9} distance {limit:>4} (similarity {scheme.similarity_of(limit):.3f})"
                f"{np.mean(nearest_wrong <= limit):8.2%} of queries falsely matched{found}"
            )


def report_text_rates(title: str, texts: list[str]) -> None:
    texts = list(dict.fromkeys(texts))  # any method finds exact copies
    jaccard = np.eye(len(texts), dtype=np.float32) * UNRELATED  # a text is neither to itself
    for a, b, similarity in fh.pairs(texts, threshold=UNRELATED, threads=1):
        jaccard[a, b] = jaccard[b, a] = similarity
    report_rates(title, texts, jaccard >= RELATED, jaccard < UNRELATED)


def false_matches() -> None:
    """The measurements behind the default thresholds. Nothing here is timed."""
    news = [row["text"] for row in records("reuters21578") if row["has_body"]]
    report_text_rates("Reuters news", news[:4000])
    report_text_rates("text messages", [row["text"] for row in records("sms-spam")][:4000])
    pages = [path for folder in docs_folders() for path in folder.rglob("*.txt")]
    pages.sort(key=lambda path: (path.name, path))  # which keeps a page's two releases together
    report_text_rates("Linux manual", [path.read_text(encoding="utf-8") for path in pages[:3000]])

    bodies: dict[str, bool] = {}
    with tarfile.open(data_file("data/spamassassin.tar.xz")) as archive:
        for member in archive:
            if file := archive.extractfile(member):
                body = file.read().partition(b"\n\n")[2].decode("latin-1")
                bodies[body] = Path(member.name).parent.name.startswith("spam")
    spam = np.array(list(bodies.values()))
    across = np.outer(~spam, spam)
    report_rates(f"ham against {spam.sum():,} spam", list(bodies), np.zeros_like(across), across)


def related_binaries() -> None:
    """The libraries in each libssl3 on offer. Those of one name are related. Nothing is timed."""
    offers = subprocess.check_output(["apt-cache", "madison", "libssl3"], text=True).splitlines()
    versions = sorted({offer.split("|")[1].strip() for offer in offers})
    folders = [debian_package(f"libssl3={version}") for version in versions]
    files = {
        path.read_bytes(): path.name for folder in folders for path in sorted(folder.rglob("*.so*"))
    }
    names = np.array(list(files.values()))
    unrelated = names[:, None] != names
    related = ~unrelated & ~np.eye(len(names), dtype=bool)
    report_rates(f"libssl3 {', '.join(versions)}", list(files), related, unrelated)
    for method in DATA_METHODS:
        table = distances(method, list(files))
        right, wrong = (table.min(axis=1, where=w, initial=np.inf) for w in (related, unrelated))
        print(
            f"  {method:<9} ranks a related file first for {np.sum(right < wrong)} of {len(names)}"
        )


CASES = [
    tlsh,
    nilsimsa,
    simhash,
    ssdeep,
    tlsh_distance,
    scans,
    compare_process,
    false_matches,
    related_binaries,
]
