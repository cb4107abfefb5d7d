"""Clear oversized buckets exactly, by prefix filtering.

Documents that share a footer land in one bucket without being duplicates, and checking them all
against each other is quadratic. Put each set in one common order, rarest shingle first. Two sets
that reach the threshold must then share a shingle near the front of both: within the long prefix
of the larger set and the short prefix of the smaller (Xiao, Wang, Lin and Yu, "Efficient Similarity
Joins for Near Duplicate Detection", 2008). Those shingles become the keys in place of the bands.
A footer is common, so it comes last and brings nothing together.

Any common order is correct, so the counts may be approximate: one counter for many shingles.

Copies of a template with a few words changed have nothing rare to fill a prefix with, so they all
meet. For them each set also has a bitmap, in which each of its shingles flips one bit. Shared
shingles flip the same bits, so two bitmaps differ in no more bits than their sets do in shingles.
Those that no other set has are counted and not drawn, which sharpens the bound.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import mix, prefetch
from cython.cimports.fuzzyhash.buckets.keys import bucket_key
from cython.cimports.fuzzyhash.features.sets import CHUNKED_LIMIT, ShingleSet
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.libc.math import INFINITY, ceil, floor
from cython.cimports.libc.stdint import UINT16_MAX, UINT64_MAX, int64_t, uint16_t, uint64_t
from cython.cimports.libc.string import memset

# Tables of the store: the short prefix, the rest of the long one, and sets too large to filter.
SHORT = cython.declare(cython.int, 1)
LONG = cython.declare(cython.int, 2)
HUGE = cython.declare(cython.int, 3)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def reserve(keys: cython.pointer[KeyList], more: cython.Py_ssize_t) -> cython.int:
    if keys.count + more >= keys.room:
        room: cython.Py_ssize_t = 2 * keys.count + more + 256
        keys.keys = cython.cast(cython.pointer[uint64_t], resized(keys.keys, 8 * room))
        keys.room = room
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _prefix_length(size: int64_t, shared_share: cython.double) -> int64_t:
    return size - cython.cast(int64_t, ceil(shared_share * size - 1e-6)) + 1


@cython.final
@cython.cclass
class PrefixFilter:
    def __init__(self, counters: int, threshold: float, containment: bool) -> None:
        """Every set is to be counted before any is ranked."""
        self.threshold, self.containment = threshold, containment
        self.frequencies = np.zeros(1 << max(10, counters.bit_length() - 1), np.uint16)
        self.mask = len(self.frequencies) - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count(self, shingles: cython.pointer[cython.const[ShingleSet]]) -> cython.void:
        frequencies: cython.pointer[uint16_t] = cython.address(self.frequencies[0])
        i: cython.Py_ssize_t
        for i in range(shingles.count):
            prefetch(frequencies + (shingles.hashes[min(i + 32, shingles.count - 1)] & self.mask))
            counter: cython.pointer[uint16_t] = frequencies + (shingles.hashes[i] & self.mask)
            counter[0] += counter[0] != UINT16_MAX

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rank(
        self, shingles: cython.pointer[cython.const[ShingleSet]], ranked: cython.pointer[KeyList]
    ) -> cython.int:
        """Give each shingle its place in the order, leaving out those that no other set has."""
        frequencies: cython.pointer[uint16_t] = cython.address(self.frequencies[0])
        count: cython.Py_ssize_t = shingles.count if shingles.ceiling == UINT64_MAX else 0
        kept: cython.Py_ssize_t = 0
        ranked.count = 0
        reserve(ranked, count)
        places: cython.pointer[uint64_t] = ranked.keys
        i: cython.Py_ssize_t
        for i in range(count):
            places[i] = frequencies[shingles.hashes[i] & self.mask]
        for i in range(count):
            frequency: uint64_t = places[i]
            places[kept] = frequency << 47 | shingles.hashes[i] >> 17
            kept += frequency > 1
        ranked.count = kept
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(
        self,
        shingles: cython.pointer[cython.const[ShingleSet]],
        ranked: cython.pointer[cython.const[KeyList]],
        bitmap: cython.pointer[uint64_t],
        words: cython.Py_ssize_t,
        slacks: cython.p_float,
    ) -> cython.void:
        """The bitmap of a set, and its slacks in a `Sieve`: as it seeks, and as it is found.

        Sets with m and n ranked shingles, whose bitmaps differ in d bits, share at most
        (m + n − d) / 2.
        """
        memset(bitmap, 0, 8 * words)
        i: cython.Py_ssize_t
        for i in range(ranked.count):
            bit: uint64_t = ranked.keys[i] >> 24
            bitmap[bit >> 6 & (words - 1)] ^= cython.cast(uint64_t, 1) << (bit & 63)
        drawn: cython.double = ranked.count + 1e-5 * shingles.count  # a margin for rounding
        needed: cython.double = 2 * self.threshold * shingles.count
        if shingles.ceiling != UINT64_MAX:
            slacks[0] = slacks[1] = INFINITY
        elif self.containment:
            slacks[0], slacks[1] = drawn - needed, drawn
        else:
            slacks[0] = slacks[1] = drawn - needed / (1 + self.threshold)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def best_score(
        self, margin: cython.float, ours: cython.double, theirs: cython.double
    ) -> cython.double:
        """The most that sets of these sizes can score, if their bitmaps pass by this margin."""
        if self.containment:
            return floor(margin / 2 + self.threshold * ours) / ours
        shared = floor(margin / 2 + (ours + theirs) * self.threshold / (1 + self.threshold))
        return shared / (ours + theirs - shared) if shared < ours + theirs else INFINITY

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def add_keys(
        self,
        shingles: cython.pointer[cython.const[ShingleSet]],
        ranked: cython.pointer[KeyList],
        salt: uint64_t,
        seek: cython.pointer[KeyList],
        post: cython.pointer[KeyList],
    ) -> cython.int:
        """Add the buckets in which a set looks for others, and those in which others find it.

        Only sets with the same `salt` meet.
        """
        threshold: cython.double = self.threshold
        sampled: cython.bint = shingles.ceiling != UINT64_MAX
        huge: cython.bint = sampled or shingles.count >= threshold * CHUNKED_LIMIT
        if huge or self.containment:
            push(seek, bucket_key(HUGE, mix(salt + 1)))
        if huge:
            push(post, bucket_key(HUGE, mix(salt + 1)))
        if sampled:
            return 0

        places = cython.cast(cython.pointer[int64_t], ranked.keys)
        unique: int64_t = shingles.count - ranked.count
        long_prefix: int64_t = _prefix_length(shingles.count, threshold) - unique
        short_prefix: int64_t = (
            _prefix_length(shingles.count, 2 * threshold / (1 + threshold)) - unique
        )
        long_prefix = min(long_prefix, ranked.count)
        quickselect(places, 0, ranked.count, long_prefix)
        if self.containment:  # the long prefix of the part may lie anywhere in the whole
            short_prefix = ranked.count
        else:
            quickselect(places, 0, long_prefix, short_prefix)
        i: cython.Py_ssize_t
        for i in range(ranked.count if self.containment else long_prefix):
            bucket: uint64_t = mix(places[i] ^ mix(salt))
            push(post, bucket_key(SHORT if i < short_prefix else LONG, bucket))
            if i < long_prefix:
                push(seek, bucket_key(SHORT, bucket))
            if i < short_prefix and not self.containment:
                push(seek, bucket_key(LONG, bucket))
        return 0
