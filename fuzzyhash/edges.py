"""What a search for pairs finds, as columns: there may be many millions."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Edges(NamedTuple):
    document: NDArray[np.uint32]
    match: NDArray[np.uint32]  # earlier in keep order; with groups, the keeper
    similarity: NDArray[np.float64]
    estimated: NDArray[np.bool_]
    distance: NDArray[np.float64]  # between digests; 0 where shingle sets were compared

    @classmethod
    def certain(
        cls, document: NDArray[Any], match: NDArray[Any], similarity: Any = 1.0, distance: Any = 0
    ) -> "Edges":
        return cls(
            document.astype(np.uint32),
            match.astype(np.uint32),
            np.full(len(document), similarity, np.float64),
            np.zeros(len(document), bool),
            np.full(len(document), distance, np.float64),
        )

    @classmethod
    def joined(cls, several: Iterable["Edges"]) -> "Edges":
        """If only one has any edges, its columns are not copied."""
        some = [each for each in several if len(each.match)]
        if len(some) == 1:
            return some[0]
        none = cls.certain(np.empty(0), np.empty(0))
        return cls(*map(np.concatenate, zip(none, *some, strict=True)))

    def between(self, positions: NDArray[np.uint32]) -> "Edges":
        """With each end replaced by the position in that row."""
        return self._replace(document=positions[self.document], match=positions[self.match])

    def take(self, index: NDArray[Any] | slice) -> "Edges":
        return Edges._make(column[index] for column in self)


def ranges(starts: NDArray[Any], stops: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Every (i, j) with starts[i] ≤ j < stops[i]."""
    lengths = stops - starts
    owners = np.repeat(np.arange(len(lengths)), lengths)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(lengths))[owners]
