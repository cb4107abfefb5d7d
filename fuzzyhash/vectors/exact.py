"""Exact search by looking at every row: O(nd) a query.

For many queries, one matrix product gives lower bounds on the distances (bounds.py), and only the
rows that those leave in the running are measured.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.bounds import Bounds, NarrowBounds
from fuzzyhash.vectors.scan import sieve
from fuzzyhash.vectors.space import Floats, widened

Block = tuple[Floats, NDArray[np.uint32]]  # rows and their ids

MANY_QUERIES = 16  # fewer queries do not repay preparing the rows
_TILE = 1024  # queries and rows to a product, whose result should stay in the cache
_NARROWEST, _WIDEST = 16, 128  # axes of narrow bounds
_WORTH_AXES = 1024  # queries × blocks, after which choosing axes adds little to the time so far
_MEASURING_COST = 4  # of one row, against its share of a full product
_NOBODY = 0xFFFFFFFF


def blocks_of(
    rows: NDArray[Any], ids: NDArray[np.uint32], removed: NDArray[np.bool_] | None = None
) -> Iterator[Block]:
    for start in range(0, len(rows), _TILE):
        block, block_ids = rows[start : start + _TILE], ids[start : start + _TILE]
        if removed is not None and (gone := removed[block_ids]).any():
            block, block_ids = block[~gone], block_ids[~gone]
        if len(block):
            yield widened(block), block_ids


def nearest_exactly(
    queries: Floats, blocks: Iterable[Block], k: int, limit: float = np.inf
) -> tuple[Floats, NDArray[np.int64]]:
    """Squared distances and ids, as `Searcher.search` gives them."""
    empty = int(np.float32(limit).view(np.uint32)) << 32 | _NOBODY  # an entry, as in scan.pxd
    slots = np.full((len(queries), k), empty, np.int64)
    room = np.empty(_TILE * _TILE, np.float32)
    bounds, narrow = Bounds(queries), None
    width = min(queries.shape[1] // 8, len(queries) // 4, _WIDEST)
    for done, (block, ids) in enumerate(blocks):
        if narrow is None and width >= _NARROWEST and done * len(queries) >= _WORTH_AXES:
            narrow = NarrowBounds(queries, width)
        chosen = narrow if narrow and _is_cheaper(narrow, block, _scores(slots[:, 0])) else bounds
        right = chosen.right(block).T
        for start in range(0, len(queries), _TILE):
            tile = slice(start, start + _TILE)
            lower = room[: len(slots[tile]) * len(block)].reshape(-1, len(block))
            np.matmul(chosen.left[tile], right, out=lower)
            sieve(queries[tile], block, ids, lower, slots[tile])
    slots.sort(axis=1)
    numbers = slots & _NOBODY
    return _scores(slots), np.where(numbers == _NOBODY, -1, numbers)


def _scores(entries: NDArray[np.int64]) -> Floats:
    return (entries >> 32).astype(np.int32).view(np.float32)


def _is_cheaper(narrow: NarrowBounds, block: Floats, worst: Floats) -> bool:
    """Whether the narrow product saves more than measuring the rows that it lets through costs."""
    some = slice(None, None, len(worst) // 32)
    passing = np.mean(narrow.left[some] @ narrow.right(block[::32]).T <= worst[some, None])
    width = narrow.left.shape[1]
    return bool(width / block.shape[1] + width / len(worst) + _MEASURING_COST * passing < 1)
