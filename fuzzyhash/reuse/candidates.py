"""From entries that share a key to candidates: rows of our place, their place, and a `Kind`.

A seed in a few places gives every pair of them. One in more places would give too many, and no
choice among its pairs is safe, since each may go on differently. So it is *common*, and the whole
windows around it are sorted in their turn. Those of one key are equal, and it is then enough to
pair each with the first and the last: a footer costs two candidates for each document and window.
"""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import sort_entries
from fuzzyhash.duplicates.execution.checkpoints import Arrays, Checkpoints
from fuzzyhash.edges import ranges
from fuzzyhash.reuse.alignment import with_second_hit
from fuzzyhash.reuse.shuffle import Rows, divided, gathered, stable_order

FEW = 6


class Kind(IntEnum):
    SEED = 0
    WINDOW = 1
    PHRASE = 2


class Layout(NamedTuple):
    """What a task needs to know of the run."""

    references: int
    loose: bool
    group_starts: NDArray[np.uint64]  # the first place of each run of documents checked together

    def side(self, places: Rows) -> NDArray[np.uint64]:
        """A passage needs two sides: two documents, or a reference and a document that is none."""
        positions: Any = places >> 32
        return np.asarray(positions >= self.references if self.references else positions, np.uint64)

    def divided(self, name: str, rows: Rows) -> Arrays:
        """By the place in the first column."""
        groups = np.searchsorted(self.group_starts, rows[:, 0], "right") - 1
        return divided(name, rows, groups, len(self.group_starts))


class Buckets:
    """Those with several sides. Each holds ascending places, and so ascending sides."""

    def __init__(self, entries: Rows, layout: Layout) -> None:
        numbers = np.arange(len(entries), dtype=np.uint32)
        _, offsets, numbers = sort_entries(entries[:, 0].copy(), numbers, 2)
        self.places = entries[:, 1].take(numbers)
        self.sides = layout.side(self.places)
        starts, stops = offsets[:-1], offsets[1:]
        shared = self.sides[starts] != self.sides[stops - 1]
        self.starts, self.stops = starts[shared], stops[shared]
        self.are_small = self.stops - self.starts <= FEW

    def common(self) -> Rows:
        _, members = ranges(self.starts[~self.are_small], self.stops[~self.are_small])
        return self.places[members, None]

    def all_pairs(self, kind: Kind) -> Rows:
        """Of the small buckets."""
        starts = self.starts[self.are_small]
        buckets, members = ranges(starts + 1, self.stops[self.are_small])
        later, earlier = ranges(starts[buckets], members)
        return self._candidates(members[later], earlier, kind)

    def with_first_and_last(self) -> Rows:
        buckets, members = ranges(self.starts, self.stops)
        ends = self.starts, self.stops - 1
        return np.concatenate(
            [self._candidates(members, end[buckets], Kind.WINDOW) for end in ends]
        )

    def _candidates(self, ours: NDArray[np.int64], theirs: NDArray[np.int64], kind: Kind) -> Rows:
        apart = self.sides[ours] != self.sides[theirs]
        rows = np.empty((np.count_nonzero(apart), 3), np.uint64)
        rows[:, 0], rows[:, 1] = self.places[ours[apart]], self.places[theirs[apart]]
        rows[:, 2] = kind
        return rows


def pair_seeds(checkpoints: Checkpoints, results: list[str], share: int, layout: Layout) -> Arrays:
    def buckets(kind: str) -> Buckets:
        return Buckets(gathered(checkpoints, results, kind, share), layout)

    seeds = buckets("seeds")
    candidates, common = [seeds.all_pairs(Kind.SEED)], seeds.common()
    arrays = {**layout.divided("common", common), "common_count": np.array([len(common)])}
    if layout.references:
        candidates.append(buckets("wholes").with_first_and_last())
    if layout.loose:
        arrays |= layout.divided("hits", buckets("phrases").all_pairs(Kind.PHRASE))
    return {**arrays, **_handed_on(np.concatenate(candidates), layout)}


def pair_windows(
    checkpoints: Checkpoints, results: list[str], share: int, layout: Layout
) -> Arrays:
    windows = Buckets(gathered(checkpoints, results, "windows", share), layout)
    return _handed_on(windows.with_first_and_last(), layout)


def sift_hits(checkpoints: Checkpoints, results: list[str], group: int, layout: Layout) -> Arrays:
    """Most phrases are shared by chance. Those are dropped before any document is read for them."""
    hits = gathered(checkpoints, results, "hits", group)
    hits = hits.take(stable_order(hits[:, 0]), axis=0)
    hits = hits.take(stable_order(hits[:, 1] >> 32), axis=0)
    return _handed_on(hits[with_second_hit(*hits.view(np.int64).T[:2])], layout)


def _handed_on(candidates: Rows, layout: Layout) -> Arrays:
    return {**layout.divided("candidates", candidates), "count": np.array([len(candidates)])}
