"""Check the candidates of one part by their shingle sets.

A document looks into its buckets, which hold only the documents admitted so far, and is scored
against what it finds there.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.growing import Found, GrowingStore, Link
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.prefixes import (
    KeyList,
    PrefixFilter,
    push,
)
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from cython.cimports.fuzzyhash.features.sets import ShingleSet
from cython.cimports.libc.math import ceil
from cython.cimports.libc.stdint import UINT64_MAX, int64_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free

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
class JaccardGrouping(Grouping):
    cache: SetCache
    prefixes: PrefixFilter
    store: GrowingStore
    found: Found
    threshold: cython.double
    containment: cython.bint
    # The arrays of a `Part`.
    offsets: cython.const[int64_t][::1]
    buckets: cython.const[uint32_t][::1]
    oversized: cython.const[uint64_t][::1]
    components: cython.const[uint32_t][::1]
    # The keys under which the current document looks for others, and under which they find it.
    seek: KeyList
    post: KeyList
    # For clusters: of each link of the store, where to go on; and who last looked at a document.
    run_ends: KeyList
    considered_by: uint32_t[::1]

    def __init__(
        self, part: object, goal: int, cache: SetCache, threshold: float, containment: bool
    ) -> None:
        super().__init__(part.protected, goal, part.enclosures)
        self.cache, self.store, self.found = cache, GrowingStore(), Found()
        self.threshold, self.containment = threshold, containment
        self.offsets, self.buckets = part.offsets, part.buckets
        self.oversized, self.components = part.oversized, part.components
        self.considered_by = np.zeros(len(part.protected), np.uint32)
        filtered = np.flatnonzero(part.oversized).astype(np.int64)
        self.prefixes = PrefixFilter(cache, filtered, threshold, containment)

    def __dealloc__(self):
        free(self.seek.keys)
        free(self.post.keys)
        free(self.run_ends.keys)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def make_keys(self, document: cython.Py_ssize_t) -> cython.int:
        """Put its listed buckets at the front of `post`. `seek` gets only those of prefixes."""
        seek, post = cython.address(self.seek), cython.address(self.post)
        seek.count = post.count = 0
        self.cache.load_ahead(document)
        i: cython.Py_ssize_t
        for i in range(self.offsets[document], self.offsets[document + 1]):
            push(post, self.buckets[i])
        if self.oversized[document]:
            self.prefixes.add_keys(document, self.components[document], seek, post)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, document: cython.Py_ssize_t) -> cython.int:
        self.make_keys(document)
        self.found.restart(self.store.id_limit)
        listed: cython.Py_ssize_t = self.offsets[document + 1] - self.offsets[document]
        self.store.collect(self.post.keys, listed, self.found)
        from_bands: cython.Py_ssize_t = self.found.count
        if not self.parents:
            self.store.collect(self.seek.keys, self.seek.count, self.found)
        i: cython.Py_ssize_t
        for i in range(self.found.count):
            self.consider(document, self.found.ids[i], i < from_bands)
        for i in range(self.seek.count if self.parents else 0):
            self.walk_other_clusters(document, self.seek.keys[i])
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def consider(
        self, document: cython.Py_ssize_t, other: cython.Py_ssize_t, from_band: cython.bint
    ) -> cython.int:
        if not from_band and not self.oversized[document] & self.oversized[other]:
            return 0  # they share a rare shingle, but no bucket
        if self.parents and self.cluster_of(document) == self.cluster_of(other):
            return 0
        if self.rules_out(document, other):
            return 0
        score: cython.double = self.score(document, other)
        if score < self.threshold:
            return 0
        ceiling: uint64_t = self.cache.get(document, 0).ceiling & self.cache.get(other, 0).ceiling
        return self.offer(Edge(document, other, score, 0, ceiling != UINT64_MAX))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def walk_other_clusters(self, document: cython.Py_ssize_t, key: uint64_t) -> cython.int:
        """Consider a bucket's members, but leap over those of the document's own cluster, so that
        n near-copies do not cost n² steps."""
        link: Link = self.store.newest(key)
        while link.id:
            other: uint32_t = link.id - 1
            if self.considered_by[other] != document + 1:
                self.considered_by[other] = document + 1
                self.consider(document, other, False)
            place: uint32_t = self.past_cluster(link.older, self.cluster_of(document))
            link = self.store.links[place - 1] if place else Link(0, 0)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def past_cluster(self, start: uint32_t, cluster: uint32_t) -> uint32_t:
        """The first link from `start` on that is of another cluster. Clusters only ever merge, so
        a run of one cluster stays one, and its end can be remembered."""
        place: uint32_t = start
        while place and self.cluster_of(self.store.links[place - 1].id - 1) == cluster:
            place = self.run_ends.keys[place - 1]
        if place != start:
            self.run_ends.keys[start - 1] = place
        return place

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        if self.protected[document]:  # any other has just looked for its matches
            self.make_keys(document)
        self.store.append(document, self.post.keys, self.post.count)
        while self.parents and self.run_ends.count < self.store.link_count:
            push(cython.address(self.run_ends), self.store.links[self.run_ends.count].older)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def dismiss(self, document: cython.Py_ssize_t) -> cython.void:
        self.cache.release(document)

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
