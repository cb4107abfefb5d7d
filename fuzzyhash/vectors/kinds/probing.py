"""Kernels of the kinds that rank all their buckets: ivf.py and radial.py describe them."""

import cython
from cython.cimports.fuzzyhash.selection import quickselect
from cython.cimports.fuzzyhash.vectors.codes import admit, rank_codes, trim
from cython.cimports.fuzzyhash.vectors.scan import (
    CODES_AT_ONCE,
    Codes,
    Pool,
    Query,
    dot,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY, sqrtf
from cython.cimports.libc.stdint import int8_t, int64_t, uint32_t


@cython.cclass
class RankingSearcher(Searcher):
    """For kinds with few enough buckets to score them all."""

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return 8 * (2 * probes + CODES_AT_ONCE)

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
        self.centroids.lengths = self.floats("centroid_lengths", (self.buckets,))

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
    centre: cython.p_const_float
    templates: cython.p_const_float
    edges: cython.p_const_float
    sections: cython.p_const_uchar
    measures: cython.Py_ssize_t  # the norm, then a dot product for each template
    most_sections: cython.Py_ssize_t

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        measures, edges = parts["edges"].shape
        self.measures, self.most_sections = measures, edges - 1
        dimension = self.rows.dimension
        self.centre = self.floats("centre", (dimension,))
        self.templates = self.floats("templates", (measures - 1, dimension))
        self.edges = self.floats("edges", (measures, edges))
        self.sections = cython.cast(
            cython.p_const_uchar,
            self.part("sections", "u1", (self.buckets, measures)),
        )
        self.require(parts["sections"].max() < self.most_sections)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        floats: cython.Py_ssize_t = self.measures * self.most_sections + self.rows.dimension
        return 8 * (2 * probes + CODES_AT_ONCE) + 4 * floats

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank_buckets(
        self, query: cython.pointer[Query], nearest: cython.pointer[Pool]
    ) -> cython.void:
        size: cython.Py_ssize_t = self.rows.dimension
        gaps = cython.cast(cython.p_float, nearest.slots + 2 * nearest.size + CODES_AT_ONCE)
        offset: cython.p_float = gaps + self.measures * self.most_sections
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
            edges: cython.p_const_float = self.edges + measure * (self.most_sections + 1)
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
