"""Find the rows within a tight radius of each other: by cells, then by codes, then by the truth.

Only the codes are held. The rows of a candidate pair are read again when it is checked.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.parallel import map_threads
from fuzzyhash.vectors.cells import Codes, Rows
from fuzzyhash.vectors.products import close_pairs
from fuzzyhash.vectors.scan import cosines
from fuzzyhash.vectors.space import as_numbers, unit_rows

Pairs = NDArray[np.uint64]  # each is `row << 32 | other`
Mask = NDArray[np.bool_]
Tile = tuple[Rows, Rows]
Found = tuple[int, Rows, Rows, NDArray[np.float64]]  # see `Search.matches`

# Six decimals are what float32 can vouch for, and let a scaled copy meet a threshold of 1.
DECIMALS = 6
MOST_CANDIDATES = 1 << 20
_CANDIDATE_MEMORY, _CANDIDATES_PER_ROW = 32, 16
_CROWD = 16  # candidates of one row in one tile
_TILE = 1024  # rows and others in one product
_TASK = 1 << 24  # pairs of codes
_READ_AT_ONCE = 1 << 19  # numbers


def radius_at(threshold: float) -> float:
    """The distance between two unit vectors whose similarity rounds to the threshold."""
    return sqrt(2 * (1 - threshold + 10**-DECIMALS))


def code_limit(threshold: float, step: float, width: int) -> int:
    """A squared distance. Rounding carries under one in 10¹¹ of the pairs at the radius past it."""
    return int(min((radius_at(threshold) / step + 3) ** 2 + width / 3, 1 << 28))


def ends(pairs: Pairs) -> tuple[Rows, Rows]:
    return (pairs >> 32).astype(np.uint32), pairs.astype(np.uint32)


def tiles_of(rows: Rows, others: Rows, later: bool) -> Iterator[Tile]:
    for start in range(0, len(others), _TILE):
        some = others[start : start + _TILE]
        stop = rows.searchsorted(some[-1]) if later else len(rows)
        yield from (
            (rows[first : min(first + _TILE, stop)], some) for first in range(0, stop, _TILE)
        )


def _tasks(tiles: Iterator[Tile]) -> Iterator[list[Tile]]:
    task, work = [], 0
    for rows, others in tiles:
        task.append((rows, others))
        work += len(rows) * len(others)
        if work >= _TASK:
            yield task
            task, work = [], 0
    yield task


@dataclass(frozen=True)
class Search:
    codes: Codes
    limit: int  # of the squared distance between the codes of a match
    documents: Subset
    threshold: float
    threads: int

    def candidates(
        self,
        tiles: Iterator[Tile],
        labels: Rows,
        later: bool,
        most: float,
        crowded: Mask | None = None,
    ) -> Pairs | None:
        """Ascending and distinct, or None if there are over `most`.

        If `crowded` is given, a row that finds many is marked in it, and may lack any of its pairs.
        """

        def pairs_in(rows: Rows, others: Rows) -> Pairs:
            if crowded is None:
                return close_pairs(self.codes, rows, others, labels, self.limit, later)
            pairs = close_pairs(self.codes, rows[~crowded[rows]], others, labels, self.limit, later)
            if len(pairs) <= _CROWD:
                return pairs
            seekers = pairs >> 32
            crowded[seekers[_CROWD:][seekers[_CROWD:] == seekers[:-_CROWD]]] = True
            return pairs.compress(~crowded[seekers])

        def compare(task: list[Tile]) -> list[Pairs]:
            found, count = [], 0
            for tile in task:
                found.append(pairs_in(*tile))
                if (count := count + len(found[-1])) > most:
                    break
            return found

        found, count = [np.empty(0, np.uint64)], 0
        for some in map_threads(compare, _tasks(tiles), self.threads):
            found += some
            if (count := count + sum(map(len, some))) > most:
                return None
        pairs = np.concatenate(found)
        pairs.sort()
        return pairs[np.append(True, pairs[1:] != pairs[:-1])] if count else pairs

    def checked(self, rows: Rows, others: Rows) -> tuple[Rows, Rows, NDArray[np.float64]]:
        """Those of the pairs that meet the threshold, with their similarities."""
        needed, places = np.unique(np.stack([rows, others]), return_inverse=True)
        units = unit_rows(as_numbers(self.documents.contents(needed.tolist())))
        similarities = cosines(units, *places)
        met = similarities >= self.threshold - 0.4 * 10**-DECIMALS
        return rows[met], others[met], np.maximum(similarities[met].round(DECIMALS), self.threshold)

    def steps(self, pairs: Pairs) -> Iterator[tuple[Rows, Rows]]:
        """So many pairs at a time that their rows take little memory."""
        step = max(8 * _READ_AT_ONCE // max(self.documents.size(0), 1024), 1)
        return (ends(pairs[start : start + step]) for start in range(0, len(pairs), step))

    def matches(
        self,
        cells: SortedStore,
        first: int,
        memory: int,
        claimed: NDArray[Any],
        labels: Callable[[], Rows],
    ) -> Iterator[Found]:
        """Each row's matches among the later rows from `first` on, by ascending row.

        With each batch comes the number of rows whose matches are now complete. One pass serves
        the rows that find little. The crowded ones seek in batches that shrink while they find
        much, unless they have meanwhile been `claimed`, so n near-copies cost about n checks.
        Rows with equal `labels` need no check.
        """
        total = len(self.codes)
        most = max(min(_CANDIDATES_PER_ROW * total, memory // _CANDIDATE_MEMORY), MOST_CANDIDATES)
        crowded = np.zeros(total, bool)
        few = self.candidates(_tiles_in(cells, ~crowded, first), labels(), True, most, crowded)
        if few is None:
            few, crowded = np.empty(0, np.uint64), np.ones(total, bool)
        few = few[~crowded[few >> 32]]
        start, size = 0, total
        while start < total:
            stop, seeking = min(start + size, total), np.zeros(total, bool)
            seeking[start:stop] = crowded[start:stop] & (claimed[start:stop] == 0)
            tiles = _tiles_in(cells, seeking, first)
            many = self.candidates(tiles, labels(), True, most if size > 1 else np.inf)
            if many is None:
                size = max(size // 8, 1)
                continue
            known = few[slice(*few.searchsorted(np.array([start, stop], np.uint64) << 32))]
            pairs = np.sort(np.concatenate([known, many]), kind="stable")
            for rows, others in self.steps(pairs):
                if (wanted := claimed[rows] == 0).any():
                    yield int(rows[-1]), *self.checked(rows[wanted], others[wanted])
            start = stop
            size = size * min(most // (2 * len(many) + 1), 8) or max(size // 2, 1)
            yield start, *ends(pairs[:0]), np.empty(0)


def _tiles_in(cells: SortedStore, seeking: Mask, first: int) -> Iterator[Tile]:
    sought = seeking[cells.ids]
    bounds = np.array(list(pairwise(cells.offsets)))
    for start, stop in bounds[np.logical_or.reduceat(sought, bounds[:, 0])].tolist():
        members = cells.ids[start:stop]
        rows = members[sought[start:stop]]
        yield from tiles_of(
            rows, members[members.searchsorted(max(rows[0], np.uint32(first))) :], True
        )
