"""Texts from a template beside unrelated ones of the same sizes: time, cores, memory and Ctrl-C."""

import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import fuzzyhash as fh
from benchmarks.inputs import CACHE
from benchmarks.templates import as_records, letter, log_line, notice, texts, unrelated, words
from benchmarks.timing import FUZZYHASH, ROOT, race

# A child's peak starts from its parent's, so a small process stands between.
WATCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""


def _groups(documents: list[str], **options: Any) -> str:
    return f"{len(documents) - len(fh.dedupe(documents, threads=1, **options).kept):,} duplicates"


def _index_pairs(documents: list[str], **options: Any) -> str:
    index = fh.Index(**options)
    index.add_many(enumerate(documents), threads=1)
    return f"{len(index.pairs(threads=1)):,} pairs"


def _beside_unrelated(make: Any, count: int, run: Callable[..., str], **options: Any) -> None:
    alike = texts(make, count)
    seconds = []
    for documents in unrelated(alike), alike:
        run(documents[:1000], **options)  # imports
        start = time.process_time()
        found = run(documents, **options)
        seconds.append(time.process_time() - start)
    title = " ".join(
        [make.__name__, *["Index"] * (run is _index_pairs), *map(str, options.values())]
    )
    times = f"{seconds[1]:>8.2f} s{seconds[0]:>8.2f} s{seconds[1] / seconds[0]:>7.1f}×"
    print(f"  {title:<24}{count:>8,}{times}  {found}", flush=True)


def templates() -> None:
    print("processor time on one thread: from a template, unrelated, and their ratio")
    for count in 2000, 8000, 20_000:
        _beside_unrelated(letter, count, _groups)
    for count in 20_000, 200_000:
        _beside_unrelated(log_line, count, _groups, shingle="chars:5")
    for count in 40_000, 200_000:
        _beside_unrelated(notice, count, _groups, threshold=0.5)


def digests() -> None:
    print("processor time on one thread: from a template, unrelated, and their ratio")
    for method in "ssdeep", "simhash":
        for make, count in (notice, 10_000), (notice, 200_000), (letter, 20_000):
            _beside_unrelated(make, count, _groups, method=method)
    for count in 20_000, 200_000:
        _beside_unrelated(log_line, count, _index_pairs, threshold=0.5)


def cores() -> None:
    for make, count, options in (letter, 40_000, {}), (notice, 200_000, {"threshold": 0.5}):
        run = partial(fh.dedupe, texts(make, count), **options)
        rivals = {"two threads": partial(run, threads=2), "one thread": partial(run, threads=1)}
        race(f"{count:,} of one {make.__name__}, which make one component", rivals, rounds=2)


def _measure(title: str, source: Path, limit: str, *options: str) -> float:
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        command = [*FUZZYHASH, "dedupe", source, "--field", "text", "--threads", "1", *options]
        command += ["--output", Path(folder, "kept.jsonl"), "--memory", limit]
        done = subprocess.run(
            [sys.executable, "-c", WATCHER, *command], cwd=ROOT, capture_output=True, check=True
        )
    seconds, peak = map(float, done.stdout.split())
    said = [line for line in done.stderr.decode().splitlines() if " MB of memory" in line]
    print(f"  {title:<24}{seconds:>7.1f} s{peak * 1024 / 1e6:>7,.0f} MB ", *said, flush=True)
    return seconds


def _within(make: Any, count: int, limit: str, *options: str) -> None:
    name = f"{make.__name__.replace('_', '-')}s-{count}"
    source = as_records(name, lambda: texts(make, count))
    others = as_records(f"unlike-{name}", lambda: unrelated(texts(make, count)))
    print(name, *options)
    _measure(f"unrelated within {limit}", others, limit, *options)
    free = _measure("within 20GB", source, "20GB", *options)
    tight = _measure(f"within {limit}", source, limit, *options)
    print(f"  the limit costs {tight / free:.1f}×")


def memory() -> None:
    _within(notice, 80_000, "150MB", "--shingle", "chars:5")
    _within(notice, 80_000, "150MB", "--containment")
    _within(notice, 80_000, "150MB", "--method", "simhash")
    _within(notice, 80_000, "150MB", "--threshold", "0.5", "--annotate")
    _within(log_line, 1_000_000, "200MB")

    def large() -> list[str]:
        text = " ".join(random.Random(0).choices(words(), k=14_300_000))
        return [text, f"and {text}"]

    print("two records of 100 MB")
    _measure("within 200MB", as_records("two-of-100MB", large), "200MB")


def memory_at_a_low_threshold() -> None:
    _within(log_line, 1_000_000, "200MB", "--threshold", "0.3")


def interrupt() -> None:
    def revisions() -> list[str]:
        chance, made = random.Random(0), []
        text = chance.choices(words(), k=15_000)
        for _ in range(1000):
            text[chance.randrange(len(text))] = chance.choice(words())
            made.append(" ".join(text))
        return made

    command = [*FUZZYHASH, "dedupe", as_records("revisions", revisions), "--field", "text"]
    print("Ctrl-C among the pairs of 1,000 long revisions of one text")
    for threads in "1", "2":
        waits = []
        for delay in 0.5, 1, 2, 3:
            child = subprocess.Popen(
                [*command, "--pairs", "--threads", threads],
                cwd=ROOT,
                stdout=subprocess.DEVNULL,
                preexec_fn=partial(signal.signal, signal.SIGINT, signal.SIG_DFL),
            )
            time.sleep(delay)
            start = time.perf_counter()
            child.send_signal(signal.SIGINT)
            if child.wait() != -signal.SIGINT:
                sys.exit("the run was not interrupted")
            waits.append(time.perf_counter() - start)
        print(f"  --threads {threads}: acts within {max(waits):.2f} s")


CASES = [templates, digests, cores, memory, memory_at_a_low_threshold, interrupt]
