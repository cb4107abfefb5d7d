"""The true score of two documents: the Jaccard similarity of their sets, or their containment."""

import cython
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache, Sets
from cython.cimports.fuzzyhash.features.sets import SetMaker, ShingleSet
from cython.cimports.libc.math import ceil
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint64_t

FEWEST_SAMPLES = cython.declare(cython.int, 100)  # below this an estimate is a guess


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _count_up_to(ceiling: uint64_t, shingles: cython.pointer[ShingleSet]) -> int64_t:
    if shingles.ceiling == ceiling:
        return shingles.count
    count: int64_t = 0
    i: cython.Py_ssize_t
    for i in range(shingles.count):
        count += shingles.hashes[i] <= ceiling
    return count


@cython.final
@cython.cclass
class Scorer:
    """Each thread needs its own."""

    def __init__(self, cache: SetCache, threshold: float, containment: bool) -> None:
        self.cache, self.maker = cache, SetMaker(cache.ignored)
        self.threshold, self.containment = threshold, containment

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def score(self, ours: cython.pointer[Sets], theirs: cython.pointer[Sets]) -> cython.double:
        """0 if it is under the threshold at any level that the two require."""
        score: cython.double = self.score_at(0, ours, theirs)
        if score < self.threshold:
            return 0
        depth: cython.int = self.cache.depth(self.maker, ours)
        level: cython.int
        for level in range(1, max(depth, self.cache.depth(self.maker, theirs)) + 1):
            if self.score_at(level, ours, theirs) < self.threshold:
                return 0
        return score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def score_at(
        self, level: cython.int, a: cython.pointer[Sets], b: cython.pointer[Sets]
    ) -> cython.double:
        theirs: cython.pointer[ShingleSet] = self.cache.at(self.maker, b, level)
        ours: cython.pointer[ShingleSet] = self.cache.at(self.maker, a, level)
        ceiling: uint64_t = min(ours.ceiling, theirs.ceiling)
        our_size: int64_t = _count_up_to(ceiling, ours)
        sizes: int64_t = our_size + _count_up_to(ceiling, theirs)
        if our_size < (1 if ceiling == UINT64_MAX else FEWEST_SAMPLES):
            return 0
        needed: cython.double = self.threshold * (
            our_size if self.containment else sizes / (1 + self.threshold)
        )
        fewest: int64_t = cython.cast(int64_t, ceil(needed - 1e-6))
        shared: cython.double = self.maker.overlap(ours, theirs, fewest)
        return shared / (our_size if self.containment else sizes - shared)
