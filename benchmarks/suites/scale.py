"""Millions of records: in memory, spilled, on Dask, and beside datatrove."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from xxhash import xxh3_128

from benchmarks.inputs import CACHE
from benchmarks.timing import FUZZYHASH, ROOT, US, process, race
from tests import truth

WORDS, VOCABULARY = 72, 50_000
# Of the records that repeat an earlier one, a third each have 0, 1 and 3 of its words replaced.
REPEATED, EDITS = 0.1, np.array([0, 1, 3])
AGAINST_DATATROVE = 800_000  # records, which take it about ten minutes


def _scrambled(numbers: np.ndarray) -> np.ndarray:
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9):
        numbers = numbers * np.uint64(multiplier)
        numbers ^= numbers >> np.uint64(32)
    return numbers


def _sources(ids: np.ndarray) -> np.ndarray:
    """Whose words each record starts from: its own, or those of any earlier record."""
    chance = _scrambled(~ids)
    return np.where(chance % 1000 < 1000 * REPEATED, (chance >> 20) % (ids + 1), ids)


def made_up_records(count: int) -> Path:
    """JSONL in two shards, of 530 bytes a record. A smaller count gives the same first records."""
    folder = CACHE / f"records-{count}"
    if folder.exists():
        return folder
    words = np.random.default_rng(0).integers(97, 123, (VOCABULARY, 7), np.uint8)
    words[:, 6] = ord(" ")
    CACHE.mkdir(parents=True, exist_ok=True)
    unfinished = Path(tempfile.mkdtemp(dir=CACHE))
    for start in range(0, count, 10_000):
        ids = np.arange(start, min(start + 10_000, count), dtype=np.uint64)
        sources = _sources(ids)
        chosen = _scrambled(sources[:, None] * WORDS + np.arange(WORDS, dtype=np.uint64))
        for edit in range(EDITS.max()):
            rows = np.flatnonzero((sources != ids) & (EDITS[ids % 3] > edit))
            chosen[rows, 15 + 20 * edit] = _scrambled(ids[rows] + edit)
        texts = words.view("V7")[chosen % VOCABULARY].reshape(len(ids), -1).view(f"S{7 * WORDS}")
        with open(unfinished / f"{2 * start // count}.jsonl", "ab") as file:
            line = b'{"id": "%d", "text": "%s"}\n'
            file.writelines(map(line.__mod__, zip(ids.tolist(), texts[:, 0].tolist(), strict=True)))
    return unfinished.rename(folder)


def _measure(title: str, count: int, *options: object, output: str = "kept.jsonl") -> float:
    """Print one run's time and peak memory, and a hash of its output."""
    source = made_up_records(count)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        target = os.path.join(folder, output)
        command = [*FUZZYHASH, "dedupe", source, "--field", "text", "--output", target, *options]
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), cwd=ROOT)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{title} failed")
        result = xxh3_128()
        for path in sorted(Path(folder).rglob("*.jsonl")):
            with open(path, "rb") as kept:
                while chunk := kept.read(1 << 20):
                    result.update(chunk)
    peak = usage.ru_maxrss * 1024 / 1e6
    print(f"  {title:<28}{count:>12,}{seconds:>8.1f} s{peak:>8,.0f} MB  {result.hexdigest()[:12]}")
    return seconds


def spilled() -> None:
    spill = ["--memory", "1GB", "--work-dir", CACHE / "work"]
    small = min(_measure("spilled, within 1 GB", 1_000_000, *spill) for _ in range(2))
    in_memory = _measure("in memory", 10_000_000, "--memory", "20GB")
    large = _measure("spilled, within 1 GB", 10_000_000, *spill)
    print(f"  spilled ÷ in memory {large / in_memory:.2f}×; 10× the records {large / small:.1f}×")


@contextmanager
def _cluster() -> Iterator[str]:
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


def dask(count: int = 10_000_000) -> None:
    spill = ["--memory", "1GB", "--work-dir", CACHE / "work"]
    local = _measure("spilled", count, *spill)
    with _cluster() as address:
        remote = _measure("two Dask workers", count, *spill, "--scheduler", address)
        _measure("the same, to shards", count, *spill, "--scheduler", address, output="kept/")
    print(f"  Dask ÷ spilled {remote / local:.2f}×; the memory is the driver's")


def datatrove() -> None:
    """A removal is right if the record meets 0.8, by words:5, against another of its source."""
    source = made_up_records(AGAINST_DATATROVE)
    texts = [json.loads(line)["text"] for path in sorted(source.iterdir()) for line in path.open()]
    families: dict[int, list[int]] = {}
    for id, origin in enumerate(_sources(np.arange(len(texts), dtype=np.uint64)).tolist()):
        families.setdefault(origin, []).append(id)
    pairs = [
        (ids[a], ids[b])
        for ids in families.values()
        if len(ids) > 1
        for a, b in truth.all_pairs([texts[id] for id in ids], 0.8, "words:5")
    ]
    matched = {id for pair in pairs for id in pair}

    with tempfile.TemporaryDirectory(dir=CACHE) as folder:

        def judge(name: str, printed: bytes) -> str:
            paths = Path(folder).glob("kept.jsonl" if name == US else "kept/*.jsonl")
            kept = {int(json.loads(line)["id"]) for path in paths for line in path.open()}
            left = sum(a in kept and b in kept for a, b in pairs)
            wrong = len(texts) - len(kept | matched)
            return (
                f"recall {1 - left / len(pairs):.2%} of {len(pairs):,}; {wrong:,} wrongly removed"
            )

        ours = ["--field", "text", "--shingle", "words:5", "--output", Path(folder, "kept.jsonl")]
        rivals = {
            US: process(*FUZZYHASH, "dedupe", source, *ours),
            "datatrove": process(
                sys.executable, "-m", "benchmarks.datatrove_script", source, folder
            ),
        }
        race(f"{len(texts):,} records, two cores", rivals, rounds=2, patience=10, remark=judge)


CASES = [spilled, dask, datatrove]
