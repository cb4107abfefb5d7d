"""The walk through the graph that graph.py describes.

The beam holds the nearest nodes so far, worst first. The walk follows the links of the nearest that
it has not yet left, and ends when it has left all of the best `probes`. Nodes lie anywhere in
memory, so three steps are under way at once: while one step's nodes are ranked, the next one's are
fetched, and the links of the one after that. A processor may drop prefetches that come in a burst,
so ranking a node asks for the one that is `_AHEAD` places further on.
"""

# build: also x86-64-v3, avx512
import cython
import numpy as np
from cython.cimports.fuzzyhash.bits import lowest_bit, prefetch
from cython.cimports.fuzzyhash.vectors.lanes import (
    LANE_COUNT,
    Lanes,
    add_products_twice,
    greater,
    load,
    nibbles,
    spread,
    totals,
)
from cython.cimports.fuzzyhash.vectors.scan import (
    CODES_AT_ONCE,
    Pool,
    Query,
    bits_of,
    entry,
    float_of,
    is_live,
    line_start,
    score_of,
)
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY, fabsf
from cython.cimports.libc.stdint import int8_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcpy, memmove, memset

_AHEAD = cython.declare(cython.Py_ssize_t, 20)

Walk = cython.struct(
    weights=cython.pointer[int8_t],  # the query: for a node's low nibbles, then for its high ones
    unit=cython.float,  # of their products, times 2
    middle=cython.float,  # their product with a node at the origin
    length=cython.float,
    beam=cython.pointer[int64_t],
    size=cython.Py_ssize_t,  # of the beam: a multiple of 8, with a 0 after it
    place=cython.Py_ssize_t,  # in the beam; all nearer entries have been left
)


