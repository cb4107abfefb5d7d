"""Copied passages: accuracy on PAN 2013, speed beside sim_text and jscpd, and large inputs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_hexdigest

import fuzzyhash as fh
from benchmarks import pan
from benchmarks.inputs import CACHE, docs_folders, docs_texts, megabytes, records
from benchmarks.timing import FUZZYHASH, ROOT, US, process, race

JSCPD = "jscpd@4.0.5"
JSCPD_SECONDS = 60
TEST_ITEMS = 10_000
FOOTER = (
    "This message and whatever comes with it are meant only for the person to whom they are "
    "addressed. If it has reached you by mistake, please tell the sender and delete every copy "
    "that you have of it."
)


def _detections(pair: pan.Pair, loose: bool) -> list[pan.Reuse]:
    return [
        (range(ours.start, ours.end), range(theirs.start, theirs.end))
        for passage in fh.passages([pair.suspicious], loose=loose, against=[pair.source])
        for ours in passage.places
        for theirs in passage.places
        if theirs.reference and not ours.reference
    ]


def plagdet() -> None:
    """On the half of the pairs that nothing was tuned on."""
    pairs = [pair for pair in pan.pairs() if pair.is_held_out]
    for loose in (False, True):
        print(f"{len(pairs):,} pairs, {'with --loose' if loose else 'by default'}")
        parts = {
            part: [(pair.cases, _detections(pair, loose)) for pair in own]
            for part, own in groupby(pairs, lambda pair: pair.part)
        }
        parts["all"] = [result for results in parts.values() for result in results]
        for part, results in parts.items():
            figures = "".join(f"  {key} {each:.3f}" for key, each in pan.plagdet(results).items())
            if not any(cases for cases, _ in results):
                figures = f"  {sum(len(found) for _, found in results)} in {len(results)} pairs"
            print(f"  {part:<28}{figures}", flush=True)


def _jscpd() -> Path:
    command = CACHE / JSCPD / "node_modules/.bin/jscpd"
    if not command.exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", CACHE / JSCPD, JSCPD], check=True)
    return command


def _unless_slow(*command: object) -> bytes | None:
    with suppress(subprocess.TimeoutExpired):
        return subprocess.check_output(list(map(str, command)), timeout=JSCPD_SECONDS)
    return None


def docs() -> None:
    """Each tool lists what it finds. jscpd is told to read text, and files of any length."""
    folders = docs_folders()
    names = "".join(f"{path}\n" for each in folders for path in each.rglob("*") if path.is_file())
    jscpd = "--min-tokens 30 --min-lines 1 --max-lines 1000000 --max-size 100mb --silent"
    with tempfile.TemporaryDirectory() as folder:
        as_text = "--format", "markdown", "--formats-exts", "markdown:txt"
        ours = *FUZZYHASH, "passages", *folders, "--threads", 1
        rivals = {
            US: process(*ours),
            f"{US} --format json": process(*ours, "--format", "json"),
            f"{US} --loose": process(*ours, "--loose"),
            "sim_text -r 30": process("sim_text", "-r", 30, "-i", input=names.encode()),
            "sim_text -r 30 -n": process("sim_text", "-r", 30, "-n", "-i", input=names.encode()),
            "jscpd": partial(
                _unless_slow,
                _jscpd(),
                *jscpd.split(),
                *as_text,
                "-r",
                "json",
                "-o",
                folder,
                *folders,
            ),
        }
        race(
            "the docs corpus, one thread",
            rivals,
            amount=megabytes(docs_texts()),
            unit="MB",
            remark=lambda name, result: "stopped unfinished" * (result is None),
        )


def _made_up_texts(seed: int, words: int) -> Iterator[str]:
    """Runs of four words from the news, so that words are as long and as frequent as real ones."""
    news = " ".join(each["text"] for each in records("reuters21578")).split()
    runs = np.array([" ".join(news[at : at + 4]) for at in range(0, len(news), 4)], object)
    random = np.random.default_rng(seed)
    while True:
        yield from map(" ".join, random.choice(runs, (1000, words // 4)).tolist())


def _test_set() -> Path:
    """Half are questions of 16 words, and half have 60."""
    if not (path := CACHE / "passages-test.jsonl").exists():
        pairs = zip(_made_up_texts(1, 16), _made_up_texts(2, 60), strict=True)
        texts = [text for pair in islice(pairs, TEST_ITEMS // 2) for text in pair]
        path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def _shards(count: int) -> list[Path]:
    """Of 100 MB each, in records of 2 kB. One record in ten has a footer, one in a hundred repeats
    part of another, and each shard holds a hundred of the test items."""
    folder = CACHE / "passages-records"
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{number:02}.jsonl" for number in range(count)]
    tests = [json.loads(line)["text"] for line in _test_set().open()]
    for number, path in enumerate(paths):
        if not path.exists():
            texts = list(islice(_made_up_texts(100 + number, 328), 50_000))
            texts[::10] = [f"{text}\n\n{FOOTER}" for text in texts[::10]]
            texts[1::100] = [
                f"{a} {b[500:1000]}" for a, b in zip(texts[1::100], texts[57::100], strict=True)
            ]
            for row, test in zip(range(2, len(texts), 500), tests[100 * number :], strict=False):
                texts[row] = f"{texts[row][:900]} {test} {texts[row][900:]}"
            lines = (json.dumps({"text": text}) + "\n" for text in texts)
            (folder / "unfinished").write_text("".join(lines))
            shutil.move(folder / "unfinished", path)
    return paths


class Run(NamedTuple):
    seconds: float
    result: str


def _measure(title: str, shards: int, *options: object) -> Run:
    """Print one run's time, its peak memory, a hash of its output, and its summary."""
    # A child's peak starts at its parent's size, so a small process stands between.
    launch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "usage = resource.getrusage(resource.RUSAGE_CHILDREN); "
        "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, file=sys.stderr)"
    )
    paths = _shards(shards)
    ours = *FUZZYHASH, "passages", *paths, "--field", "text", "--format", "csv", *options
    start = time.perf_counter()
    command = [sys.executable, "-c", launch, *map(str, ours)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, check=True)
    run = Run(time.perf_counter() - start, xxh3_64_hexdigest(done.stdout)[:8])
    *summary, usage = done.stderr.decode().splitlines()
    busy, peak = map(float, usage.split())
    size = sum(map(os.path.getsize, paths)) / 1e6
    print(
        f"  {title:<22}{size:>7,.0f} MB{run.seconds:>7.2f} s{size / run.seconds:>6.0f} MB/s"
        f"{busy:>7.2f} s of CPU{peak / 1e6:>7,.0f} MB  {run.result}  {'; '.join(summary)}",
        flush=True,
    )
    return run


def _best(title: str, shards: int, *options: object) -> float:
    return min(_measure(title, shards, *options).seconds for _ in range(2))


def decontamination() -> None:
    against = "--against", _test_set(), "--threads"
    _best("one thread", 1, *against, 1)
    one, two = _best("one thread", 10, *against, 1), _best("two threads", 10, *against, 2)
    print(f"  a second thread {one / two:.2f}×")


def growth() -> None:
    small, large = (_best("one thread", shards, "--threads", 1) for shards in (1, 10))
    two = _best("two threads", 10, "--threads", 2)
    print(f"  10× the records {large / small:.1f}×; a second thread {large / two:.2f}×")


def spilled() -> None:
    """5 GB, which takes some minutes to make."""
    within = _measure("within 1 GB", 50, "--memory", "1GB")
    free = _measure("in memory", 50, "--memory", "100GB")  # it needs far less, but plans for more
    print(f"  the same result: {within.result == free.result}")


CASES = [plagdet, docs, decontamination, growth, spilled]
