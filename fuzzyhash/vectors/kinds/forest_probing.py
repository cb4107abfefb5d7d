"""Kernels of forest.py: the order in which a query visits leaves, and the choice of planes."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import high_product, mix, prefetch
from cython.cimports.fuzzyhash.vectors.kinds.queue import Queue, pop, push
from cython.cimports.fuzzyhash.vectors.scan import (
    Query,
    dot,
    score_of,
    squared_distance,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import sqrtf
from cython.cimports.libc.stdint import int32_t, int64_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy


@cython.final
@cython.cclass
class ForestSearcher(Searcher):
    planes: cython.p_const_float
    levels: cython.p_const_float
    children: cython.pointer[cython.const[int32_t]]
    roots: cython.pointer[cython.const[int32_t]]
    trees: cython.Py_ssize_t

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        nodes, self.trees = len(parts["levels"]), len(parts["roots"])
        self.planes = self.floats("planes", (nodes, len(parts["codes"][0])))
        self.levels = self.floats("levels", (nodes,))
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
        width: cython.Py_ssize_t = self.quantizer.codes.width
        queue: Queue = Queue(cython.cast(cython.pointer[int64_t], query.scratch), 0)
        tree: cython.Py_ssize_t
        for tree in range(self.trees):
            push(cython.address(queue), 0, self.roots[tree])
        probes: cython.Py_ssize_t = query.probes
        while probes and queue.size:
            probes -= 1
            branch: int64_t = pop(cython.address(queue))
            node: cython.Py_ssize_t = cython.cast(int32_t, branch)
            while node >= 0:
                side: cython.float = (
                    dot(query.projected, self.planes + node * width, width) - self.levels[node]
                )
                push(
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
    def draw(self, start: cython.Py_ssize_t, stop: cython.Py_ssize_t) -> cython.p_const_float:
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
            point: cython.p_const_float = self.draw(start, stop)
            first: cython.float = weights[0] * squared_distance(
                point, cython.address(self.poles[0, 0]), width
            )
            side = (
                weights[1] * squared_distance(point, cython.address(self.poles[1, 0]), width)
                < first
            )
            weights[side] += 1
            pole: cython.p_float = cython.address(self.poles[side, 0])
            pull: cython.float = 1 / weights[side]
            for j in range(width):
                pole[j] += (point[j] - pole[j]) * pull

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def bisect_poles(self, plane: cython.p_float) -> cython.float:
        width: cython.Py_ssize_t = self.points.shape[1]
        a: cython.p_float = cython.address(self.poles[0, 0])
        b: cython.p_float = cython.address(self.poles[1, 0])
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
        plane: cython.p_const_float,
        level: cython.float,
        start: cython.Py_ssize_t,
        stop: cython.Py_ssize_t,
    ) -> cython.Py_ssize_t:
        """By the points: their codes are quicker to read, but too coarse in a tight cluster."""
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
        plane[:] = 0  # the rows are alike: either half is as near
        return 0.0, (start + stop) // 2
