"""Exact search by looking at every row: O(nd) a query, and nothing to build.

A batch goes through one matrix product, as |q − x|² = |q|² + |x|² − 2q·x. That form loses digits,
so it serves only as a lower bound, and the few rows that it leaves in the running are measured.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.array import ArrayStore
from fuzzyhash.vectors.kind import Kind, Parts, Training
from fuzzyhash.vectors.scan import sieve
from fuzzyhash.vectors.searcher import Searcher
from fuzzyhash.vectors.sketch import squared_lengths
from fuzzyhash.vectors.space import Floats

Block = tuple[Floats, NDArray[np.uint32]]  # rows and their ids

LEAST_BATCH = 16  # fewer queries do not repay preparing the rows
_TILE = 1024  # queries and rows to a product, whose result should stay in the cache
_NOBODY = 0xFFFFFFFF


@dataclass(frozen=True)
class Linear(Kind):
    name = "linear"
    searcher = Searcher

    def arrange(self, training: Training) -> tuple[ArrayStore, Parts]:
        count = len(training.rows)
        return ArrayStore([0], [0, count], np.arange(count)), {}


def blocks_of(
    rows: NDArray[Any], ids: NDArray[np.uint32], removed: NDArray[np.bool_] | None = None
) -> Iterator[Block]:
    for start in range(0, len(rows), _TILE):
        block, block_ids = rows[start : start + _TILE], ids[start : start + _TILE]
        if removed is not None:
            live = ~removed[block_ids]
            block, block_ids = block[live], block_ids[live]
        if len(block):
            yield block.astype(np.float32, copy=False), block_ids


def nearest_exactly(
    queries: Floats, blocks: Iterable[Block], k: int, limit: float = np.inf
) -> tuple[Floats, NDArray[np.int64]]:
    """Squared distances and ids, as `Searcher.search` gives them."""
    dimension = queries.shape[1]
    empty = int(np.float32(limit).view(np.uint32)) << 32 | _NOBODY  # an entry, as in scan.pxd
    slots = np.full((len(queries), k), empty, np.int64)
    centre = queries.mean(axis=0)  # rounding errors grow with the lengths, so make those short
    left = _extended(queries, centre, dimension)
    left[:, :dimension] *= -2
    room = np.empty(_TILE * _TILE, np.float32)
    for block, ids in blocks:
        right = _extended(block, centre, dimension + 1)
        for start in range(0, len(queries), _TILE):
            tile = slice(start, start + _TILE)
            bounds = room[: len(left[tile]) * len(block)].reshape(-1, len(block))
            sieve(
                queries[tile], block, ids, np.matmul(left[tile], right.T, out=bounds), slots[tile]
            )
    slots.sort(axis=1)
    numbers = slots & _NOBODY
    return (slots >> 32).astype(np.int32).view(np.float32), np.where(
        numbers == _NOBODY, -1, numbers
    )


def _extended(rows: Floats, centre: Floats, length_column: int) -> Floats:
    """Centred rows with two more columns, 1 and the squared length, so one product adds it all."""
    dimension = rows.shape[1]
    extended = np.empty((len(rows), dimension + 2), np.float32)
    centred = np.subtract(rows, centre, out=extended[:, :dimension])
    rounding = 2 * (dimension + 8) * np.finfo(np.float32).eps  # the most that a product can be off
    extended[:, dimension:] = 1
    extended[:, length_column] = (1 - rounding) * squared_lengths(centred)
    return extended
