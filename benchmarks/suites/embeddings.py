"""Neural embeddings against SymphonyQG, ScaNN, usearch and faiss: 10 neighbours, one thread.

Every index is timed at the fastest of its settings that reach the recall. The first run makes the
embeddings and builds the peers' indexes, and later runs find both in the cache.
"""

import json
import sys
import time
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from benchmarks import embedding_rivals as peers
from benchmarks import embeddings, vector_inputs
from benchmarks.embedding_rivals import Rival
from benchmarks.inputs import CACHE
from benchmarks.timing import FUZZYHASH, US, process, race
from benchmarks.vector_inputs import K, Task, embedded
from benchmarks.vector_rivals import (
    RECALL,
    Setting,
    fastest,
    ladders_of_ours,
    least_reaching,
    plot_curves,
    quickest,
    race_queries,
)
from fuzzyhash import vectors

SHORTLISTS = (14, 17, 20, 25, 30, 40, 60)


@cache
def _minilm() -> Task:
    return embedded("MiniLM", embeddings.minilm())


def _rivals(*faiss_recipes: str) -> list[Rival]:
    return [
        peers.symphony(32, 32),
        peers.symphony(8, 32),
        peers.symphony(32, 64),
        peers.scann(),
        *map(peers.faiss, faiss_recipes),
    ]


def _rivals_for_text() -> list[Rival]:
    return [*_rivals("IVF1024,PQ192x4fs,RFlat", "HNSW16_SQ8"), peers.usearch("f16")]


def _compare(task: Task, rivals: Sequence[Rival]) -> None:
    start = time.process_time()
    index = vectors.build(task.rows)
    seconds = time.process_time() - start
    settings = [fastest(ladders_of_ours(index, SHORTLISTS), task)]

    def as_tuned(queries: object) -> object:
        return index.query(queries, K, threads=1)[1]

    settings.append(Setting(f"{US}, as it tunes itself", as_tuned, as_tuned))
    for rival in rivals:
        settings.append(quickest(rival.reaching(rival.opened(task), task, RECALL), task))
        if not settings[-1]:
            print(f"{rival.name} does not reach the recall")
    race_queries(task, settings)
    print(f"{task.name}, processor time to build (the peers' when they were cached)")
    times = {US: seconds} | {rival.name: rival.build_seconds(task) for rival in rivals}
    for name, taken in times.items():
        print(f"  {name:<34}{taken:>11,.1f} s{taken / seconds:>9.2f}×")


def minilm() -> None:
    _compare(_minilm(), _rivals_for_text())


def e5() -> None:
    """No default was chosen by looking at these vectors."""
    _compare(embedded("E5", embeddings.e5()), _rivals_for_text())


def fashion() -> None:
    rivals = _rivals("PCA64,IVF256,SQ8,RFlat", "PCA128,IVF256,PQ64x4fs,RFlat")
    _compare(vector_inputs.fashion(), rivals)


def million() -> None:
    """Against the peer that is fastest on the smaller sets."""
    _compare(embedded("A million phrases", embeddings.million()), [peers.symphony(32, 32)])


def building() -> None:
    task = _minilm()
    builders = {US: partial(vectors.build, task.rows)}
    builders[f"{US} ivf"] = partial(vectors.build, task.rows, kind="ivf")
    builders |= {rival.name: partial(rival.build, task) for rival in _rivals_for_text()[:1]}
    race(f"{task.name}, building", builders, rounds=2)


def _dedupe_command(path: Path):
    return process(*FUZZYHASH, "dedupe", path, "--threads", 1, "--format", "json")


def _found(name: str, output: bytes) -> str:
    if not name.startswith(US):
        return output.decode().strip()
    report = json.loads(output)
    duplicates = sum(len(group["duplicates"]) for group in report["groups"])
    return f"{duplicates:,} duplicates, recall {report['recall']:.4f}"


def dedupe() -> None:
    path = embeddings.minilm()
    runs = {US: _dedupe_command(path)}
    for cells, probes in (512, 2), (1024, 2):
        script = sys.executable, "-m", "benchmarks.faiss_range_script"
        runs[f"faiss, {probes} of {cells} cells"] = process(*script, path, 0.95, cells, probes)
    race("MiniLM, whole commands", runs, rounds=3, remark=_found)


def dedupe_growth() -> None:
    paths = {"100,000": embeddings.tenth_of_million(), "a million": embeddings.million()}
    runs = {f"{US}, {size}": _dedupe_command(path) for size, path in paths.items()}
    race("Phrases, whole commands", runs, rounds=3, remark=_found)


def plot() -> None:
    task, aims = _minilm(), (0.9, RECALL, 0.99)
    curves = {}
    for kind in ("graph", "ivf"):
        ladders = ladders_of_ours(vectors.build(task.rows, kind=kind, probes=1), SHORTLISTS[::2])
        curves[f"{US} {kind}"] = [
            quickest([least_reaching(ladder, task, aim) for ladder in ladders], task)
            for aim in aims
        ]
    for rival in _rivals_for_text():
        ladders = rival.opened(task)
        curves[rival.name] = [quickest(rival.reaching(ladders, task, aim), task) for aim in aims]
    plot_curves(task, curves, CACHE / "embeddings-recall-speed.png")


CASES = [minilm, e5, fashion, million, building, dedupe, dedupe_growth, plot]
