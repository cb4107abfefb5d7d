"""Among files, boilerplate is no evidence: two short modules share little but their licence.

A shingle is boilerplate if five keepers hold it. Counting keepers, and not documents, spares the
text of a large true group. Only a sample of each matched file's shingles is looked into.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.jaccard.holders import HolderCounts, overlaps
from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.edges import Edges, ranges
from fuzzyhash.sources.corpus import Corpus

HOLDERS = 5
SAMPLE, SMALLEST_SAMPLE, ALL_SAMPLES = 256, 16, 1 << 23  # shingles
LEAST_SHARE = 0.1  # a file with less boilerplate matches by its own shingles as well
KEYS = 16  # of a file's own shingles, by which it may find another keeper


class Boilerplate:
    """Knows the documents at either end of `edges`."""

    def __init__(
        self, job: Job, corpus: Corpus, shingling: Shingling, edges: Edges, keepers: NDArray[Any]
    ) -> None:
        self._positions = np.union1d(edges.document, edges.match)
        limit = min(max(ALL_SAMPLES // len(self._positions), SMALLEST_SAMPLE), SAMPLE)
        stage = "looking for boilerplate"
        names = job.run_over(stage, "sample", corpus, self._positions, _sample, shingling, limit)
        hashes, self._ceilings, sizes = (
            job.collect(names, array) for array in ("hashes", "ceilings", "sizes")
        )
        store = SortedStore.build(hashes, np.arange(len(hashes)))
        holders = np.zeros(len(store.keys), np.uint32)
        # Few and large tasks, since each gives a count for every shingle.
        most = max(8, 4 * job.threads)
        for name in job.run_over(
            stage,
            "holders",
            corpus,
            keepers,
            _count_holders,
            shingling,
            store.keys,
            most_tasks=most,
        ):
            holders += job.collect([name], "counts")
        is_own = np.empty(len(hashes), bool)
        is_own[store.ids] = np.repeat(holders < HOLDERS, np.diff(store.offsets))
        # Each document's own shingles, ascending, and all that it has up to its ceiling.
        self._own = hashes[is_own]
        self._offsets = np.searchsorted(np.flatnonzero(is_own), np.append(0, np.cumsum(sizes)))
        self._own_shares = np.diff(self._offsets) / np.maximum(sizes, 1)

    def rests_on_it(self, edges: Edges, least: float, directed: bool) -> NDArray[np.bool_]:
        """Whether the score of a match's own shingles is under `least`."""
        rows, others = (np.searchsorted(self._positions, end) for end in edges[:2])
        ours, theirs, shared = overlaps(self._own, self._offsets, self._ceilings, rows, others)
        sampled, own = ours if directed else ours + theirs - shared, self._own_shares[rows]
        # Where the samples have nothing to compare, what differs is taken to be the file's own.
        differs_much = (own > 0) & (1 - edges.similarity > (1 - least) * own)
        is_low = np.where(sampled, shared < least * sampled, differs_much)
        return np.asarray(is_low & (own < 1 - LEAST_SHARE) & ((edges.similarity < 1) | directed))

    def keys_of(self, positions: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.uint64]]:
        """Some own shingles of each document, as indexes into `positions` and keys."""
        rows = np.searchsorted(self._positions, positions)
        starts = self._offsets[rows]
        owners, places = ranges(starts, np.minimum(starts + KEYS, self._offsets[rows + 1]))
        return owners, self._own[places]


def _sample(documents: Subset, shingling: Shingling, limit: int) -> Arrays:
    sets = SetCache(documents.contents, len(documents), shingling.of, b"", 0)
    hashes, sizes, ceilings = sets.samples(limit)
    own = hashes[np.arange(limit) < sizes[:, None]]
    return {"hashes": own, "sizes": sizes, "ceilings": ceilings}


def _count_holders(documents: Subset, shingling: Shingling, shingles: NDArray[Any]) -> Arrays:
    holders = HolderCounts(SortedStore(shingles, np.zeros(len(shingles) + 1), ()))
    for contents in documents.in_batches():
        for shingle, rows in shingling.divide(contents).items():
            holders.add([contents[row] for row in rows], shingle)
    return {"counts": holders.counts}
