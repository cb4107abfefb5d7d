"""The documents of one task."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.sources.corpus import Batch, Corpus, ids_at

_READ_AT_ONCE = 4 << 20
OPENING = 48  # characters


class Subset:
    """Some positions of a corpus. Sent to another process, it takes only what leads to those."""

    def __init__(self, corpus: Corpus, positions: range | NDArray[Any], origin: int = 0) -> None:
        self._corpus, self._positions = corpus, positions
        # Where a range starts in the whole corpus, wherever it has been sent.
        self.origin = origin + (positions.start if isinstance(positions, range) else 0)

    def __len__(self) -> int:
        return len(self._positions)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._positions, range):
            return Subset, (self._corpus.portable(self._positions), range(len(self)), self.origin)
        ascending, places = np.unique(self._positions, return_inverse=True)
        return Subset, (self._corpus.portable(ascending.tolist()), places)

    def _listed(self, rows: slice = slice(None)) -> Sequence[int]:
        positions = self._positions[rows]
        return positions if isinstance(positions, range) else positions.tolist()

    def size(self, row: int) -> int:
        return int(self._corpus.sizes[self._positions[row]])

    def sizes(self) -> NDArray[np.int64]:
        at = self._positions
        return self._corpus.sizes[slice(at.start, at.stop) if isinstance(at, range) else at]

    def ids(self) -> list[object]:
        return ids_at(self._corpus.ids, self._listed())

    def openings(self) -> list[str]:
        return list(map(_opening, self.one_by_one()))

    def lengths(self) -> list[int]:
        return list(map(len, self.one_by_one()))

    def read(self, rows: slice = slice(None)) -> Batch:
        """For consecutive positions. The batch's notes and enclosures are keyed by its own rows."""
        positions = self._listed(rows)
        batch = self._corpus.read(positions)
        return batch._replace(
            notes={at - positions[0]: note for at, note in batch.notes.items()},
            enclosures=[(at - positions[0], each) for at, each in batch.enclosures],
        )

    def contents(self, rows: list[int] | slice = slice(None)) -> list[Any]:
        if isinstance(rows, slice):
            return self._corpus.contents(self._listed(rows))
        if isinstance(self._positions, range):
            return self._corpus.contents([self._positions[row] for row in rows])
        return self._corpus.contents(np.take(self._positions, rows).tolist())

    def one_by_one(self) -> Iterator[Any]:
        return chain.from_iterable(self.in_batches())

    def in_batches(self) -> Iterator[list[Any]]:
        """The contents, of which only a few megabytes are held at a time."""
        ends = np.cumsum(self.sizes()) // _READ_AT_ONCE
        for rows in np.split(np.arange(len(self)), np.flatnonzero(np.diff(ends)) + 1):
            yield self.contents(rows.tolist())


def _opening(text: str) -> str:
    start = " ".join(text.lstrip()[: 2 * OPENING].split())
    is_whole = len(start) <= OPENING and len(text) <= 2 * OPENING
    return start if is_whole else start[:OPENING] + "..."
