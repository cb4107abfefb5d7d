"""Multi-index hashing of 256-bit digests (Norouzi, Punjani and Fleet, 2012).

Two digests within 31 bits differ in at most one bit of some 16-bit block. So a digest is stored
under each of its 16 blocks, and is sought under those and their 16 neighbours. That loses no pair,
and measures one in 240 of the unrelated ones.
"""

# build: also avx512
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import popcount
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.search.hits import Hits, Limit
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t

from fuzzyhash.buckets.sorted import SortedStore

WIDTH, BLOCKS, REACH, BUCKETS = 32, 16, 31, 1 << 16

Words = cython.typedef(cython.pointer[cython.const[uint64_t]])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _block(digest: Words, block: cython.Py_ssize_t) -> uint32_t:
    return digest[block >> 2] >> 16 * (block & 3) & 0xFFFF


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _count_near(
    low: uint64_t, high: uint64_t, lows: Words, highs: Words, count: cython.Py_ssize_t
) -> uint64_t:
    """With no branch and in 64 bits throughout, so that it can be done in vectors."""
    near: uint64_t = 0
    i: cython.Py_ssize_t
    for i in range(count):
        bits: uint64_t = popcount(low ^ lows[i])
        near += (bits + cython.cast(uint64_t, popcount(high ^ highs[i])) - 32) >> 63
    return near


@cython.final
@cython.cclass
class BlockJoin:
    """The pairs that first meet in one block. The digests lie in the order of its buckets."""

    scheme: Scheme
    limit: Limit
    block: cython.Py_ssize_t
    first: uint32_t
    most_gathered: cython.Py_ssize_t
    offsets: cython.const[uint32_t][::1]
    rows: cython.const[uint32_t][::1]
    tags: cython.const[uint8_t][::1]
    digests: cython.const[uint64_t][:, ::1]

    def __init__(
        self, scheme: Scheme, limit: Limit, tags: bytes, digests: object, block: int, first: int
    ) -> None:
        """Only pairs whose later row is `first` or more are wanted."""
        self.scheme, self.limit, self.block, self.first, self.tags = (
            scheme,
            limit,
            block,
            first,
            tags,
        )
        packed = np.frombuffer(digests, np.uint64).reshape(len(tags), 4)
        live = np.flatnonzero(np.frombuffer(tags, np.uint8))
        store = SortedStore.build(packed.view(np.uint16)[:, block].take(live), live)
        self.offsets, self.rows = store.dense_offsets(BUCKETS), store.ids
        self.most_gathered = 1 + min(17 * np.diff(self.offsets).max().item(), len(live))
        self.digests = packed.take(store.ids, axis=0)

    def search(self, buckets: range) -> Hits:
        """Join each of these buckets with itself, and with its neighbours of a lower number."""
        hits: Hits = Hits(self.scheme, self.limit)
        room: uint64_t[:, ::1] = np.empty((3, self.most_gathered), np.uint64)
        lows: cython.pointer[uint64_t] = cython.address(room[0, 0])
        highs: cython.pointer[uint64_t] = cython.address(room[1, 0])
        places: cython.pointer[uint64_t] = cython.address(room[2, 0])
        bucket: uint32_t = max(buckets.start, 0)
        stop: uint32_t = min(buckets.stop, BUCKETS)
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        with cython.nogil:
            while bucket < stop:
                own: cython.Py_ssize_t = self.offsets[bucket + 1] - self.offsets[bucket]
                if own:
                    count: cython.Py_ssize_t = self.gather(bucket, lows, highs, places)
                    for i in range(count - own, count):
                        if _count_near(lows[i], highs[i], lows, highs, i):
                            for j in range(i):
                                if _count_near(lows[i], highs[i], lows + j, highs + j, 1):
                                    self.measure(hits, places[i], places[j])
                bucket += 1
        return hits

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def gather(
        self,
        bucket: uint32_t,
        lows: cython.pointer[uint64_t],
        highs: cython.pointer[uint64_t],
        places: cython.pointer[uint64_t],
    ) -> cython.Py_ssize_t:
        """Lay half of each digest of the neighbours, and then of the bucket, in one run.

        It is the half without this block. That alone turns down nearly every unrelated pair.
        """
        halves: Words = cython.address(self.digests[0, 0]) + 2 * (self.block < 8)
        offsets: cython.pointer[cython.const[uint32_t]] = cython.address(self.offsets[0])
        count: cython.Py_ssize_t = 0
        bits: uint32_t = bucket
        place: cython.Py_ssize_t
        while True:
            neighbour: uint32_t = bucket ^ (bits & (~bits + 1))
            for place in range(offsets[neighbour], offsets[neighbour + 1]):
                lows[count], highs[count] = halves[4 * place], halves[4 * place + 1]
                places[count] = place
                count += 1
            if not bits:
                return count
            bits &= bits - 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def measure(self, hits: Hits, i: cython.Py_ssize_t, j: cython.Py_ssize_t) -> cython.int:
        if self.rows[i] < self.rows[j]:
            i, j = j, i
        later: Words = cython.address(self.digests[i, 0])
        earlier: Words = cython.address(self.digests[j, 0])
        block: cython.Py_ssize_t
        for block in range(self.block):
            if popcount(_block(later, block) ^ _block(earlier, block)) <= 1:
                return 0
        tag: uint8_t = self.tags[self.rows[i]]
        if self.rows[i] >= self.first and tag == self.tags[self.rows[j]]:
            packed = cython.cast(cython.p_const_uchar, earlier)
            hits.begin(self.rows[i], cython.cast(cython.p_const_uchar, later), tag)
            distance: cython.double = self.scheme.distance(hits.sought, packed)
            if distance <= hits.bound:
                hits.offer(self.rows[j], packed, distance)
        return 0
