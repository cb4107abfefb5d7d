"""Kernels of the two exact trees, which kdtree.py and balltree.py describe.

Both are complete binary trees. The root is node 1, node i has the children 2i and 2i + 1, and leaf
j, which is bucket j, is node `leaves + j`. It holds the rows from j·n/leaves to (j + 1)·n/leaves.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.fuzzyhash.vectors.scan import (
    Query,
    address_of,
    dot,
    entry,
    measure_rows,
    squared_distance,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY, sqrtf
from cython.cimports.libc.stdint import int64_t, uint16_t, uint32_t
from cython.cimports.libc.string import memset

BALL_SAMPLE = cython.declare(cython.Py_ssize_t, 128)  # rows of a node that choose its direction


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _keyed(value: cython.float, row: uint32_t) -> int64_t:
    """Like `entry`, for values of either sign."""
    packed: int64_t = entry(value, row)
    return packed ^ (packed >> 63 & cython.cast(int64_t, 0x7FFFFFFF) << 32)


@cython.cclass
class Splitter:
    """Halves the rows again and again, at the median of a key that a subclass chooses."""

    rows: cython.p_const_float
    count: cython.Py_ssize_t
    dimension: cython.Py_ssize_t
    leaves: cython.Py_ssize_t
    entries: cython.pointer[int64_t]  # a key, and the row's number in the low half
    work: cython.p_float  # two vectors

    def arrange(self, rows: object, leaves: cython.Py_ssize_t) -> object:
        """Return the row numbers in leaf order."""
        self.count, self.dimension = rows.shape
        entries = np.arange(self.count, dtype=np.int64)
        work = np.empty((2, self.dimension), np.float32)
        self.leaves = leaves
        self.rows = cython.cast(cython.p_const_float, address_of(rows))
        self.entries = cython.cast(cython.pointer[int64_t], address_of(entries))
        self.work = cython.cast(cython.p_float, address_of(work))
        with cython.nogil:
            self.split(1, 0, leaves)
        return entries.astype(np.uint32)

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def row(self, position: cython.Py_ssize_t) -> cython.p_const_float:
        return self.rows + self.dimension * cython.cast(uint32_t, self.entries[position])

    @cython.final
    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def split(
        self, node: cython.Py_ssize_t, first_leaf: cython.Py_ssize_t, leaves: cython.Py_ssize_t
    ) -> cython.void:
        start: cython.Py_ssize_t = first_leaf * self.count // self.leaves
        middle: cython.Py_ssize_t = (first_leaf + leaves // 2) * self.count // self.leaves
        stop: cython.Py_ssize_t = (first_leaf + leaves) * self.count // self.leaves
        self.fit(node, start, middle, stop)
        if leaves > 1:
            self.split(2 * node, first_leaf, leaves // 2)
            self.split(2 * node + 1, first_leaf + leaves // 2, leaves // 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fit(
        self,
        node: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        middle: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.void:
        """Describe the node, and unless it is a leaf put its lower half before `middle`."""


@cython.final
@cython.cclass
class AxisSplitter(Splitter):
    axes: uint16_t[::1]
    cuts: cython.float[::1]

    def __init__(self, axes: object, cuts: object) -> None:
        self.axes, self.cuts = axes, cuts

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def widest_axis(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.Py_ssize_t:
        sample = cython.declare(cython.p_const_float[16])
        i: cython.Py_ssize_t
        for i in range(16):  # always this many, if need be with repeats, so the loops unroll
            sample[i] = self.row(start + i * (stop - start) // 16)
        widest: cython.Py_ssize_t = 0
        greatest: cython.float = 0
        axis: cython.Py_ssize_t
        for axis in range(self.dimension):
            low: cython.float = INFINITY
            high: cython.float = -INFINITY
            for i in range(16):
                low, high = min(low, sample[i][axis]), max(high, sample[i][axis])
            if high - low > greatest:
                widest, greatest = axis, high - low
        return widest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fit(
        self,
        node: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        middle: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.void:
        if node >= self.leaves:
            return
        axis: cython.Py_ssize_t = self.widest_axis(start, stop)
        i: cython.Py_ssize_t
        for i in range(start, stop):
            self.entries[i] = _keyed(self.row(i)[axis], cython.cast(uint32_t, self.entries[i]))
        quickselect(self.entries, start, stop, middle)
        self.axes[node], self.cuts[node] = axis, self.row(middle)[axis]


@cython.final
@cython.cclass
class BallSplitter(Splitter):
    centres: cython.float[:, ::1]
    radii: cython.float[::1]

    def __init__(self, centres: object, radii: object) -> None:
        self.centres, self.radii = centres, radii

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def enclose(
        self,
        centre: cython.p_float,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """Set `centre` to the rows' mean, and return the position of the row furthest from it."""
        anchor = self.row(start)  # sums of offsets stay precise far from the origin
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        for i in range(start, stop):
            row: cython.p_const_float = self.row(i)
            for j in range(self.dimension):
                centre[j] += row[j] - anchor[j]
        for j in range(self.dimension):
            centre[j] = anchor[j] + centre[j] / (stop - start)
        furthest: cython.Py_ssize_t = start
        greatest: cython.float = 0
        for i in range(start, stop):
            distance: cython.float = squared_distance(centre, self.row(i), self.dimension)
            if distance > greatest:
                furthest, greatest = i, distance
        return furthest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def turn_to_spread(
        self,
        centre: cython.p_const_float,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.void:
        """One step of power iteration on the direction in `work`, over a sample of the rows."""
        direction: cython.p_float = self.work
        pull: cython.p_float = self.work + self.dimension
        stride: cython.Py_ssize_t = (stop - start) // BALL_SAMPLE + 1
        largest: cython.float = 1e-30
        i: cython.Py_ssize_t
        j: cython.Py_ssize_t
        memset(pull, 0, 4 * self.dimension)
        level: cython.float = dot(direction, centre, self.dimension)
        for i in range((stop - start) // stride):
            row: cython.p_const_float = self.row(start + i * stride)
            along: cython.float = dot(direction, row, self.dimension) - level
            for j in range(self.dimension):
                pull[j] += along * (row[j] - centre[j])
        for j in range(self.dimension):
            largest = max(largest, abs(pull[j]))
        for j in range(self.dimension):
            direction[j] = pull[j] / largest

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fit(
        self,
        node: cython.Py_ssize_t,
        start: cython.Py_ssize_t,
        middle: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.void:
        centre: cython.p_float = cython.address(self.centres[node, 0])
        furthest: cython.p_const_float = self.row(self.enclose(centre, start, stop))
        radius: cython.float = sqrtf(squared_distance(centre, furthest, self.dimension))
        self.radii[node] = radius * 1.0001  # room for rounding
        if node >= self.leaves:
            return
        i: cython.Py_ssize_t
        for i in range(self.dimension):
            self.work[i] = (furthest[i] - centre[i]) / max(radius, cython.cast(cython.float, 1e-30))
        for i in range(3):  # noqa: B007
            self.turn_to_spread(centre, start, stop)
        for i in range(start, stop):
            along: cython.float = dot(self.work, self.row(i), self.dimension)
            self.entries[i] = _keyed(along, cython.cast(uint32_t, self.entries[i]))
        quickselect(self.entries, start, stop, middle)


@cython.cclass
class TreeSearcher(Searcher):
    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        self.require(self.buckets.bit_count() == 1 and not self.quantizer.codes.width)
        self.has_locality = True

    @cython.final
    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_leaf(self, query: cython.pointer[Query], node: cython.Py_ssize_t) -> cython.void:
        ends: cython.pointer[cython.const[int64_t]] = self.offsets + node - self.buckets
        query.scanned += ends[1] - ends[0]
        measure_rows(query, cython.address(query.rows), ends[0], ends[1])


@cython.final
@cython.cclass
class KdSearcher(TreeSearcher):
    axes: cython.pointer[cython.const[uint16_t]]
    cuts: cython.p_const_float

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        self.axes = cython.cast(
            cython.pointer[cython.const[uint16_t]], self.part("cut_axes", "u2", (self.buckets,))
        )
        self.cuts = self.floats("cuts", (self.buckets,))
        self.require(parts["cut_axes"].max() < self.rows.dimension)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return 4 * self.rows.dimension

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locality_key(self, vector: cython.p_const_float) -> uint16_t:
        node: cython.Py_ssize_t = 1
        while node < min(self.buckets, 1 << 12):
            node = 2 * node + (vector[self.axes[node]] >= self.cuts[node])
        return node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        memset(query.scratch, 0, 4 * self.rows.dimension)
        self.descend(query, 1, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def descend(
        self, query: cython.pointer[Query], top: cython.Py_ssize_t, bound: cython.float
    ) -> cython.void:
        """`bound` is the squared distance to the node's box; the scratch has it axis by axis."""
        gaps = cython.cast(cython.p_float, query.scratch)
        node: cython.Py_ssize_t = top
        while node < self.buckets:
            node = 2 * node + (query.vector[self.axes[node]] >= self.cuts[node])
        self.scan_leaf(query, node)
        while node > top:
            axis: cython.Py_ssize_t = self.axes[node >> 1]
            gap: cython.float = query.vector[axis] - self.cuts[node >> 1]
            before: cython.float = gaps[axis]
            beyond: cython.float = bound - before + gap * gap
            if beyond < query.best.worst:
                gaps[axis] = gap * gap
                self.descend(query, node ^ 1, beyond)
                gaps[axis] = before
            node >>= 1


@cython.final
@cython.cclass
class BallSearcher(TreeSearcher):
    centres: cython.p_const_float
    radii: cython.p_const_float

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        nodes = 2 * self.buckets
        self.centres = self.floats("centres", (nodes, self.rows.dimension))
        self.radii = self.floats("radii", (nodes,))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def to_centre(self, vector: cython.p_const_float, node: cython.Py_ssize_t) -> cython.float:
        size: cython.Py_ssize_t = self.rows.dimension
        return sqrtf(squared_distance(vector, self.centres + node * size, size))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def locality_key(self, vector: cython.p_const_float) -> uint16_t:
        node: cython.Py_ssize_t = 1
        while node < min(self.buckets, 1 << 8):
            node = 2 * node + (
                self.to_centre(vector, 2 * node + 1) < self.to_centre(vector, 2 * node)
            )
        return node

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        self.descend(query, 1, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def descend(
        self, query: cython.pointer[Query], node: cython.Py_ssize_t, to_centre: cython.float
    ) -> cython.void:
        gap: cython.float = max(to_centre - self.radii[node], 0)
        if gap * gap >= query.best.worst:
            return
        if node >= self.buckets:
            self.scan_leaf(query, node)
            return
        left: cython.float = self.to_centre(query.vector, 2 * node)
        right: cython.float = self.to_centre(query.vector, 2 * node + 1)
        nearer: cython.Py_ssize_t = 2 * node + (right < left)
        self.descend(query, nearer, min(left, right))
        self.descend(query, nearer ^ 1, max(left, right))
