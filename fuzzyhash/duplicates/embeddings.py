"""Near-duplicates among the rows of an array, by cosine similarity. Ids are row numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.edges import Edges
from fuzzyhash.errors import share
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.vectors import VectorIndex, build
from fuzzyhash.vectors.space import as_numbers

DEFAULT_THRESHOLD = 0.95
EXACT_ROWS = 100_000  # past this many, comparing every pair takes too long to be the default
LARGE_RECALL = 0.99
_DECIMALS = 6  # what float32 can vouch for; it lets a scaled copy meet a threshold of 1
_MOST_QUERIES = 1024


def group_embeddings(
    vectors: ArrayLike,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    kind: str | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Edges:
    """An edge from each duplicate to its keeper, in row order.

    A row is kept unless it meets the threshold against an earlier keeper, and a duplicate goes to
    the closest of those. `kind` is a kind of index: by default an exact one up to EXACT_ROWS.
    """
    radius = _radius(threshold)
    rows = as_numbers(vectors)
    index = _index(rows, kind)
    keepers = np.full(len(rows), -1)
    similarities = np.zeros(len(rows))
    for row, distances, others in _keepers_neighbours(
        index, rows, keepers, radius, threads, progress
    ):
        closeness = _similarity(distances)
        closer = (others > row) & (closeness > similarities[others])
        keepers[others[closer]], similarities[others[closer]] = row, closeness[closer]
    duplicates = np.flatnonzero(keepers >= 0)
    return Edges.certain(
        duplicates, keepers[duplicates], np.maximum(similarities[duplicates], threshold)
    )


def pair_embeddings(
    vectors: ArrayLike,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    kind: str | None = None,
    threads: int | None = None,
) -> Edges:
    """An edge from the later row to the earlier for every two that meet the threshold."""
    radius = _radius(threshold)
    pairs = _index(as_numbers(vectors), kind).pairs(radius, threads=threads)
    return Edges.certain(pairs.b, pairs.a, np.maximum(_similarity(pairs.distances), threshold))


def _radius(threshold: float) -> float:
    return 1 - share("threshold", threshold) + 0.4 * 0.1**_DECIMALS


def _similarity(distances: NDArray[np.float32]) -> NDArray[np.float64]:
    return (1 - distances.astype(np.float64)).round(_DECIMALS)


def _index(rows: NDArray[Any], kind: str | None) -> VectorIndex:
    exact = kind is None and rows.ndim == 2 and len(rows) <= EXACT_ROWS
    return build(rows, kind=kind or "auto", metric="cosine", recall=1 if exact else LARGE_RECALL)


def _keepers_neighbours(
    index: VectorIndex,
    rows: NDArray[Any],
    keepers: NDArray[Any],
    radius: float,
    threads: int | None,
    progress: Progress,
) -> Iterator[tuple[int, NDArray[np.float32], NDArray[np.int64]]]:
    """Search round each row that `keepers`, which the caller fills in, leaves unclaimed.

    Batches grow only while they find little, so that n copies of one row cost one search and not n.
    """
    start, size = 0, 1
    while start < len(rows):
        batch = start + np.flatnonzero(keepers[start : start + size] < 0)
        found = index.query_radius(rows[batch], radius, threads=threads)
        for row, (distances, others) in zip(batch.tolist(), found, strict=True):
            if keepers[row] < 0:
                yield row, distances, others
        start += size
        crowded = sum(len(others) for _, others in found) > 64 * _MOST_QUERIES
        size = max(size // 2, 1) if crowded else min(2 * size, _MOST_QUERIES)
        progress("comparing", min(start, len(rows)), len(rows))
