"""The order in which a query visits the buckets that hyperplane.py describes."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import popcount
from cython.cimports.fuzzyhash.vectors.codes import rank_unseen
from cython.cimports.fuzzyhash.vectors.kinds.queue import Queue, pop, push
from cython.cimports.fuzzyhash.vectors.scan import (
    CODES_AT_ONCE,
    Best,
    Query,
    clear,
    dot,
    offer,
    score_of,
    sort_worst_first,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.stdint import int32_t, int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memset

MAX_BITS = 24
_SIGNS_PER_PROBE = cython.declare(cython.Py_ssize_t, 128)  # rows that cost as much as a probe
_MAX_BITS = cython.declare(cython.Py_ssize_t, MAX_BITS)

# One hyperplane table as a query sees it: its own key, and its bits from least sure to most.
QueryHash = cython.struct(key=uint64_t, margins=int64_t[24])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _differing(
    a: cython.pointer[uint64_t], b: cython.pointer[uint64_t], words: cython.Py_ssize_t
) -> cython.int:
    bits: cython.int = 0
    i: cython.Py_ssize_t
    for i in range(words):
        bits += popcount(a[i] ^ b[i])
    return bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _skip_far(
    reach: cython.int,
    ours: cython.pointer[uint64_t],
    signs: cython.pointer[uint64_t],
    words: cython.Py_ssize_t,
    row: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    """Pass over rows four at a time, which spares the loop's own work."""
    i: cython.Py_ssize_t
    while row + 4 <= count:
        for i in range(4):
            if _differing(ours, signs + words * (row + i), words) <= reach:
                return row + i
        row += 4
    return row


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _next_within(
    reach: cython.int,
    ours: cython.pointer[uint64_t],
    signs: cython.pointer[uint64_t],
    words: cython.Py_ssize_t,
    row: cython.Py_ssize_t,
    count: cython.Py_ssize_t,
) -> cython.Py_ssize_t:
    # The default tables make three or four words, and a constant lets the compiler unroll them.
    if words == 3:
        row = _skip_far(reach, ours, signs, 3, row, count)
    elif words == 4:
        row = _skip_far(reach, ours, signs, 4, row, count)
    while row < count and _differing(ours, signs + words * row, words) > reach:
        row += 1
    return row


