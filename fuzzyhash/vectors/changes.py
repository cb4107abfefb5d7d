"""Vectors added to an index and ids removed from it since its buckets were laid out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, InputTypeError
from fuzzyhash.vectors.space import Floats

MAX_IDS = 2**32 - 2


class Changes(NamedTuple):
    """Never altered in place, so a search that is under way keeps a whole view."""

    added: Floats
    added_ids: NDArray[np.uint32]
    removed: NDArray[np.bool_]  # by id, for every id ever given out

    @classmethod
    def none(cls, dimension: int, removed: NDArray[np.bool_]) -> "Changes":
        return cls(np.empty((0, dimension), np.float32), np.empty(0, np.uint32), removed)

    def fit(self, dimension: int, ids: NDArray[np.uint32]) -> bool:
        """Whether these can go with laid-out rows that have `ids`."""
        return (
            [each.dtype for each in self] == [np.float32, np.uint32, np.bool_]
            and self.added_ids.ndim == self.removed.ndim == 1
            and self.added.shape == (len(self.added_ids), dimension)
            and max(ids.max(), self.added_ids.max(initial=0)) < len(self.removed)
        )

    def adding(self, rows: Floats) -> "Changes":
        first = len(self.removed)
        return Changes(
            np.concatenate([self.added, rows]),
            np.concatenate([self.added_ids, new_ids(first, len(rows))]),
            np.concatenate([self.removed, np.zeros(len(rows), bool)]),
        )

    def removing(self, ids: ArrayLike) -> "Changes":
        numbers = np.ravel(ids)
        if not len(numbers):
            return self
        if numbers.dtype.kind not in "iu":
            raise InputTypeError(f"ids must be whole numbers, not {numbers.dtype}")
        absent = (numbers < 0) | (numbers >= len(self.removed))
        absent[~absent] = self.removed[numbers[~absent]]
        if absent.any():
            raise InputError(f"the index holds no vector with the id {numbers[absent][0]}")
        removed = self.removed.copy()
        removed[numbers] = True
        return self._replace(removed=removed)


def new_ids(first: int, count: int) -> NDArray[np.uint32]:
    if first + count > MAX_IDS:
        raise InputError(f"an index gives out at most {MAX_IDS:,} ids")
    return np.arange(first, first + count, dtype=np.uint32)
