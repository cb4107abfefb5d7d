"""What every format of data set provides, and the simplest one: a record on each line."""

import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np

from fuzzyhash.errors import InputError
from fuzzyhash.sources.compression import CHUNK
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.store import MAX_RECORD, Offsets, Store

SAMPLE_RECORDS = 1000  # spread over a file, these tell which fields it has
NOT_TEXT = "holds bytes that are not text in the encoding of the rest of the file"
_LONGEST_BLANK = 256  # a longer line of spaces is a record, and is later skipped as blank
_ENDS_WITH_CR = re.compile(rb"[^\r\n]*+\r++(?!\n)").match


class Malformed(NamedTuple):
    reason: str


class Spans(NamedTuple):
    """Where records lie in a store, and the line (from 1) that each starts on."""

    starts: Offsets
    ends: Offsets
    lines: Offsets | range


class Dataset:
    """The records of one file. Whatever lies between two of them is written out with them."""

    format = "lines"  # files of one format can be written to one output
    header: object = None  # and only if they agree in this

    def __init__(self, store: Store, spans: Spans, selection: Selection) -> None:
        self.path = store.path
        self.store = store
        self.spans = spans
        self.indexes: Offsets | range = range(len(self))
        self.selection = selection
        longest = spans.ends - spans.starts > MAX_RECORD
        if longest.any():
            raise too_long(self.location(int(longest.argmax())))

    def __len__(self) -> int:
        return len(self.spans.starts)

    def only(self, rows: Offsets) -> "Dataset":
        """Just these records, which keep their locations."""

        def taken(column: Offsets | range) -> Offsets:
            return rows + column.start if isinstance(column, range) else column[rows]

        part = copy(self)
        part.spans, part.indexes = Spans(*map(taken, self.spans)), taken(self.indexes)
        return part

    def location(self, row: int) -> str:
        return f"{self.path}:{self.spans.lines[row]}"

    def raw(self, rows: Offsets) -> list[bytes]:
        return self.store.slices(self.spans.starts[rows], self.spans.ends[rows])

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        return list(map(_line_text, self.raw(rows)))

    def id_values(self, rows: Offsets) -> list[object]:
        """What each record has in the id field, or None."""
        return [None] * len(rows)

    def sample(self) -> Iterator[bytes]:
        step = max(1, len(self) // SAMPLE_RECORDS)
        return (self.raw(np.array([row]))[0] for row in range(0, len(self), step))


def too_long(location: str) -> InputError:
    return InputError(f"{location}: a record is over {MAX_RECORD >> 20} MiB, which is the limit")


def _line_text(line: bytes) -> str | Malformed:
    try:
        return line.rstrip(b"\r\n").decode()
    except UnicodeDecodeError:
        return Malformed(NOT_TEXT)


def line_bounds(store: Store) -> Offsets:
    """Where each line starts, and then where the last one ends."""
    last = store.read(max(0, store.size - 1), store.size)
    # Old Mac files end lines with CR, and may still hold an LF inside a spreadsheet's cell.
    newline = ord("\r" if last != b"\n" and _ENDS_WITH_CR(store.read(0, CHUNK)) else "\n")
    bounds = [np.zeros(1, np.int64)]
    for number, chunk in enumerate(store.chunks()):
        found = np.flatnonzero(np.frombuffer(chunk, np.uint8) == newline)
        bounds.append(found + (number * CHUNK + 1))
    if last and last[0] != newline:
        bounds.append(np.array([store.size]))
    return np.concatenate(bounds)


def line_spans(store: Store) -> Spans:
    """Every line that is not blank."""
    bounds = line_bounds(store)
    starts, ends = bounds[:-1], bounds[1:]
    filled = np.ones(len(starts), np.bool_)
    short = np.flatnonzero(ends - starts <= _LONGEST_BLANK)
    for rows in np.split(short, np.flatnonzero(np.diff(starts[short] // CHUNK)) + 1):
        if len(rows):
            origin = int(starts[rows[0]])
            block = np.frombuffer(store.read(origin, int(ends[rows[-1]])), np.uint8)
            suspects = rows[block[starts[rows] - origin] <= ord(" ")]
            lines = store.slices(starts[suspects], ends[suspects])
            filled[suspects] = [bool(line.strip(b" \t\r\n\x1a")) for line in lines]
    if filled.all():  # as is usual, and then one array holds it all
        return Spans(starts, ends, range(1, len(bounds)))
    return Spans(starts[filled], ends[filled], np.flatnonzero(filled) + 1)