@cython.final
@cython.cclass
class HyperplaneSearcher(Searcher):
    planes: cython.p_const_float
    tables: cython.Py_ssize_t
    bits: cython.Py_ssize_t
    signs: uint64_t[:, ::1]  # for each row, the bits of all its keys

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        self.tables, self.bits = parts["planes"].shape[:2]
        shape = self.tables, self.bits, len(parts["codes"][0])
        self.planes = self.floats("planes", shape)
        self.require(1 <= self.bits <= MAX_BITS and self.tables <= 256)
        self.require(not self.buckets or int(self.store.keys.max()) >> self.bits < self.tables)
        self.signs = np.zeros((self.rows.count, (self.tables * self.bits + 63) // 64), np.uint64)
        bucket: cython.Py_ssize_t
        i: int64_t
        for bucket in range(self.buckets):
            for i in range(self.offsets[bucket], self.offsets[bucket + 1]):
                self.spell(
                    self.store.key_view[bucket], cython.address(self.signs[self.members[i], 0])
                )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def spell(self, key: uint64_t, signs: cython.pointer[uint64_t]) -> cython.void:
        first: cython.Py_ssize_t = (key >> self.bits) * self.bits
        key &= (1 << self.bits) - 1
        signs[first >> 6] |= key << (first & 63)
        if (first & 63) + self.bits > 64:
            signs[(first >> 6) + 1] |= key >> (64 - (first & 63))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit_by_signs(
        self, query: cython.pointer[Query], tables: cython.pointer[QueryHash]
    ) -> cython.void:
        """Take about `probes` rows: those on the query's side of the most planes."""
        words: cython.Py_ssize_t = self.signs.shape[1]
        signs: cython.pointer[uint64_t] = cython.address(self.signs[0, 0])
        ours = cython.declare(uint64_t[96])
        tally = cython.declare(int32_t[6145])
        memset(ours, 0, 8 * words)
        memset(tally, 0, 4 * (64 * words + 1))
        row: cython.Py_ssize_t
        for row in range(self.tables):
            self.spell(tables[row].key, ours)

        for row in range(0, self.rows.count, 16):  # a sample tells how far that many rows reach
            tally[_differing(ours, signs + words * row, words)] += 16
        reach: cython.Py_ssize_t = 0
        wanted: cython.Py_ssize_t = query.probes - tally[0]
        while wanted > 0 and reach < 64 * words:
            reach += 1
            wanted -= tally[reach]

        near = cython.declare(uint32_t[CODES_AT_ONCE])
        found: cython.Py_ssize_t = 0
        row = _next_within(reach, ours, signs, words, 0, self.rows.count)
        while row < self.rows.count:
            near[found] = row
            found += 1
            row = _next_within(reach, ours, signs, words, row + 1, self.rows.count)
            if found == CODES_AT_ONCE or row == self.rows.count:
                rank_unseen(query, cython.address(self.quantizer.codes), near, found)
                query.scanned += found
                found = 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return self.tables * cython.sizeof(QueryHash) + 8 * (self.tables + probes + 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def hash(
        self,
        query: cython.pointer[Query],
        number: cython.Py_ssize_t,
        table: cython.pointer[QueryHash],
        with_margins: cython.bint,
    ) -> cython.void:
        width: cython.Py_ssize_t = self.quantizer.codes.width
        margins: Best = Best(cython.address(table.margins[0]), self.bits, 0)
        clear(cython.address(margins), INFINITY)
        table.key = number << self.bits
        bit: cython.Py_ssize_t
        for bit in range(self.bits):
            side: cython.float = dot(
                query.projected, self.planes + (number * self.bits + bit) * width, width
            )
            table.key |= (side > 0) << bit
            if with_margins:
                offer(cython.address(margins), side * side, bit)
        sort_worst_first(cython.address(margins))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        """A queued number is a table, and a mask of the ranks of the bits to flip in it."""
        tables = cython.cast(cython.pointer[QueryHash], query.scratch)
        queue: Queue = Queue(cython.cast(cython.pointer[int64_t], tables + self.tables), 0)
        probes: cython.Py_ssize_t = query.probes
        tuned: cython.double = probes / query.stretch  # a filter must not change what a probe is
        by_signs: cython.bint = tuned > self.tables and tuned * _SIGNS_PER_PROBE > self.rows.count
        number: cython.Py_ssize_t
        for number in range(self.tables):
            self.hash(query, number, tables + number, not by_signs)
            push(cython.address(queue), 0, number << _MAX_BITS)
        if by_signs:
            self.visit_by_signs(query, tables)
            return
        while probes and queue.size:
            probes -= 1
            probe: int64_t = pop(cython.address(queue))
            flips: uint32_t = cython.cast(uint32_t, probe)
            table: cython.pointer[QueryHash] = tables + (flips >> _MAX_BITS)
            key: uint64_t = table.key
            last_cost: cython.float = 0
            rank: cython.Py_ssize_t = 0
            while (flips & ((1 << _MAX_BITS) - 1)) >> rank:
                if flips >> rank & 1:
                    key ^= 1 << (table.margins[self.bits - 1 - rank] & 31)
                    last_cost = score_of(table.margins[self.bits - 1 - rank])
                rank += 1
            if rank < self.bits:  # adding the next bit, or moving on to it, reaches each set once
                cost: cython.float = score_of(table.margins[self.bits - 1 - rank])
                push(cython.address(queue), score_of(probe) + cost, flips | 1 << rank)
                if rank:
                    push(
                        cython.address(queue),
                        score_of(probe) + (cost - last_cost),
                        flips ^ 3 << (rank - 1),
                    )
            bucket: cython.Py_ssize_t = self.store.find(key)
            if bucket >= 0:
                self.scan_bucket(query, bucket)
