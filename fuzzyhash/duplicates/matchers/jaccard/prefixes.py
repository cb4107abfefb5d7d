"""Clear oversized buckets exactly, by prefix filtering.

Documents that share a footer land in one bucket without being duplicates, and checking them all
against each other is quadratic. Put each set in one common order, rarest shingle first. Two sets
that reach the threshold must then share a shingle near the front of both: within the long prefix
of the larger set and the short prefix of the smaller (Xiao, Wang, Lin and Yu, "Efficient Similarity
Joins for Near Duplicate Detection", 2008). Those shingles become the keys in place of the bands.
A footer is common, so it comes last and brings nothing together.

Any common order is correct, so the counts may be approximate: one counter for many shingles.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import mix, prefetch
from cython.cimports.fuzzyhash.buckets.keys import bucket_key
from cython.cimports.fuzzyhash.duplicates.matchers.jaccard.set_cache import LEVELS, SetCache
from cython.cimports.fuzzyhash.features.sets import CHUNKED_LIMIT, ShingleSet
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.libc.math import ceil
from cython.cimports.libc.stdint import UINT16_MAX, UINT64_MAX, int64_t, uint16_t, uint64_t
from cython.cimports.libc.stdlib import free

# Tables of the store: the short prefix, the rest of the long one, and sets too large to filter.
SHORT = cython.declare(cython.int, 1)
LONG = cython.declare(cython.int, 2)
HUGE = cython.declare(cython.int, 3)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def push(keys: cython.pointer[KeyList], key: uint64_t) -> cython.int:
    if keys.count == keys.room:
        room: cython.Py_ssize_t = 2 * keys.room + 256
        keys.keys = cython.cast(cython.pointer[uint64_t], resized(keys.keys, 8 * room))
        keys.room = room
    keys.keys[keys.count] = key
    keys.count += 1
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _prefix_length(size: int64_t, shared_share: cython.double) -> int64_t:
    return size - cython.cast(int64_t, ceil(shared_share * size - 1e-6)) + 1


@cython.final
@cython.cclass
class PrefixFilter:
    def __init__(
        self, cache: SetCache, filtered: int64_t[::1], threshold: float, containment: bool
    ) -> None:
        """Count the shingles of the documents that are `filtered`."""
        self.cache, self.threshold, self.containment = cache, threshold, containment
        size = int(np.asarray(cache.sizes)[filtered].sum())
        counters = 1 << max(10, min(size // 4, cache.budget // 4).bit_length() - 1)
        self.frequencies = np.zeros(counters, np.uint16)
        self.mask = counters - 1
        i: cython.Py_ssize_t
        level: cython.int
        with cython.nogil:
            for level in range(LEVELS):
                if level == 0 or self.depths >> level & 1:
                    for i in range(len(filtered)):
                        self.count(filtered[i], level)

    def __dealloc__(self):
        free(self.ranked.keys)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def count(self, document: cython.Py_ssize_t, level: cython.int) -> cython.int:
        self.cache.load_ahead(document)
        self.depths |= 1 << self.cache.depth(document)
        shingles: cython.pointer[ShingleSet] = self.cache.get(document, level)
        frequencies: cython.pointer[uint16_t] = cython.address(self.frequencies[0])
        i: cython.Py_ssize_t
        for i in range(shingles.count):
            prefetch(frequencies + (shingles.hashes[min(i + 32, shingles.count - 1)] & self.mask))
            counter: cython.pointer[uint16_t] = frequencies + (shingles.hashes[i] & self.mask)
            counter[0] += counter[0] != UINT16_MAX
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rank(self, shingles: cython.pointer[cython.const[ShingleSet]]) -> cython.int:
        """Give each shingle its place in the order, leaving out those that no other set has."""
        frequencies: cython.pointer[uint16_t] = cython.address(self.frequencies[0])
        self.ranked.count = 0
        i: cython.Py_ssize_t
        for i in range(shingles.count):
            prefetch(frequencies + (shingles.hashes[min(i + 32, shingles.count - 1)] & self.mask))
            frequency: uint64_t = frequencies[shingles.hashes[i] & self.mask]
            push(cython.address(self.ranked), frequency << 47 | shingles.hashes[i] >> 17)
            self.ranked.count -= frequency < 2
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_keys(
        self,
        document: cython.Py_ssize_t,
        salt: uint64_t,
        seek: cython.pointer[KeyList],
        post: cython.pointer[KeyList],
    ) -> cython.int:
        """Add the buckets in which `document` looks for others, and those in which others find it.

        Only documents with the same `salt` meet.
        """
        threshold: cython.double = self.threshold
        level: cython.int
        i: cython.Py_ssize_t
        # A pair must match at the depth of its deeper member, so that level is enough to find it.
        for level in range(self.cache.depth(document), LEVELS):
            if not self.depths >> level & 1:
                continue
            shingles: cython.pointer[ShingleSet] = self.cache.get(document, level)
            sampled: cython.bint = shingles.ceiling != UINT64_MAX
            huge: cython.bint = sampled or shingles.count >= threshold * CHUNKED_LIMIT
            if huge or self.containment:
                push(seek, bucket_key(HUGE, mix(salt + 1)))
            if huge:
                push(post, bucket_key(HUGE, mix(salt + 1)))
            if sampled:
                continue

            self.rank(shingles)
            ranked = cython.cast(cython.pointer[int64_t], self.ranked.keys)
            unique: int64_t = shingles.count - self.ranked.count
            long_prefix: int64_t = _prefix_length(shingles.count, threshold) - unique
            short_prefix: int64_t = (
                _prefix_length(shingles.count, 2 * threshold / (1 + threshold)) - unique
            )
            long_prefix = min(long_prefix, self.ranked.count)
            quickselect(ranked, 0, self.ranked.count, long_prefix)
            if self.containment:  # the long prefix of the part may lie anywhere in the whole
                short_prefix = self.ranked.count
            else:
                quickselect(ranked, 0, long_prefix, short_prefix)
            for i in range(self.ranked.count if self.containment else long_prefix):
                bucket: uint64_t = mix(ranked[i] ^ mix(salt))
                push(post, bucket_key(SHORT if i < short_prefix else LONG, bucket))
                if i < long_prefix:
                    push(seek, bucket_key(SHORT, bucket))
                if i < short_prefix and not self.containment:
                    push(seek, bucket_key(LONG, bucket))
        return 0
