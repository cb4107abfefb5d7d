"""A neighbourhood graph, which a query walks from the cells whose centroids are nearest.

Candidates for a row's links are its nearest in each of a few overlapping cells, found by matrix
products, and in thinned copies of those cells, which tie clusters together. They are pruned as in
Vamana (Subramanya et al., 2019), and then made mutual as far as there is room. Building costs
O(n√n) small products, and a walk ranks about 15 codes for each of its `probes`.

A walk waits mostly for memory, so a node is short: 4 bits for each coordinate, and then its step
and its squared length as floats. Rows with equal codes are one node: they lie together, and `runs`
gives their number at the first.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.cells import Coder, Codes, Rows, k_means, members_of, nearest_cells, numbers
from fuzzyhash.vectors.kind import Kind, Parts, Training, aligned, first_copies
from fuzzyhash.vectors.kinds.graph_links import prune
from fuzzyhash.vectors.kinds.graph_probing import GraphSearcher
from fuzzyhash.vectors.products import nearest
from fuzzyhash.vectors.quantizer import NODE_TAIL, squared_lengths
from fuzzyhash.vectors.space import Floats

CELLS_PER_ROW = 6
NEAREST = {1: 12, 16: 2}  # candidates from every member of a cell, and from every 16th
SLACK = 1.2  # how much nearer a kept link must be to a candidate, squared, to stand in for it
_STEP = 0.335  # of the spread: where 16 even levels suit a normal distribution best (Max, 1960)
_LARGEST_CELL = 8192
_BLOCK = 1 << 14


@dataclass(frozen=True)
class Graph(Kind):
    name = "graph"
    searcher = GraphSearcher
    quantized: ClassVar[bool] = True
    has_nodes = True
    limits: ClassVar = {"degree": (2, 64)}

    degree: int = 48  # the most links from a row

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        quantizer, count = training.quantizer, len(training.rows)
        width, sample = len(quantizer.steps), quantizer.points[training.train_rows[:4096]]
        coder = Coder.along(np.eye(width, dtype=np.float32), sample, width)
        codes = coder.encode(quantizer.points)
        centroids = k_means(
            codes, training.train_rows, round(1.5 * len(training.train_rows) ** 0.5)
        )
        firsts = first_copies(quantizer.codes)
        cells = nearest_cells(codes, centroids, min(CELLS_PER_ROW, len(centroids)))[firsts]

        order = np.lexsort((firsts, cells[:, 0]))
        store = SortedStore.build(cells[order, 0], order)
        nodes = np.flatnonzero(firsts[order] == order).astype(np.uint32)
        codes, cells = codes[order[nodes]], cells[order[nodes]]
        links = np.zeros((count, self.degree), np.uint32)
        slacks = np.full(count, SLACK, np.float32)
        slacks[training.held_out_rows] = np.inf  # so that tuning can leave them out without a gap
        links[nodes] = nodes[
            _links(codes, cells, slacks[order[nodes]], self.degree, training.random)
        ]
        runs = np.zeros(count, np.uint32)
        runs[nodes] = np.diff(nodes, append=count)

        centroids = centroids[store.keys]
        entries = nearest(centroids, numbers(len(centroids)), codes, numbers(len(codes)), 1)
        rests = quantizer.codes[:, -1] * quantizer.steps[-1]
        return store, {
            "nodes": aligned(_nodes(quantizer.points, rests), order),
            "centroids": _nodes(coder.decode(centroids), np.zeros(len(centroids), np.float32)),
            "entries": nodes[entries[:, 0]],
            "links": aligned(links, numbers(count)),
            "runs": runs,
        }


def _nodes(points: Floats, rests: Floats) -> NDArray[np.uint8]:
    """`rests` are the lengths of what `points` leave out, in which neighbours partly agree."""
    nodes = np.empty((len(points), points.shape[1] // 2), np.uint8)
    half, floats = nodes.shape[1] - 8, nodes.view(np.float32)
    rests = np.sqrt(rests**2 + squared_lengths(points[:, -NODE_TAIL:]))
    floats[:, -1] = (rests - np.median(rests) / 2) ** 2
    for start in range(0, len(points), 1024):
        block = slice(start, start + 1024)
        covered = points[block, :-NODE_TAIL]
        steps = np.maximum(_STEP * np.sqrt(squared_lengths(covered) / (2 * half)), 1e-30)
        levels = np.floor(covered / steps[:, None]).clip(-8, 7) + 0.5
        floats[block, -2] = steps
        floats[block, -1] += squared_lengths(levels) * steps**2
        nibbles = (levels + 7.5).astype(np.uint8)
        nodes[block, :half] = nibbles[:, :half] | nibbles[:, half:] << 4
    return nodes


def _links(
    codes: Codes, cells: Rows, slacks: Floats, degree: int, random: np.random.Generator
) -> Rows:
    """A row of them for each node, nearest first, and filled up with the node itself."""
    nodes = numbers(len(codes))
    candidates = _candidates(codes, cells, random)
    offsets = np.arange(len(nodes) + 1) * candidates[0].size
    outward = _pruned(codes, offsets, candidates.ravel(), slacks, degree)
    del candidates

    real = outward != nodes[:, None]
    sources, targets = np.repeat(nodes, real.sum(axis=1)), outward[real]
    mutual = SortedStore.build(np.append(sources, targets), np.append(targets, sources))
    links = _pruned(
        codes, mutual.dense_offsets(len(nodes)).astype(np.int64), mutual.ids, slacks, degree
    )

    reached = np.zeros(len(nodes), bool)
    reached[links[links != nodes[:, None]]] = True
    links[outward[~reached, 0], -1] = nodes[~reached]
    return links


def _candidates(codes: Codes, cells: Rows, random: np.random.Generator) -> Rows:
    found = np.empty((*cells.shape, sum(NEAREST.values())), np.uint32)
    found[:] = numbers(len(codes))[:, None, None]
    store = members_of(cells)
    for cell, all_ in zip(store.keys, np.split(store.ids, store.offsets[1:-1]), strict=True):
        for members in np.array_split(random.permutation(all_), len(all_) // _LARGEST_CELL + 1):
            near = np.hstack(
                [
                    _nearest_of(codes, members, members[::step].copy(), k)
                    for step, k in NEAREST.items()
                ]
            )
            found[members, (cells[members] == cell).argmax(axis=1), : near.shape[1]] = near
    return found


def _nearest_of(codes: Codes, rows: Rows, others: Rows, k: int) -> Rows:
    return others[nearest(codes, rows, codes, others, min(k, len(others)))]


def _pruned(
    codes: Codes, offsets: NDArray[np.int64], candidates: Rows, slacks: Floats, degree: int
) -> Rows:
    links = np.empty((len(codes), degree), np.uint32)
    for start in range(0, len(codes), _BLOCK):  # between two, Ctrl-C can act
        prune(codes, offsets, candidates, slacks, start, links[start : start + _BLOCK])
    return links