@cython.final
@cython.cclass
class GraphSearcher(Searcher):
    nodes: cython.p_const_uchar
    centroids: cython.p_const_uchar
    node_size: cython.Py_ssize_t
    entries: cython.pointer[cython.const[uint32_t]]
    links: cython.pointer[cython.const[uint32_t]]
    runs: cython.pointer[cython.const[uint32_t]]
    degree: cython.Py_ssize_t
    trials: cython.const[uint32_t][::1]  # the nodes among the rows that tuning asks for

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        count, self.degree = self.rows.count, parts["links"].shape[1]
        size = self.node_size = len(parts["steps"]) // 2
        self.require(0 < self.degree <= CODES_AT_ONCE and size % 64 == 0)
        self.nodes = cython.cast(cython.p_const_uchar, self.part("nodes", "u1", (count, size)))
        self.centroids = cython.cast(
            cython.p_const_uchar, self.part("centroids", "u1", (self.buckets, size))
        )
        self.entries = self.numbers("entries", (self.buckets,), count)
        self.links = self.numbers("links", (count, self.degree), count)
        self.runs = self.numbers("runs", (count,), count + 1)
        starts = np.flatnonzero(parts["runs"])
        self.require(np.array_equal(parts["runs"][starts], np.diff(starts, append=count)))
        self.trials = parts["trials"][parts["runs"][parts["trials"]] > 0]
        self.meets_again = True
        self.most_probes = count // 32 + 1  # past this, ranking every code is as quick

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def scratch_size(self, probes: cython.Py_ssize_t) -> cython.Py_ssize_t:
        return 8 * (probes + 16) + 2 * self.node_size + 64

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        walk: Walk = self.begin(query)
        waiting = cython.declare(uint32_t[128])  # this step's nodes, and then the next one's
        memset(waiting, 0, cython.sizeof(waiting))
        i: cython.Py_ssize_t
        for i in range(len(self.trials) if query.is_trial else 0):
            query.seen[self.trials[i] >> 3] |= 1 << (self.trials[i] & 7)
        count: cython.Py_ssize_t = self.enter(query, cython.address(walk), waiting)
        probes: cython.Py_ssize_t = query.probes
        listed: cython.double = min(query.shortlist.size * query.stretch, self.most_probes)
        wanted: cython.Py_ssize_t = max(probes, cython.cast(int64_t, listed))
        _empty_beam(cython.address(walk), wanted)
        node: int64_t = -1
        while count or node >= 0:
            following: int64_t = self.leave_nearest(cython.address(walk), probes)
            found: cython.Py_ssize_t = 0
            if node >= 0:
                links: cython.pointer[cython.const[uint32_t]] = self.links + node * self.degree
                found = _unseen(query.seen, links, self.degree, waiting + count)
            for i in range(count, min(count + found, _AHEAD)):
                _fetch(self.nodes + waiting[i] * self.node_size, self.node_size)
            self.rank(cython.address(walk), self.nodes, waiting, count, wanted)
            query.scanned += count
            memmove(waiting, waiting + count, 4 * CODES_AT_ONCE)
            count, node = found, following
            if node < 0:
                node = self.leave_nearest(cython.address(walk), probes)
        _shortlist(query, cython.address(walk), self.runs)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def begin(self, query: cython.pointer[Query]) -> Walk:
        walk = cython.declare(Walk)
        weights = walk.weights = cython.cast(cython.pointer[int8_t], line_start(query.scratch))
        walk.beam = cython.cast(cython.pointer[int64_t], weights + 2 * self.node_size)
        used: cython.Py_ssize_t = self.node_size - 8
        projected: cython.p_const_float = query.projected
        largest: int32_t = bits_of(1e-30)
        i: cython.Py_ssize_t
        for i in range(2 * used):
            largest = max(largest, bits_of(fabsf(projected[i])))
        scale: cython.float = 127 / float_of(largest)
        summed: int32_t = 0
        half: cython.Py_ssize_t
        for half in range(2):
            for i in range(used):
                weight: int32_t = (
                    cython.cast(int32_t, projected[half * used + i] * scale + 128.5) - 128
                )
                weights[i] = weight
                summed += weight
            for i in range(8):
                weights[used + i] = 0
            weights += used + 8
        walk.unit, walk.middle, walk.length = 2 / scale, 7.5 * summed, query.length
        return walk

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def enter(
        self,
        query: cython.pointer[Query],
        walk: cython.pointer[Walk],
        nodes: cython.pointer[uint32_t],
    ) -> cython.Py_ssize_t:
        """Start at the middles of the eight nearest cells."""
        cells = cython.declare(uint32_t[128])
        _empty_beam(walk, 8)
        start: cython.Py_ssize_t = 0
        i: cython.Py_ssize_t
        while start < self.buckets:
            count: cython.Py_ssize_t = min(self.buckets - start, start + 8, CODES_AT_ONCE)
            for i in range(count + _AHEAD):
                cells[i] = min(start + i, self.buckets - 1)
            self.rank(walk, self.centroids, cells, count, 8)
            start += count
        count = 0
        for i in range(8):  # one by one, since cells may share a middle
            cell: uint32_t = cython.cast(uint32_t, walk.beam[i])
            count += _unseen(query.seen, self.entries + cell, 1, nodes + count)
            _fetch(self.nodes + self.entries[cell] * self.node_size, self.node_size)
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rank(
        self,
        walk: cython.pointer[Walk],
        table: cython.p_const_uchar,
        rows: cython.pointer[cython.const[uint32_t]],
        count: cython.Py_ssize_t,
        wanted: cython.Py_ssize_t,
    ) -> cython.void:
        """Put into the beam those rows of a table of nodes that are among the `wanted` nearest."""
        scores = cython.declare(cython.float[CODES_AT_ONCE])
        if not count:
            return
        if self.node_size == 64:  # the usual sizes, as constants, give loops that unroll
            _estimate(walk, table, rows, count, 64, scores)
        elif self.node_size == 128:
            _estimate(walk, table, rows, count, 128, scores)
        else:
            _estimate(walk, table, rows, count, self.node_size, scores)
        beam: cython.pointer[int64_t] = walk.beam
        size: cython.Py_ssize_t = walk.size
        worst: Lanes = spread(beam[size - wanted] >> 32)
        marks: uint64_t = 0
        i: cython.Py_ssize_t
        for i in range(CODES_AT_ONCE // LANE_COUNT):
            some: uint64_t = greater(worst, load(scores + i * LANE_COUNT))
            marks |= some << i * LANE_COUNT
        marks &= ~cython.cast(uint64_t, 0) >> (64 - count)
        while marks:
            new: int64_t = entry(scores[lowest_bit(marks)], rows[lowest_bit(marks)]) & ~_left()
            walk.place = max(walk.place, (new < beam[walk.place]) * (size - 1))
            for i in range(size & -8):  # an insertion that vectors can do, with no branch
                beam[i] = min(beam[i], max(beam[i + 1], new))
            marks &= marks - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def leave_nearest(self, walk: cython.pointer[Walk], probes: cython.Py_ssize_t) -> int64_t:
        """Mark the nearest of the best `probes` that is not yet left, and return it or -1."""
        beam: cython.pointer[int64_t] = walk.beam
        place: cython.Py_ssize_t
        for place in range(walk.place, walk.size - probes - 1, -1):
            if not beam[place] & _left():
                beam[place] |= _left()
                walk.place = place
                node: uint32_t = cython.cast(uint32_t, beam[place])
                for place in range(0, self.degree, 16):
                    prefetch(self.links + node * self.degree + place)
                prefetch(self.links + node * self.degree + self.degree - 1)
                return node
        return -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unseen(
    seen: cython.pointer[uint8_t],
    nodes: cython.pointer[cython.const[uint32_t]],
    count: cython.Py_ssize_t,
    fresh: cython.pointer[uint32_t],
) -> cython.Py_ssize_t:
    """Pick out the nodes that are met for the first time."""
    marks: uint64_t = 0
    found: cython.Py_ssize_t = 0
    i: cython.Py_ssize_t
    for i in range(count - 1, -1, -1):
        marks = 2 * marks + (~seen[nodes[i] >> 3] >> (nodes[i] & 7) & 1)
    while marks:
        node: uint32_t = nodes[lowest_bit(marks)]
        seen[node >> 3] |= 1 << (node & 7)
        fresh[found] = node
        found, marks = found + 1, marks & (marks - 1)
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _fetch(node: cython.p_const_uchar, size: cython.Py_ssize_t) -> cython.void:
    line: cython.Py_ssize_t
    for line in range(0, size, 64):
        prefetch(node + line)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _left() -> int64_t:
    """The mark of a node that the walk has left: the last bit of its entry's score."""
    return cython.cast(int64_t, 1) << 32


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _empty_beam(walk: cython.pointer[Walk], wanted: cython.Py_ssize_t) -> cython.void:
    walk.size = (wanted + 7) & -8
    walk.place = walk.size - 1
    i: cython.Py_ssize_t
    for i in range(walk.size):
        walk.beam[i] = entry(INFINITY, 0) | _left()
    walk.beam[walk.size] = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _estimate(
    walk: cython.pointer[Walk],
    table: cython.p_const_uchar,
    rows: cython.pointer[cython.const[uint32_t]],
    count: cython.Py_ssize_t,
    size: cython.Py_ssize_t,
    scores: cython.p_float,
) -> cython.void:
    """Past `count`, the scores mean nothing."""
    ours: Walk = walk[0]
    sums = cython.declare(Lanes[CODES_AT_ONCE])
    tails = cython.declare(cython.float[128])  # each node's step and length
    products = cython.declare(int32_t[16])
    i: cython.Py_ssize_t
    j: cython.Py_ssize_t
    for i in range(count):
        _fetch(table + rows[i + _AHEAD] * size, size)
        node: cython.p_const_uchar = table + rows[i] * size
        summed: Lanes = spread(0)
        for j in range(size // (4 * LANE_COUNT)):
            both: Lanes = load(node + 4 * LANE_COUNT * j)
            weights: cython.pointer[int8_t] = ours.weights + 4 * LANE_COUNT * j
            summed = add_products_twice(
                summed, nibbles(both, 0), load(weights), nibbles(both, 4), load(weights + size)
            )
        sums[i] = summed
        memcpy(tails + 2 * i, node + size - 8, 8)
    i = 0
    while i < count:
        summed = totals(sums + i)
        memcpy(products, cython.address(summed), cython.sizeof(Lanes))
        tail: cython.p_float = tails + 2 * i
        for j in range(LANE_COUNT):
            product: cython.float = (products[j] - ours.middle) * ours.unit * tail[2 * j]
            scores[j] = fabsf(ours.length + tail[2 * j + 1] - product)
        i, scores = i + LANE_COUNT, scores + LANE_COUNT


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _shortlist(
    query: cython.pointer[Query],
    walk: cython.pointer[Walk],
    runs: cython.pointer[cython.const[uint32_t]],
) -> cython.void:
    pool: cython.pointer[Pool] = cython.address(query.shortlist)
    i: cython.Py_ssize_t
    row: cython.Py_ssize_t
    for i in range(max(walk.size - pool.size, 0), walk.size):
        prefetch(runs + cython.cast(uint32_t, walk.beam[i]))
    for i in range(walk.size - 1, -1, -1):
        score: cython.float = score_of(walk.beam[i])
        if not score < INFINITY or (pool.count >= pool.size and query.stretch == 1):
            break
        node: uint32_t = cython.cast(uint32_t, walk.beam[i])
        query.met += 1
        for row in range(node, node + runs[node]):
            if is_live(cython.address(query.rows), row):
                query.met_live += 1
                if pool.count >= pool.size:
                    break
                pool.slots[pool.count] = entry(score, row)
                pool.count += 1
