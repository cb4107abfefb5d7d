"""Decode a part's pictures again, and compare each with its nearest candidates."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Part
from fuzzyhash.duplicates.matchers.pictures.pixels import View, grid_of, likeness, turned
from fuzzyhash.features.pictures import DETAILED_SIDE, PictureError, read_picture

# A thousand screenshots of one program are all candidates of each other. A copy is nearer to its
# original than they are, so giving up after a few keeps the work linear.
MOST_REFUSED = 6
_GRID_SIDE, _PROJECTED = 512, 1024


class Judge:
    def __init__(self, part: Part, documents: Subset, threshold: float, memory: int) -> None:
        self._components, self._documents = part.components, documents
        self._threshold, self._memory = threshold, memory
        self._component = -1
        self._views: dict[int, View] = {}  # the one that was used last comes last
        self._projections = np.zeros((len(documents), _PROJECTED), np.float32)
        self._is_projected = np.zeros(len(documents), bool)

    def __call__(self, row: int, near: NDArray[np.uint32]) -> Iterator[tuple[int, float, int]]:
        if self._components[row] != self._component:
            self._component, self._views = self._components[row], {}
        if (ours := self._view(row)) is None:
            return
        near = near[near[:, 1] == 0] if ours.is_drawing else near
        matched, refused = set(), 0
        for other, turn, distance in self._nearest_first(row, ours, near).tolist():
            if other in matched or (theirs := self._view(other)) is None:
                continue
            if (score := likeness(ours, theirs, turn)) is not None and score >= self._threshold:
                matched.add(other)
                yield other, score, distance
            elif (refused := refused + 1) == MOST_REFUSED:
                return

    def _nearest_first(self, row: int, ours: View, near: NDArray[Any]) -> NDArray[Any]:
        others, turns, distances = near.T
        if len(near) > MOST_REFUSED:
            for other in np.unique(others[~self._is_projected[others]]).tolist():
                self._is_projected[other] = True
                if view := self._view(other):
                    self._projections[other] = _projected(view, [0])
            distinct, places = np.unique(turns, return_inverse=True)
            own = _projected(ours, distinct.tolist())
            if distinct[0] == 0:
                self._projections[row], self._is_projected[row] = own[0], True
            distances = _ranks(own[places], self._projections[others])
        return near[np.lexsort((others, turns, distances))]

    def _view(self, row: int) -> View | None:
        """None if the file has changed, which its corpus reports."""
        if (view := self._views.pop(row, None)) is None:
            try:
                stored = self._documents.contents([row])[0] or b""
                view = View.of(read_picture(stored, DETAILED_SIDE))
            except (PictureError, OSError):
                return None
            held = sum(each.memory for each in self._views.values())
            while self._views and held + view.memory > self._memory:
                held -= self._views.pop(next(iter(self._views))).memory
        self._views[row] = view
        return view


def _ranks(ours: NDArray[Any], theirs: NDArray[Any]) -> NDArray[Any]:
    """The better of two. Distance is fooled by noise in a candidate, which the product of what
    sets each apart from the crowd is not; that is fooled by noise that they share."""
    crowd = theirs.mean(axis=0)
    measures = np.square(ours - theirs), (crowd - ours) * (theirs - crowd)
    orders = (each.sum(axis=1).argsort(kind="stable") for each in measures)
    return np.asarray(np.minimum(*map(np.argsort, orders)))


def _projected(view: View, turns: list[int]) -> NDArray[np.float32]:
    """A count sketch for each turn. It keeps distances, and unlike a thumbnail it sees a digit."""
    grid = grid_of(view.fine, _GRID_SIDE)
    pixels = np.array([turned(grid, turn) for turn in turns])
    pixels = (pixels - pixels.mean()) / (pixels.std() or 1)
    return np.asarray((pixels.reshape(len(turns), -1, _PROJECTED) * _signs()).sum(axis=1))


@cache
def _signs() -> NDArray[np.int8]:
    shape = _GRID_SIDE**2 // _PROJECTED, _PROJECTED
    return np.random.RandomState(1).choice(np.array([-1, 1], np.int8), shape)
