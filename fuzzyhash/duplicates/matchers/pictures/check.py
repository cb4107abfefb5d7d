"""Decode a part's pictures again, and compare each with its nearest candidates."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import fromarray

from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Part
from fuzzyhash.duplicates.matchers.pictures.pixels import TURNS, View, grid_of, likeness, turned
from fuzzyhash.features.pictures import DETAILED_SIDE, PictureError, read_picture

# A thousand screenshots of one program are all candidates of each other. A copy is nearer to its
# original than they are, so giving up after a few keeps the work linear.
MOST_REFUSED = 4
_GRID_SIDE = 32


class Judge:
    def __init__(self, part: Part, documents: Subset, threshold: float, memory: int) -> None:
        self._components, self._documents = part.components, documents
        self._threshold, self._memory = threshold, memory
        self._component = -1
        self._views: dict[int, View] = {}  # the one that was used last comes last
        self._grids = np.zeros((len(documents), _GRID_SIDE**2), np.float32)
        self._was_read = np.zeros(len(documents), bool)

    def __call__(self, row: int, near: NDArray[np.uint32]) -> Iterator[tuple[int, float, int]]:
        if self._components[row] != self._component:
            self._component, self._views = self._components[row], {}
        if (ours := self._view(row)) is None:
            return
        near = near[near[:, 1] == 0] if ours.is_drawing else near
        matched, refused = set(), 0
        for other, turn, distance in self._nearest_first(row, near).tolist():
            if other in matched or (theirs := self._view(other)) is None:
                continue
            if (score := likeness(ours, theirs, turn)) is not None and score >= self._threshold:
                matched.add(other)
                yield other, score, distance
            elif (refused := refused + 1) == MOST_REFUSED:
                return

    def _nearest_first(self, row: int, near: NDArray[Any]) -> NDArray[Any]:
        others, turns, _ = near.T
        for other in np.unique(others[~self._was_read[others]]).tolist():
            self._view(other)
        upright = fromarray(self._grids[row].reshape(_GRID_SIDE, -1))
        ours = np.array([turned(upright, turn) for turn in range(len(TURNS))])
        apart = self._grids[others] - ours.reshape(len(TURNS), -1)[turns]
        return near[np.lexsort((others, turns, np.einsum("ij,ij->i", apart, apart)))]

    def _view(self, row: int) -> View | None:
        """None if the file has changed, which its corpus reports."""
        if (view := self._views.pop(row, None)) is None:
            self._was_read[row] = True
            try:
                view = View.of(
                    read_picture(self._documents.contents([row])[0] or b"", DETAILED_SIDE)
                )
            except (PictureError, OSError):
                return None
            grid = np.asarray(grid_of(view.coarse, _GRID_SIDE)).ravel()
            self._grids[row] = (grid - grid.mean()) / (grid.std() or 1)
            held = sum(each.memory for each in self._views.values())
            while self._views and held + view.memory > self._memory:
                held -= self._views.pop(next(iter(self._views))).memory
        self._views[row] = view
        return view
