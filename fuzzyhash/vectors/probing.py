"""Kernels of the approximate kinds: the order in which each visits its buckets.

ivf.py, radial.py, hyperplane.py and forest.py describe the methods and their arrays.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import high_product, mix, prefetch
from cython.cimports.fuzzyhash.vectors.codes import admit, rank_codes, trim
from cython.cimports.fuzzyhash.vectors.scan import (
    BATCH,
    Best,
    Codes,
    Pool,
    Query,
    clear,
    dot,
    entry,
    offer,
    quickselect,
    score_of,
    sort_worst_first,
    squared_distance,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY, sqrtf
from cython.cimports.libc.stdint import int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memset

MAX_BITS = 24
_MAX_BITS = cython.declare(cython.Py_ssize_t, MAX_BITS)

Queue = cython.struct(
    entries=cython.pointer[int64_t], size=cython.Py_ssize_t
)  # a heap with the least entry in front


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _push(queue: cython.pointer[Queue], score: cython.float, number: uint32_t) -> cython.void:
    new: int64_t = entry(score, number)
    hole: cython.Py_ssize_t = queue.size
    queue.size += 1
    while hole and queue.entries[(hole - 1) >> 1] > new:
        queue.entries[hole] = queue.entries[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    queue.entries[hole] = new


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _pop(queue: cython.pointer[Queue]) -> int64_t:
    heap: cython.pointer[int64_t] = queue.entries
    least: int64_t = heap[0]
    queue.size -= 1
    last: int64_t = heap[queue.size]
    hole: cython.Py_ssize_t = 0
    while 2 * hole + 1 < queue.size:
        child: cython.Py_ssize_t = 2 * hole + 1
        child += heap[child + 1] < heap[child]
        if heap[child] >= last:
            break
        heap[hole], hole = heap[child], child
    heap[hole] = last
    return least


@cython.cclass
class RankingSearcher(Searcher):
    """For kinds with few enough buckets to score them all."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return 8 * (2 * probes + BATCH)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_buckets(
        self, query: cython.pointer[Query], nearest: cython.pointer[Pool]
    ) -> cython.void:
        """Offer every bucket to `nearest`."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        slots = cython.cast(cython.pointer[int64_t], query.scratch)
        nearest: Pool = Pool(slots, max(query.probes, 1), 0, INFINITY)
        self.rank_buckets(query, cython.address(nearest))
        trim(cython.address(nearest))
        # With the nearest buckets first, few rows of the others get onto the shortlist.
        quickselect(slots, 0, nearest.count, nearest.count // 4)
        i: cython.Py_ssize_t
        for i in range(nearest.count):
            self.scan_bucket(query, cython.cast(uint32_t, slots[i]))


@cython.final
@cython.cclass
class CellSearcher(RankingSearcher):
    centroids: Codes

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        width = self.centroids.width = len(parts["codes"][0])
        self.centroids.values = cython.cast(
            cython.pointer[cython.const[int8_t]],
            self.part("centroids", "i1", (self.buckets, width)),
        )
        self.centroids.lengths = cython.cast(
            cython.pointer[cython.const[cython.float]],
            self.part("centroid_lengths", "f4", (self.buckets,)),
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_buckets(
        self, query: cython.pointer[Query], nearest: cython.pointer[Pool]
    ) -> cython.void:
        rank_codes(query, cython.address(self.centroids), 0, self.buckets, cython.NULL, nearest)


@cython.final
@cython.cclass
class RadialSearcher(RankingSearcher):
    centre: cython.pointer[cython.const[cython.float]]
    templates: cython.pointer[cython.const[cython.float]]
    edges: cython.pointer[cython.const[cython.float]]
    sections: cython.pointer[cython.const[uint8_t]]
    measures: cython.Py_ssize_t  # the norm, then a dot product for each template
    most_sections: cython.Py_ssize_t

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        measures, edges = parts["edges"].shape
        self.measures, self.most_sections = measures, edges - 1
        dimension = self.rows.dimension
        self.centre = cython.cast(
            cython.pointer[cython.const[cython.float]], self.part("centre", "f4", (dimension,))
        )
        self.templates = cython.cast(
            cython.pointer[cython.const[cython.float]],
            self.part("templates", "f4", (measures - 1, dimension)),
        )
        self.edges = cython.cast(
            cython.pointer[cython.const[cython.float]], self.part("edges", "f4", (measures, edges))
        )
        self.sections = cython.cast(
            cython.pointer[cython.const[uint8_t]],
            self.part("sections", "u1", (self.buckets, measures)),
        )
        self.require(parts["sections"].max() < self.most_sections)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        floats: cython.Py_ssize_t = self.measures * self.most_sections + self.rows.dimension
        return 8 * (2 * probes + BATCH) + 4 * floats

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_buckets(
        self, query: cython.pointer[Query], nearest: cython.pointer[Pool]
    ) -> cython.void:
        size: cython.Py_ssize_t = self.rows.dimension
        gaps: cython.pointer[cython.float] = cython.cast(
            cython.pointer[cython.float], nearest.slots + 2 * nearest.size + BATCH
        )
        offset: cython.pointer[cython.float] = gaps + self.measures * self.most_sections
        measure: cython.Py_ssize_t
        i: cython.Py_ssize_t
        for i in range(size):
            offset[i] = query.vector[i] - self.centre[i]
        for measure in range(self.measures):
            value: cython.float = (
                dot(offset, self.templates + (measure - 1) * size, size)
                if measure
                else sqrtf(dot(offset, offset, size))
            )
            edges: cython.pointer[cython.const[cython.float]] = self.edges + measure * (
                self.most_sections + 1
            )
            for i in range(self.most_sections):
                gap: cython.float = max(edges[i] - value, value - edges[i + 1], 0)
                gaps[measure * self.most_sections + i] = gap * gap
        for i in range(self.buckets):
            score: cython.float = 0
            for measure in range(self.measures):
                score += gaps[
                    measure * self.most_sections + self.sections[i * self.measures + measure]
                ]
            if score <= nearest.worst:
                admit(nearest, score, i)


# One hyperplane table as a query sees it: its own key, and its bits from least sure to most.
Table = cython.struct(key=uint64_t, doubts=int64_t[24])


@cython.final
@cython.cclass
class HyperplaneSearcher(Searcher):
    planes: cython.pointer[cython.const[cython.float]]
    tables: cython.Py_ssize_t
    bits: cython.Py_ssize_t

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        self.tables, self.bits = parts["planes"].shape[:2]
        shape = self.tables, self.bits, len(parts["codes"][0])
        self.planes = cython.cast(
            cython.pointer[cython.const[cython.float]], self.part("planes", "f4", shape)
        )
        self.require(1 <= self.bits <= MAX_BITS and self.tables <= 256)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return self.tables * cython.sizeof(Table) + 8 * (self.tables + probes + 2)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def hash(
        self, query: cython.pointer[Query], number: cython.Py_ssize_t, table: cython.pointer[Table]
    ) -> cython.void:
        width: cython.Py_ssize_t = self.sketch.codes.width
        doubts: Best = Best(cython.address(table.doubts[0]), self.bits, 0)
        clear(cython.address(doubts), INFINITY)
        table.key = number << self.bits
        bit: cython.Py_ssize_t
        for bit in range(self.bits):
            side: cython.float = dot(
                query.projected, self.planes + (number * self.bits + bit) * width, width
            )
            table.key |= (side > 0) << bit
            offer(cython.address(doubts), side * side, bit)
        sort_worst_first(cython.address(doubts))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        """A queued number is a table, and a mask of the ranks of the bits to flip in it."""
        tables: cython.pointer[Table] = cython.cast(cython.pointer[Table], query.scratch)
        queue: Queue = Queue(cython.cast(cython.pointer[int64_t], tables + self.tables), 0)
        number: cython.Py_ssize_t
        for number in range(self.tables):
            self.hash(query, number, tables + number)
            _push(cython.address(queue), 0, number << _MAX_BITS)
        probes: cython.Py_ssize_t = query.probes
        while probes and queue.size:
            probes -= 1
            probe: int64_t = _pop(cython.address(queue))
            flips: uint32_t = cython.cast(uint32_t, probe)
            table: cython.pointer[Table] = tables + (flips >> _MAX_BITS)
            key: uint64_t = table.key
            last_cost: cython.float = 0
            rank: cython.Py_ssize_t = 0
            while (flips & ((1 << _MAX_BITS) - 1)) >> rank:
                if flips >> rank & 1:
                    key ^= 1 << (table.doubts[self.bits - 1 - rank] & 31)
                    last_cost = score_of(table.doubts[self.bits - 1 - rank])
                rank += 1
            if rank < self.bits:  # adding the next bit, or moving on to it, reaches each set once
                cost: cython.float = score_of(table.doubts[self.bits - 1 - rank])
                _push(cython.address(queue), score_of(probe) + cost, flips | 1 << rank)
                if rank:
                    _push(
                        cython.address(queue),
                        score_of(probe) + (cost - last_cost),
                        flips ^ 3 << (rank - 1),
                    )
            bucket: cython.Py_ssize_t = self.store.find(key)
            if bucket >= 0:
                self.scan_bucket(query, bucket)


@cython.final
@cython.cclass
class ForestSearcher(Searcher):
    planes: cython.pointer[cython.const[cython.float]]
    levels: cython.pointer[cython.const[cython.float]]
    children: cython.pointer[cython.const[int32_t]]
    roots: cython.pointer[cython.const[int32_t]]
    trees: cython.Py_ssize_t

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        nodes, self.trees = len(parts["levels"]), len(parts["roots"])
        self.planes = cython.cast(
            cython.pointer[cython.const[cython.float]],
            self.part("planes", "f4", (nodes, len(parts["codes"][0]))),
        )
        self.levels = cython.cast(
            cython.pointer[cython.const[cython.float]], self.part("levels", "f4", (nodes,))
        )
        self.children = cython.cast(
            cython.pointer[cython.const[int32_t]], self.part("children", "i4", (nodes, 2))
        )
        self.roots = cython.cast(
            cython.pointer[cython.const[int32_t]], self.part("roots", "i4", (self.trees,))
        )
        # With one link to each node and leaf, no walk from a root can loop or overfill the queue.
        links = np.sort(np.concatenate([parts["roots"], parts["children"].ravel()]))
        self.require(np.array_equal(links, np.arange(-self.buckets, nodes)))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return 8 * (self.buckets + 1)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        width: cython.Py_ssize_t = self.sketch.codes.width
        queue: Queue = Queue(cython.cast(cython.pointer[int64_t], query.scratch), 0)
        tree: cython.Py_ssize_t
        for tree in range(self.trees):
            _push(cython.address(queue), 0, self.roots[tree])
        probes: cython.Py_ssize_t = query.probes
        while probes and queue.size:
            probes -= 1
            branch: int64_t = _pop(cython.address(queue))
            node: cython.Py_ssize_t = cython.cast(int32_t, branch)
            while node >= 0:
                side: cython.float = (
                    dot(query.projected, self.planes + node * width, width) - self.levels[node]
                )
                _push(
                    cython.address(queue),
                    score_of(branch) + side * side,
                    self.children[2 * node + (side <= 0)],
                )
                node = self.children[2 * node + (side > 0)]
            self.scan_bucket(query, ~node)


@cython.final
@cython.cclass
class PlaneChooser:
    """Splits the nodes of a forest's tree, whose rows are a stretch of `order`."""

    points: cython.const[cython.float][:, ::1]
    order: uint32_t[::1]
    poles: cython.float[:, ::1]
    state: uint64_t

    def __init__(self, points: object, order: object, seed: uint64_t) -> None:
        self.points, self.order, self.state = points, order, seed
        self.poles = np.empty((2, self.points.shape[1]), np.float32)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw(
        self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.pointer[cython.const[cython.float]]:
        self.state += cython.cast(uint64_t, 0x9E3779B97F4A7C15)
        return cython.address(
            self.points[self.order[start + high_product(mix(self.state), stop - start)], 0]
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def choose_poles(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.void:
        """Two sampled points, each then drawn towards the further samples that are nearer to it."""
        width: cython.Py_ssize_t = self.points.shape[1]
        weights = cython.declare(cython.float[2])
        side: cython.Py_ssize_t
        j: cython.Py_ssize_t
        for side in range(2):
            memcpy(cython.address(self.poles[side, 0]), self.draw(start, stop), 4 * width)
            weights[side] = 1
        _sample: cython.Py_ssize_t
        for _sample in range(64):
            point: cython.pointer[cython.const[cython.float]] = self.draw(start, stop)
            first: cython.float = weights[0] * squared_distance(
                point, cython.address(self.poles[0, 0]), width
            )
            side = (
                weights[1] * squared_distance(point, cython.address(self.poles[1, 0]), width)
                < first
            )
            weights[side] += 1
            pole: cython.pointer[cython.float] = cython.address(self.poles[side, 0])
            pull: cython.float = 1 / weights[side]
            for j in range(width):
                pole[j] += (point[j] - pole[j]) * pull

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bisect_poles(self, plane: cython.pointer[cython.float]) -> cython.float:
        width: cython.Py_ssize_t = self.points.shape[1]
        a: cython.pointer[cython.float] = cython.address(self.poles[0, 0])
        b: cython.pointer[cython.float] = cython.address(self.poles[1, 0])
        length: cython.float = max(
            sqrtf(squared_distance(a, b, width)), cython.cast(cython.float, 1e-30)
        )
        j: cython.Py_ssize_t
        for j in range(width):
            plane[j] = (b[j] - a[j]) / length
        return (dot(plane, a, width) + dot(plane, b, width)) / 2

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def partition(
        self,
        plane: cython.pointer[cython.const[cython.float]],
        level: cython.float,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        width: cython.Py_ssize_t = self.points.shape[1]
        lower: cython.Py_ssize_t = start
        i: cython.Py_ssize_t
        line: cython.Py_ssize_t
        for i in range(start, stop):
            for line in range(0, width, 16):
                prefetch(cython.address(self.points[self.order[min(i + 4, stop - 1)], line]))
            row: uint32_t = self.order[i]
            self.order[i] = self.order[lower]
            self.order[lower] = row
            lower += dot(cython.address(self.points[row, 0]), plane, width) <= level
        return lower

    def split(
        self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t, plane: cython.float[::1]
    ) -> tuple:
        """Fill in `plane`, and return its level and where the rows above it now start."""
        level: cython.float
        middle: cython.Py_ssize_t
        _attempt: cython.Py_ssize_t
        for _attempt in range(4):
            with cython.nogil:
                self.choose_poles(start, stop)
                level = self.bisect_poles(cython.address(plane[0]))
                middle = self.partition(cython.address(plane[0]), level, start, stop)
            if min(middle - start, stop - middle) > (stop - start) // 64:
                return level, middle
        memset(
            cython.address(plane[0]), 0, 4 * len(plane)
        )  # the rows are alike: either half is as near
        return 0.0, (start + stop) // 2
