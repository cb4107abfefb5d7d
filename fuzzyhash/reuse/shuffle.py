"""Rows that one stage's tasks leave for the next, divided into shares that each fit in memory.

A *place* is position << 32 | token, where a position is a document's number in the corpus.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import sort_entries
from fuzzyhash.duplicates.execution.checkpoints import Arrays, Checkpoints

Rows = NDArray[np.uint64]


def stable_order(keys: NDArray[Any]) -> NDArray[np.uint32]:
    return sort_entries(keys.astype(np.uint64), np.arange(len(keys), dtype=np.uint32), 1)[2]


def divided(name: str, rows: Rows, owners: NDArray[Any], shares: int) -> Arrays:
    if shares == 1:
        return {f"{name}-0": rows}
    ends = np.cumsum(np.bincount(owners.astype(np.intp), minlength=shares))
    pieces = np.split(rows.take(stable_order(owners), axis=0), ends[:-1])
    return {f"{name}-{share}": piece for share, piece in enumerate(pieces)}


def divided_by_key(name: str, entries: Rows, shares: int) -> Arrays:
    # These bits, since winnowing prefers keys in which the next ones are low.
    return divided(name, entries, (entries[:, 0] >> 48) * shares >> 16, shares)


def gathered(checkpoints: Checkpoints, results: list[str], name: str, share: int) -> Rows:
    """In the order of `results`."""
    return np.concatenate([checkpoints.get(result, f"{name}-{share}") for result in results])


def documents_at(places: Rows) -> tuple[NDArray[np.int64], Rows]:
    """The distinct positions of places that come document by document, and the places with the
    number among those for a position."""
    positions = places >> 32
    starts = np.ones(len(places), bool)
    starts[1:] = positions[1:] != positions[:-1]
    numbers: Any = np.cumsum(starts, dtype=np.uint64) - 1
    return positions[starts].astype(np.int64), numbers << 32 | places & 0xFFFFFFFF


def places_in(places: Rows, rows: slice) -> slice:
    """Which of those renumbered places lie in these documents."""
    return slice(*np.searchsorted(places, np.array([rows.start, rows.stop], np.uint64) << 32))
