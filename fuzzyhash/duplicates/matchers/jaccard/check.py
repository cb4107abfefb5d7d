"""Check the candidates of one part exactly, and choose the keepers.

Documents come in keep order. Each looks into its buckets, which hold only the keepers so far, and
is scored against what it finds there: with a match it is a duplicate, and without one it becomes a
keeper and enters the buckets. No list of candidate pairs exists, so n copies of one text cost n
checks. When every pair is wanted, every document enters the buckets.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.growing import Found, GrowingStore
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.prefixes import Keys, PrefixFilter, push
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from cython.cimports.fuzzyhash.features.sets import ShingleSet
from cython.cimports.libc.math import ceil
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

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
class Checker:
    cache: SetCache
    prefixes: PrefixFilter
    store: GrowingStore
    found: Found
    threshold: cython.double
    containment: cython.bint
    pairs: cython.bint
    # The arrays of a `plan.Part`.
    offsets: cython.const[int64_t][::1]
    buckets: cython.const[uint32_t][::1]
    crowds: cython.const[uint64_t][::1]
    components: cython.const[uint32_t][::1]
    protected: cython.const[uint8_t][::1]
    seek: Keys
    post: Keys
    matches: Keys  # four words each: document, match, similarity, estimated

    def __init__(self, part: object, cache: SetCache, settings: object) -> None:
        self.cache, self.store, self.found = cache, GrowingStore(), Found()
        self.threshold, self.containment = settings.threshold, settings.containment
        self.pairs = settings.pairs
        self.offsets, self.buckets, self.crowds = part.offsets, part.buckets, part.crowds
        self.components, self.protected = part.components, part.protected.view(np.uint8)
        crowd = np.flatnonzero(part.crowds).astype(np.int64)
        self.prefixes = PrefixFilter(cache, crowd, self.threshold, self.containment)

    def __dealloc__(self):
        free(self.seek.keys)
        free(self.post.keys)
        free(self.matches.keys)

    def visit(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> tuple:
        """Take the next documents. Returns the arrays (document, match, similarity, estimated)."""
        document: cython.Py_ssize_t
        self.matches.count = 0
        with cython.nogil:
            for document in range(start, min(stop, self.cache.count)):
                self.take(document)
        words = np.empty((self.matches.count // 4, 4), np.int64)
        if self.matches.count:
            target: int64_t[:, ::1] = words
            memcpy(cython.address(target[0, 0]), self.matches.keys, 8 * self.matches.count)
        return words[:, 0], words[:, 1], words[:, 2].view(np.float64), words[:, 3].astype(bool)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def take(self, document: cython.Py_ssize_t) -> cython.int:
        seek, post = cython.address(self.seek), cython.address(self.post)
        seek.count = post.count = 0
        self.cache.load_ahead(document)
        i: cython.Py_ssize_t
        for i in range(self.offsets[document], self.offsets[document + 1]):
            push(seek, self.buckets[i])
            push(post, self.buckets[i])
        self.found.restart(self.store.id_limit)
        self.store.collect(seek.keys, seek.count, self.found)
        if self.crowds[document]:
            seek.count = 0
            self.prefixes.add_keys(document, self.components[document], seek, post)
        if not self.protected[document]:
            from_bands: cython.Py_ssize_t = self.found.count
            if self.crowds[document]:
                self.store.collect(seek.keys, seek.count, self.found)
            if self.match(document, from_bands):
                self.cache.release(document)
                return 0
        return self.store.append(document, post.keys, post.count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def match(self, document: cython.Py_ssize_t, from_bands: cython.Py_ssize_t) -> cython.int:
        """Score the candidates in `found`, and say whether `document` is a duplicate."""
        best: cython.double = 0
        keeper: cython.Py_ssize_t = -1
        i: cython.Py_ssize_t
        for i in range(self.found.count):
            other: cython.Py_ssize_t = self.found.ids[i]
            if i >= from_bands and not self.crowds[document] & self.crowds[other]:
                continue  # they share a rare shingle, but no bucket
            score: cython.double = self.score(document, other)
            if score < self.threshold:
                continue
            if self.pairs:
                self.record(document, other, score)
            elif keeper < 0 or self.outranks(other, score, keeper, best):
                best, keeper = score, other
        if keeper >= 0:
            self.record(document, keeper, best)
        return keeper >= 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outranks(
        self,
        a: cython.Py_ssize_t,
        a_score: cython.double,
        b: cython.Py_ssize_t,
        b_score: cython.double,
    ) -> cython.bint:
        """A reference wins, then the closer keeper, then the earlier one."""
        if self.protected[a] != self.protected[b]:
            return self.protected[a]
        return a_score > b_score or (a_score == b_score and a < b)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def record(
        self, document: cython.Py_ssize_t, other: cython.Py_ssize_t, score: cython.double
    ) -> cython.int:
        matches = cython.address(self.matches)
        similarity = cython.declare(uint64_t)
        memcpy(cython.address(similarity), cython.address(score), 8)
        push(matches, document)
        push(matches, other)
        push(matches, similarity)
        ceiling: uint64_t = self.cache.get(document, 0).ceiling & self.cache.get(other, 0).ceiling
        return push(matches, ceiling != UINT64_MAX)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def score(self, document: cython.Py_ssize_t, other: cython.Py_ssize_t) -> cython.double:
        """The similarity, or 0 if it falls short at any level that the two require."""
        self.cache.trim(document)
        score: cython.double = self.score_at(0, document, other)
        level: cython.int
        if score >= self.threshold:
            for level in range(1, max(self.cache.depth(document), self.cache.depth(other)) + 1):
                if self.score_at(level, document, other) < self.threshold:
                    return 0
        return score

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def score_at(
        self, level: cython.int, document: cython.Py_ssize_t, other: cython.Py_ssize_t
    ) -> cython.double:
        theirs: cython.pointer[ShingleSet] = self.cache.get(other, level)
        ours: cython.pointer[ShingleSet] = self.cache.get(document, level)
        ceiling: uint64_t = min(ours.ceiling, theirs.ceiling)
        our_size: int64_t = _count_up_to(ceiling, ours)
        sizes: int64_t = our_size + _count_up_to(ceiling, theirs)
        if our_size < (1 if ceiling == UINT64_MAX else FEWEST_SAMPLES):
            return 0
        needed: cython.double = self.threshold * (
            our_size if self.containment else sizes / (1 + self.threshold)
        )
        least: int64_t = cython.cast(int64_t, ceil(needed - 1e-6))
        shared: cython.double = self.cache.maker.overlap(ours, theirs, least)
        return shared / (our_size if self.containment else sizes - shared)
