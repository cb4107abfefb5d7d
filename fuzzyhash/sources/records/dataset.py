"""What every format of data set provides, and the simplest one: a record on each line."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.bulk import offsets_of
from fuzzyhash.sources.compression import CHUNK
from fuzzyhash.sources.records.cuts import Span, UncuttableError, cut
from fuzzyhash.sources.records.encoded import Encoded
from fuzzyhash.sources.records.fields import Selection
from fuzzyhash.sources.records.spans import Offsets as Offsets
from fuzzyhash.sources.records.spans import Rows, SavedSpans, taken
from fuzzyhash.sources.records.spans import Spans as Spans
from fuzzyhash.sources.spool import Spool

MAX_RECORD = 256 << 20
SAMPLE_RECORDS = 1000  # spread over a file, these tell which fields it has
_READ_AT_ONCE = 256
_LONGEST_BLANK = 256  # a longer line of spaces is a record, and is later skipped as blank
_ENDS_WITH_CR = re.compile(rb"[^\r\n]*+\r++(?!\n)").match


class Malformed(NamedTuple):
    reason: str


class Dataset:
    """The records of one file. Whatever lies between two of them is written out with them."""

    format = "lines"
    dimension = 0  # of the vectors in the compared field, if it holds those and not text
    by_field: Sequence["Dataset"] = ()  # these records, read by each of `selection.lone_fields`

    def __init__(self, text: Encoded, spans: Spans, selection: Selection) -> None:
        self.path = text.region.path
        self.text = text
        self.spans: Spans | SavedSpans = spans
        self.indexes: Rows = range(len(spans.starts))
        self.selection = selection
        longest = spans.sizes() > MAX_RECORD
        if longest.any():
            raise too_long(self.location(int(longest.argmax())))

    def __len__(self) -> int:
        return len(self.indexes)

    def only(self, rows: Rows) -> "Dataset":
        """Just these records, which keep their locations."""
        part = copy(self)
        part.spans, part.indexes = self.spans.take(rows), taken(self.indexes, rows)
        part.by_field = ()
        return part

    def read_by(self, field: str, spool: Spool) -> "Dataset":
        """The same records, with another field as their text."""
        return type(self)(self.text, cast(Spans, self.spans), Selection((field,)))

    def field_names(self) -> list[str]:
        return []

    def location(self, row: int) -> str:
        return f"{self.path}:{self.spans.lines[row]}"

    def raw(self, rows: Offsets) -> list[bytes]:
        return self.text.region.slices(self.spans.starts[rows], self.spans.ends[rows])

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        lines = map(self.decoded, self.raw(rows))
        return [line.rstrip("\r\n") if isinstance(line, str) else line for line in lines]

    def vectors(self, rows: Offsets) -> list[NDArray[Any] | Malformed]:
        """In place of `texts`, if there is a `dimension`. A missing vector is empty."""
        raise NotImplementedError

    def decoded(self, record: bytes) -> str | Malformed:
        try:
            return record.decode(self.text.encoding)
        except UnicodeError:
            return Malformed(f"holds bytes that are not {self.text.encoding.upper()}")

    def layout(self) -> dict[str, object]:
        """What the files that go into one output must agree in. None agrees with anything."""
        return {"format": self.format, "line ends": line_end(self.text) if len(self) > 1 else None}

    def id_values(self, rows: Offsets) -> list[object]:
        """What each record has in the id field, or None."""
        return [None] * len(rows)

    def other_fields(self, rows: Offsets) -> Iterator[dict[str, Any]]:
        """What each of these ascending rows holds besides its compared text and its id."""
        return ({} for _ in rows)

    def raw_in_turn(self, rows: Offsets) -> Iterator[bytes]:
        for start in range(0, len(rows), _READ_AT_ONCE):
            yield from self.raw(rows[start : start + _READ_AT_ONCE])

    def with_names(self, top: bytes, names: Sequence[str]) -> bytes:
        """What precedes the first record, for when every record gains these fields."""
        return top

    def with_values(
        self, row: int, record: bytes, names: Sequence[str], values: Sequence[object]
    ) -> bytes:
        """The record with more fields at its end. A malformed one stays as it is."""
        return record

    def without(self, row: int, record: bytes, spans: Sequence[Span]) -> bytes:
        """The record with these stretches of its text cut out, and every other byte as it was."""
        encoding, line = self.text.encoding, record.decode(self.text.encoding)
        if line.encode(encoding, "replace") != record:
            cause = f"{encoding} would spell the rest of it differently (save the file as UTF-8)"
            raise UncuttableError(self.location(row), cause)
        return self._cut(row, line, spans).encode(encoding)

    def _cut(self, row: int, record: str, spans: Sequence[Span]) -> str:
        return cut(record, spans)

    def sample(self) -> Iterator[bytes]:
        step = max(1, len(self) // SAMPLE_RECORDS)
        return (self.raw(np.array([row]))[0] for row in range(0, len(self), step))


def too_long(location: str) -> InputError:
    return InputError(f"{location}: a record is over {MAX_RECORD >> 20} MiB, which is the limit")


def line_end(text: Encoded) -> str:
    """Old Mac files end lines with CR, and may still hold an LF inside a spreadsheet's cell."""
    return "\r" if _last(text) != b"\n" and _ENDS_WITH_CR(text.head()) else "\n"


def _last(text: Encoded) -> bytes:
    size = text.region.size
    return text.narrowed(text.region.read(max(0, size - text.width), size))


def line_bounds(text: Encoded) -> Offsets:
    """Where each line starts, and then where the last one ends."""
    newline, width = line_end(text), text.width

    def line_ends(origin: int, chunk: bytes) -> Offsets:
        found = np.frombuffer(offsets_of(text.narrowed(chunk), ord(newline)), np.uint32)
        return found.astype(np.int64) * width + (origin + width)

    bounds = [np.zeros(1, np.int64), *text.region.map_chunks(line_ends)]
    if _last(text) not in (b"", newline.encode()):
        bounds.append(np.array([text.region.size]))
    return np.concatenate(bounds)


def line_spans(text: Encoded) -> Spans:
    """Every line that is not blank."""
    region, bounds = text.region, line_bounds(text)
    starts, ends = bounds[:-1], bounds[1:]
    filled = np.ones(len(starts), np.bool_)
    short = np.flatnonzero(ends - starts <= _LONGEST_BLANK)
    for rows in np.split(short, np.flatnonzero(np.diff(starts[short] // CHUNK)) + 1):
        if len(rows):
            origin = int(starts[rows[0]])
            block = text.code_units(region.read(origin, int(ends[rows[-1]])))
            suspects = rows[block[(starts[rows] - origin) // text.width] <= ord(" ")]
            lines = map(text.narrowed, region.slices(starts[suspects], ends[suspects]))
            filled[suspects] = [bool(line.strip(b" \t\r\n\x1a")) for line in lines]
    if filled.all():  # as is usual, and then one array holds it all
        return Spans(starts, ends, range(1, len(bounds)))
    return Spans(starts[filled], ends[filled], np.flatnonzero(filled) + 1)
