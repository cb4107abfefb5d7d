"""Where the records of a data set lie."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Offsets = NDArray[np.int64]
Rows = Offsets | range


def taken(column: Rows, rows: Rows) -> Any:
    if isinstance(rows, range):
        return column[rows.start : rows.stop : rows.step]
    return rows + column.start if isinstance(column, range) else column[rows]


class Spans(NamedTuple):
    """Offsets in a region, and the line (from 1) that each record starts on."""

    starts: Offsets
    ends: Offsets
    lines: Rows

    def sizes(self) -> Offsets:
        return self.ends - self.starts

    def take(self, rows: Rows) -> "Spans":
        return Spans(*(taken(column, rows) for column in self))

    def saved(self, path: str) -> "SavedSpans":
        np.save(path, np.stack([self.starts, self.ends, np.asarray(self.lines, np.int64)]))
        lines = self.lines if isinstance(self.lines, range) else None
        return SavedSpans(path, range(len(self.starts)), lines)


class SavedSpans:
    """Spans in a file that a cluster's workers share. Only its name travels between them."""

    def __init__(self, path: str, rows: Rows, plain_lines: range | None) -> None:
        self._path, self._rows, self._plain_lines = path, rows, plain_lines

    def __reduce__(self) -> tuple[Any, ...]:
        return SavedSpans, (self._path, self._rows, self._plain_lines)

    def _read(self, column: int) -> Offsets:
        return np.array(taken(np.load(self._path, mmap_mode="r")[column], self._rows))

    @cached_property
    def starts(self) -> Offsets:
        return self._read(0)

    @cached_property
    def ends(self) -> Offsets:
        return self._read(1)

    @cached_property
    def lines(self) -> Rows:
        return self._read(2) if self._plain_lines is None else taken(self._plain_lines, self._rows)

    def sizes(self) -> Offsets:
        return self._read(1) - self._read(0)

    def take(self, rows: Rows) -> "SavedSpans":
        return SavedSpans(self._path, taken(self._rows, rows), self._plain_lines)
