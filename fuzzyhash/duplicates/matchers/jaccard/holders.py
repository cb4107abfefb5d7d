"""The counting behind the rule for boilerplate: who holds a shingle, and what two samples share."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.sorted import SortedStore
from cython.cimports.fuzzyhash.features.content import Content, view
from cython.cimports.fuzzyhash.features.shingler import (
    Shingler,
    Unit,
    feed_shingles,
    start_shingles,
)
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free

from fuzzyhash.features.shingle import UNITS, Chunked


@cython.final
@cython.cclass
class HolderCounts:
    """`counts` has a number, up to 255, for each bucket of the store, whose keys are shingles."""

    counts = cython.declare(object, visibility="readonly")
    store: SortedStore
    tally: uint8_t[::1]
    last_holder: uint32_t[::1]
    document: uint32_t
    # A bit for each key. It fits the cache, and most shingles get no further.
    bits: uint8_t[::1]
    mask: uint64_t
    shingler: Shingler
    unit: Unit
    width: cython.int
    is_started: cython.bint  # whether the next piece goes on with a document

    def __init__(self, store: SortedStore) -> None:
        size = len(store.keys)
        self.store, self.last_holder = store, np.zeros(size, np.uint32)
        self.tally = self.counts = np.zeros(size, np.uint8)
        self.mask = (16 << size.bit_length()) - 1
        self.bits = np.zeros(self.mask // 8 + 1, np.uint8)
        i: cython.Py_ssize_t
        for i in range(len(self.tally)):
            self.bits[(store.key_view[i] & self.mask) >> 3] |= 1 << (store.key_view[i] & 7)

    def add(self, contents: list, shingle: object) -> None:
        """Those that are held whole cost one hand-over of the GIL in all."""
        self.unit, self.width = UNITS.index(shingle.unit), shingle.width
        self.feed([shingle.conform(each) for each in contents if type(each) is not Chunked], True)
        for content in contents:
            for piece, last in shingle.pieces(content) if type(content) is Chunked else ():
                self.feed([piece], last)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def feed(self, pieces: list, last: cython.bint) -> cython.int:
        """`last` says that each piece ends a document."""
        count: cython.Py_ssize_t = len(pieces)
        views = cython.cast(
            cython.pointer[Content], resized(cython.NULL, count * cython.sizeof(Content))
        )
        shingler = cython.address(self.shingler)
        i: cython.Py_ssize_t
        try:
            for i in range(count):
                views[i] = view(pieces[i])
            with cython.nogil:
                for i in range(count):
                    if not self.is_started:
                        start_shingles(shingler, self.unit, self.width, 0)
                        self.document += 1
                    feed_shingles(
                        shingler, views + i, last, _sink, cython.cast(cython.p_void, self)
                    )
                    self.is_started = not last
        finally:
            free(views)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def count(self, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t) -> cython.void:
        bits: cython.pointer[uint8_t] = cython.address(self.bits[0])
        mask: uint64_t = self.mask
        likely: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        for i in range(count):
            shingle: uint64_t = hashes[i]
            hashes[likely] = shingle
            likely += bits[(shingle & mask) >> 3] >> (shingle & 7) & 1
        for i in range(likely):
            bucket: cython.Py_ssize_t = self.store.find(hashes[i])
            if bucket >= 0 and self.last_holder[bucket] != self.document:
                self.last_holder[bucket] = self.document
                self.tally[bucket] += self.tally[bucket] < 255


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _sink(
    state: cython.p_void, hashes: cython.pointer[uint64_t], count: cython.Py_ssize_t
) -> cython.int:
    cython.cast(HolderCounts, state).count(hashes, count)
    return 0


def overlaps(
    hashes: cython.const[uint64_t][::1],
    offsets: cython.const[int64_t][::1],
    ceilings: cython.const[uint64_t][::1],
    rows: cython.const[int64_t][::1],
    others: cython.const[int64_t][::1],
) -> object:
    """For each pair of ascending samples, up to the lower ceiling: the sizes and the overlap."""
    result = np.empty((3, len(rows)), np.int64)
    counts: int64_t[:, ::1] = result
    pair: cython.Py_ssize_t
    for pair in range(len(rows)):
        row: int64_t = rows[pair]
        other: int64_t = others[pair]
        ceiling: uint64_t = min(ceilings[row], ceilings[other])
        i: int64_t = offsets[row]
        j: int64_t = offsets[other]
        shared: int64_t = 0
        while True:
            has_ours: cython.bint = i < offsets[row + 1] and hashes[i] <= ceiling
            has_theirs: cython.bint = j < offsets[other + 1] and hashes[j] <= ceiling
            if has_ours and has_theirs:
                shared += hashes[i] == hashes[j]
                i, j = i + (hashes[i] <= hashes[j]), j + (hashes[j] <= hashes[i])
            elif has_ours or has_theirs:
                i, j = i + has_ours, j + has_theirs
            else:
                break
        counts[0, pair], counts[1, pair] = i - offsets[row], j - offsets[other]
        counts[2, pair] = shared
    return result
