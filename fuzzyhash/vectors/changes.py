"""Vectors added to an index and ids removed from it since its buckets were laid out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, InputTypeError
from fuzzyhash.vectors.space import Floats

MAX_IDS = 2**32 - 2


class Changes:
    """Each change costs time for its own vectors only, however large the index is."""

    ARRAYS = ("added", "added_ids", "removed")

    def __init__(
        self, added: Floats, added_ids: NDArray[np.uint32], removed: NDArray[np.bool_]
    ) -> None:
        self.added, self.added_ids = added, added_ids
        self.removed = removed.copy()  # by id, for every id ever given out
        self.live = removed.size - int(np.count_nonzero(removed))
        self._room: dict[str, NDArray[Any]] = {}  # longer arrays, of which those are the starts

    @classmethod
    def none(cls, dimension: int, removed: NDArray[np.bool_]) -> "Changes":
        return cls(np.empty((0, dimension), np.float32), np.empty(0, np.uint32), removed)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.ARRAYS}

    def fit(self, dimension: int, ids: NDArray[np.uint32]) -> bool:
        """Whether these can go with laid-out rows that have `ids`."""
        return (
            [each.dtype for each in self.arrays().values()] == [np.float32, np.uint32, np.bool_]
            and self.added_ids.ndim == self.removed.ndim == 1
            and self.added.shape == (len(self.added_ids), dimension)
            and max(ids.max(), self.added_ids.max(initial=0)) < len(self.removed)
        )

    def add(self, rows: Floats) -> NDArray[np.int64]:
        ids = new_ids(len(self.removed), len(rows))
        self.added, self.added_ids, self.removed = map(
            self._extended, self.ARRAYS, (rows, ids, np.zeros(len(rows), bool))
        )
        self.live += len(rows)
        return ids.astype(np.int64)

    def _extended(self, name: str, more: NDArray[Any]) -> NDArray[Any]:
        held = getattr(self, name)
        length = len(held) + len(more)
        if name not in self._room or len(self._room[name]) < length:
            room = np.empty((length + len(held) // 2, *more.shape[1:]), more.dtype)
            room[: len(held)] = held
            self._room[name] = room
        self._room[name][len(held) : length] = more
        return self._room[name][:length]

    def remove(self, ids: ArrayLike) -> None:
        numbers = np.ravel(ids)
        if not len(numbers):
            return
        if numbers.dtype.kind not in "iu":
            raise InputTypeError(f"ids must be whole numbers, not {numbers.dtype}")
        absent = (numbers < 0) | (numbers >= len(self.removed))
        absent[~absent] = self.removed[numbers[~absent]]
        if absent.any():
            raise InputError(f"the index holds no vector with the id {numbers[absent][0]}")
        self.removed[numbers] = True
        self.live -= len(np.unique(numbers))


def new_ids(first: int, count: int) -> NDArray[np.uint32]:
    if first + count > MAX_IDS:
        raise InputError(f"an index gives out at most {MAX_IDS:,} ids")
    return np.arange(first, first + count, dtype=np.uint32)
