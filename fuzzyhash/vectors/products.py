"""Distances between many codes at once, as 8-bit matrix products. cells.py makes the codes.

Codes run from -63 to 63, so that no processor's multiply-add can overflow. One side is laid out as
a panel, in which a register holds four bytes from each of several codes. The other side goes
through it four codes at a time, and no sum ever has to be gathered from across a register.
"""

# build: also x86-64-v3, avx512
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import lowest_bit, prefetch
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.vectors.lanes import (
    LANE_COUNT,
    REGISTERS,
    Lanes,
    add_products_twice,
    greater,
    load,
    spread,
)
from cython.cimports.libc.stdint import int8_t, int32_t, int64_t, uint32_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

MOST_NEAREST = 32
_FAR = cython.declare(int32_t, -(1 << 30))


@cython.final
@cython.cclass
class Panel:
    """Holds each code b as b + 64, and gives its closeness to a code a: a·(b + 64) − |b|² / 2."""

    block: cython.p_void
    words: cython.pointer[int32_t]
    starts: cython.pointer[int32_t]  # −|b|² / 2
    closeness: cython.pointer[int32_t]  # four rows of `padded`
    places: cython.pointer[uint32_t]
    count: cython.Py_ssize_t
    padded: cython.Py_ssize_t
    width: cython.Py_ssize_t

    def __cinit__(self, codes: cython.const[int8_t][:, ::1], rows: cython.const[uint32_t][::1]):
        self.count, self.width = len(rows), codes.shape[1]
        self.padded = (self.count + 63) & -64
        self.block = resized(cython.NULL, self.padded * (self.width + 24) + 64)
        aligned: cython.size_t = (cython.cast(cython.size_t, self.block) + 63) >> 6 << 6
        self.words = cython.cast(cython.pointer[int32_t], aligned)
        self.starts = self.words + self.padded * (self.width >> 2)
        self.closeness = self.starts + self.padded
        self.places = cython.cast(cython.pointer[uint32_t], self.closeness + 4 * self.padded)
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(self.padded if self.count else 0):
                _fetch(cython.address(codes[rows[min(i + 8, self.count - 1)], 0]), self.width)
                self.put(i, cython.address(codes[rows[min(i, self.count - 1)], 0]))
            for i in range(self.count, self.padded):
                self.starts[i] = _FAR

    def __dealloc__(self):
        free(self.block)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def put(
        self, place: cython.Py_ssize_t, code: cython.pointer[cython.const[int8_t]]
    ) -> cython.void:
        across: cython.Py_ssize_t = REGISTERS * LANE_COUNT
        depth: cython.Py_ssize_t = self.width >> 2
        words: cython.pointer[int32_t] = self.words + (place & -across) * depth + place % across
        i: cython.Py_ssize_t
        for i in range(depth):
            words[i * across] = _word(code + 4 * i) & 0x7F7F7F7F ^ 0x40404040
        self.starts[place] = -(_shifted_square(code, 0, self.width) >> 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def multiply(
        self, four: cython.pointer[cython.pointer[cython.const[int8_t]]], first: cython.Py_ssize_t
    ) -> cython.void:
        """Fill `closeness` for four codes, from the place `first` on, a multiple of 64."""
        sums = cython.declare(Lanes[16])
        depth: cython.Py_ssize_t = self.width >> 2
        words: cython.pointer[int32_t] = self.words + first * depth
        i: cython.Py_ssize_t
        _step: cython.Py_ssize_t
        # Copies, which would otherwise be read again after each store.
        starts: cython.pointer[int32_t] = self.starts
        closeness: cython.pointer[int32_t] = self.closeness
        padded: cython.Py_ssize_t = self.padded
        while first < padded:
            for i in range(4 * REGISTERS):
                sums[i] = load(starts + first + i % REGISTERS * LANE_COUNT)
            for _step in range(depth >> 1):
                for i in range(4 * REGISTERS):
                    sums[i] = add_products_twice(
                        sums[i],
                        load(words + i % REGISTERS * LANE_COUNT),
                        spread(_word(four[i // REGISTERS] + 8 * _step)),
                        load(words + (REGISTERS + i % REGISTERS) * LANE_COUNT),
                        spread(_word(four[i // REGISTERS] + 8 * _step + 4)),
                    )
                words += 2 * REGISTERS * LANE_COUNT
            for i in range(4 * REGISTERS):
                line: cython.pointer[int32_t] = closeness + i // REGISTERS * padded
                cython.cast(cython.pointer[Lanes], line + first)[i % REGISTERS] = sums[i]
            first += REGISTERS * LANE_COUNT

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def closer_than(
        self, line: cython.pointer[int32_t], first: cython.Py_ssize_t, least: int32_t
    ) -> cython.Py_ssize_t:
        """Fill `places` from a row of `closeness`, and return their number."""
        bar: Lanes = spread(least)
        found: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        while first < self.padded:
            marks: uint64_t = 0
            for i in range(64 // LANE_COUNT):
                some: uint64_t = greater(load(line + first + i * LANE_COUNT), bar)
                marks |= some << i * LANE_COUNT
            while marks:
                self.places[found] = first + lowest_bit(marks)
                found, marks = found + 1, marks & (marks - 1)
            first += 64
        return found

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(
        self, line: cython.pointer[int32_t], k: cython.Py_ssize_t, out: cython.pointer[uint32_t]
    ) -> cython.void:
        """The k closest places. The kth best of 32 columns' best rules out nearly all others."""
        best = cython.declare(int32_t[32])
        ranked = cython.declare(int64_t[32])
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        memcpy(best, line, 128)
        for i in range(1, self.padded >> 5):
            for j in range(32):
                best[j] = max(best[j], line[32 * i + j])
        least: int32_t = _kth_greatest(best, k)
        for j in range(k):
            ranked[j] = cython.cast(int64_t, 1) << 62
        for i in range(self.closer_than(line, 0, least - 1)):
            new: int64_t = -cython.cast(int64_t, line[self.places[i]]) << 32 | self.places[i]
            for j in range(min(i + 1, k)):
                ranked[j], new = min(ranked[j], new), max(ranked[j], new)
        for j in range(k):
            out[j] = cython.cast(uint32_t, ranked[j])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _kth_greatest(values: cython.pointer[int32_t], k: int32_t) -> int32_t:
    """Of 32 values."""
    above = cython.declare(int32_t[32])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for j in range(32):
        above[j] = 0
    for i in range(32):
        for j in range(32):
            above[j] += values[i] > values[j]
    least: int32_t = 0x7FFFFFFF
    for j in range(32):
        value: int32_t = values[j]
        least = min(least, value if above[j] < k else 0x7FFFFFFF)
    return least


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(four_bytes: cython.pointer[cython.const[int8_t]]) -> int32_t:
    word = cython.declare(int32_t)
    memcpy(cython.address(word), four_bytes, 4)
    return word


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fetch(code: cython.pointer[cython.const[int8_t]], width: cython.Py_ssize_t) -> cython.void:
    line: cython.Py_ssize_t
    for line in range(0, width + 1, 64):
        prefetch(code + line)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _shifted_square(
    code: cython.pointer[cython.const[int8_t]], shift: cython.short, width: cython.Py_ssize_t
) -> int32_t:
    """a·(a + shift)"""
    total: int32_t = 0
    i: cython.Py_ssize_t
    for i in range(width & -64):
        total += cython.cast(cython.short, code[i]) * cython.cast(cython.short, code[i] + shift)
    return total


def nearest(
    codes: cython.const[int8_t][:, ::1],
    rows: cython.const[uint32_t][::1],
    others: cython.const[int8_t][:, ::1],
    other_rows: cython.const[uint32_t][::1],
    k: cython.Py_ssize_t,
) -> object:
    """For each of `rows`, the places in `other_rows` of its k nearest, nearest first."""
    if not (0 < k <= min(MOST_NEAREST, len(other_rows)) and codes.shape[1] == others.shape[1]):
        raise ValueError("these codes cannot be ranked so")
    panel: Panel = Panel(others, other_rows)
    found = np.empty((len(rows), k), np.uint32)
    out: uint32_t[:, ::1] = found
    four = cython.declare(cython.pointer[cython.const[int8_t]][4])
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    with cython.nogil:
        for start in range(0, len(rows), 4):
            for i in range(4):
                four[i] = cython.address(codes[rows[min(start + i, len(rows) - 1)], 0])
            panel.multiply(four, 0)
            for i in range(min(4, len(rows) - start)):
                panel.rank(panel.closeness + i * panel.padded, k, cython.address(out[start + i, 0]))
    return found


def close_pairs(
    codes: cython.const[int8_t][:, ::1],
    rows: cython.const[uint32_t][::1],
    others: cython.const[uint32_t][::1],
    labels: cython.const[uint32_t][::1],
    limit: int32_t,
    later: cython.bint,
) -> object:
    """Each `row << 32 | other` within the squared distance `limit`, unless their labels are equal.

    With `later`, both lists ascend, and a row is paired only with those after it.
    """
    panel: Panel = Panel(codes, others)
    found: cython.pointer[uint64_t] = cython.NULL
    four = cython.declare(cython.pointer[cython.const[int8_t]][4])
    count: cython.Py_ssize_t = 0
    room: cython.Py_ssize_t = 0
    first: cython.Py_ssize_t = 0
    start: cython.Py_ssize_t
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    try:
        with cython.nogil:
            for start in range(0, len(rows), 4):
                while later and first + 64 < panel.count and others[first + 63] <= rows[start]:
                    first += 64
                if count + 4 * panel.count >= room:
                    room = 2 * count + 8 * panel.count
                    found = cython.cast(cython.pointer[uint64_t], resized(found, 8 * room))
                for i in range(4):
                    four[i] = cython.address(codes[rows[min(start + i, len(rows) - 1)], 0])
                panel.multiply(four, first)
                for i in range(min(4, len(rows) - start)):
                    row: uint32_t = rows[start + i]
                    least: int32_t = ((_shifted_square(four[i], 128, panel.width) - limit) >> 1) - 1
                    line: cython.pointer[int32_t] = panel.closeness + i * panel.padded
                    for j in range(panel.closer_than(line, first, least)):
                        other: uint32_t = others[panel.places[j]]
                        found[count] = cython.cast(uint64_t, row) << 32 | other
                        count += labels[row] != labels[other] and (other > row or not later)
        pairs: bytes = cython.cast(cython.p_char, found)[: 8 * count] if count else b""
        return np.frombuffer(pairs, np.uint64)
    finally:
        free(found)
