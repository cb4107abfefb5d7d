"""Among files, boilerplate is no evidence: two short modules share little but their licence.

A shingle is boilerplate if five keepers hold it. Counting keepers, and not documents, spares the
text of a large true group. Only a sample of each matched file's shingles is looked into.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.jaccard.holders import HolderCounts
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.edges import Edges
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.sources.corpus import Corpus

HOLDERS = 5
SAMPLE, SMALLEST_SAMPLE, ALL_SAMPLES = 256, 16, 1 << 23  # shingles
LEAST_SHARE = 0.1  # a file with less boilerplate matches by its own shingles as well
KEYS = 16  # of a file's own shingles, by which it may find another keeper


class Sample(NamedTuple):
    own: NDArray[np.uint64]  # the shingles up to `ceiling` that are no boilerplate
    ceiling: np.uint64


class Boilerplate:
    """Knows the documents at either end of `edges`."""

    def __init__(
        self, job: Job, corpus: Corpus, shingling: Shingling, edges: Edges, keepers: NDArray[Any]
    ) -> None:
        self._positions = np.union1d(edges.document, edges.match)
        limit = min(max(ALL_SAMPLES // len(self._positions), SMALLEST_SAMPLE), SAMPLE)
        stage = "looking for boilerplate"
        names = job.run_over(stage, "sample", corpus, self._positions, _sample, shingling, limit)
        self._hashes, self._ceilings, sizes = (
            job.collect(names, array) for array in ("hashes", "ceilings", "sizes")
        )
        self._offsets = np.append(0, np.cumsum(sizes))
        store = SortedStore.build(self._hashes, np.arange(len(self._hashes)))
        holders = np.zeros(len(store.keys), np.uint32)
        # Few and large tasks, since each gives a count for every shingle.
        for name in job.run_over(
            stage, "holders", corpus, keepers, _count_holders, shingling, store.keys, most_tasks=8
        ):
            holders += job.collect([name], "counts")
        self._is_own = np.empty(len(self._hashes), bool)
        self._is_own[store.ids] = np.repeat(holders < HOLDERS, np.diff(store.offsets))
        own = np.diff(np.append(0, np.cumsum(self._is_own))[self._offsets])
        self._is_suspect = own < (1 - LEAST_SHARE) * sizes

    def rests_on_it(self, edges: Edges, least: float, directed: bool) -> NDArray[np.bool_]:
        """Whether the score of a match's own shingles is under `least`."""
        rows, others = (np.searchsorted(self._positions, end) for end in edges[:2])
        rests: NDArray[np.bool_] = self._is_suspect[rows] & ((edges.similarity < 1) | directed)
        for edge in np.flatnonzero(rests).tolist():
            ours, theirs = self._sample(rows[edge]), self._sample(others[edge])
            ceiling = min(ours.ceiling, theirs.ceiling)
            a, b = (set(each.own[each.own <= ceiling].tolist()) for each in (ours, theirs))
            rests[edge] = len(a & b) < least * len(a if directed else a | b)
        return rests

    def keys_of(self, positions: NDArray[Any]) -> list[NDArray[np.uint64]]:
        rows = np.searchsorted(self._positions, positions).tolist()
        return [np.sort(self._sample(row).own)[:KEYS] for row in rows]

    def _sample(self, row: int) -> Sample:
        span = slice(*self._offsets[row : row + 2])
        return Sample(self._hashes[span][self._is_own[span]], self._ceilings[row])


def _sample(documents: Subset, shingling: Shingling, limit: int) -> Arrays:
    maker = SetMaker()
    samples = [maker.sample(each, shingling.of(each), limit) for each in documents.contents()]
    return {
        "hashes": np.frombuffer(b"".join(hashes for hashes, _ in samples), np.uint64),
        "sizes": np.array([len(hashes) // 8 for hashes, _ in samples], np.int64),
        "ceilings": np.array([ceiling for _, ceiling in samples], np.uint64),
    }


def _count_holders(documents: Subset, shingling: Shingling, shingles: NDArray[Any]) -> Arrays:
    holders = HolderCounts(SortedStore(shingles, np.zeros(len(shingles) + 1), ()))
    for content in documents.one_by_one():
        holders.add(content, shingling.of(content))
    return {"counts": holders.counts}
