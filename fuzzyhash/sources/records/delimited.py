"""CSV and TSV as spreadsheets save them: any usual separator, and titles above the header."""

import csv
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fuzzyhash.sources.records.cuts import Span, cut, shared_out
from fuzzyhash.sources.records.dataset import (
    MAX_RECORD,
    Dataset,
    Malformed,
    Offsets,
    Spans,
    line_bounds,
)
from fuzzyhash.sources.records.encoded import Encoded
from fuzzyhash.sources.records.fields import Selection, column_labels, column_of, joined, spellings
from fuzzyhash.sources.spool import Spool
from fuzzyhash.sources.tables import SEPARATORS, Dialect, Lines, Row, sniff

HEADER_WITHIN = 30  # rows that are not empty
_SAMPLE = 100  # rows that show the table's shape
_LINES_READ_AT_ONCE = 64


class Header(NamedTuple):
    dialect: Dialect
    row: Row
    names: list[str]


class Delimited(Dataset):
    format = "CSV"

    def __init__(self, text: Encoded, selection: Selection, named: str | None) -> None:
        """`named` is the format that the file's name promises."""
        # The setting is global, but the default of 128 KiB would refuse a book in a cell.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
        bounds = line_bounds(text)
        separators = sorted(SEPARATORS, key=lambda each: named == "TSV" and each != "\t")
        header = _find_header(partial(_lines, text, bounds), separators, selection)
        self._names, self._header_end = header.names, int(bounds[header.row.end_line])
        self._columns = [
            column_of(text.region.path, name, header.names)
            for name in selection.names
            if header.names
        ]
        self._quoted: bool | None = None  # if the rows are the same either way
        if header.dialect.separator == "\t":
            self._quoted = _is_quoted(text, bounds, header, promised=named == "CSV")
        self._dialect = header.dialect._replace(quoted=self._quoted is not False)

        firsts, ends = array("q"), array("q")
        for row in self._dialect.rows(partial(_lines, text, bounds), header.row.end_line):
            if row.cells != header.names:  # files that were joined repeat it
                firsts.append(row.first_line)
                ends.append(row.end_line)
        lines = np.array(firsts, np.int64)
        spans = Spans(bounds[lines], bounds[np.array(ends, np.int64)], lines + 1)
        super().__init__(text, spans, selection)

    def read_by(self, field: str, spool: Spool) -> Dataset:
        other = copy(self)
        other.selection, other._columns = (
            Selection((field,)),
            [column_of(self.path, field, self._names)],
        )
        return other

    def layout(self) -> dict[str, object]:
        return {
            **super().layout(),
            "their columns or separator": (self._dialect.separator, self._names),
            "whether cells are quoted": self._quoted,
        }

    def field_names(self) -> list[str]:
        return [name for name in self._names if name.strip()]

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        columns = self._columns[: len(self.selection.fields)]
        return [self._text(data, columns) for data in self.raw(rows)]

    def id_values(self, rows: Offsets) -> list[object]:
        values = (self._text(data, self._columns[-1:]) for data in self.raw(rows))
        return [value.strip() if isinstance(value, str) else None for value in values]

    def other_fields(self, rows: Offsets) -> Iterator[dict[str, str]]:
        every = enumerate(column_labels(self._names))
        labels = {column: label for column, label in every if column not in self._columns}
        for data in self.raw_in_turn(rows):
            cells = dict(enumerate(next(self._dialect.reader([data.decode(self.text.encoding)]))))
            yield {label: cells.get(column, "") for column, label in labels.items()}

    def with_names(self, top: bytes, names: Sequence[str]) -> bytes:
        end = self._header_end
        return (
            self._extended(top[:end], names) + top[end:] if self._names and end <= len(top) else top
        )

    def with_values(
        self, row: int, record: bytes, names: Sequence[str], values: Sequence[object]
    ) -> bytes:
        try:
            cells = next(self._dialect.reader([record.decode(self.text.encoding, "replace")]))
        except csv.Error:
            return record
        lacking = len(self._names) - len(cells)
        if any(map(str.strip, cells[len(self._names) :])):
            return record
        if self.selection.id_field is None:  # a file's name must not read as a formula
            values = [f"./{v}" if isinstance(v, str) and v[0] in "=+-@" else v for v in values]
        return self._extended(record, [*[None] * lacking, *values], max(-lacking, 0))

    def _extended(self, row: bytes, values: Sequence[object], spare_cells: int = 0) -> bytes:
        """`values` take the place of the empty cells that a row has beyond the header's width."""
        separator = self._dialect.separator
        outline = self.text.narrowed(row).rstrip(b"\r\n")
        cut = len(outline.rsplit(separator.encode(), spare_cells)[0]) * self.text.width
        added = "".join(separator + self._dialect.cell(value) for value in values)
        line_end = row[len(outline) * self.text.width :]
        return row[:cut] + added.encode(self.text.encoding, "backslashreplace") + line_end

    def _cut(self, row: int, record: str, spans: Sequence[Span]) -> str:
        cells = next(self._dialect.reader([record]))
        columns = self._columns[: len(self.selection.fields)]
        texts = (cells[column] if column < len(cells) else "" for column in columns)
        cuts = dict(zip(columns, shared_out(texts, spans), strict=True))
        pieces: list[str] = []
        done = 0
        for column, cell in enumerate(cells):
            start = len(record) - len(record[done:].lstrip(" "))
            rest = cut(cell, cuts.get(column, ()))
            if self._dialect.quoted and record.startswith('"', start):
                cell, rest = _in_quotes(cell), _in_quotes(rest)
            elif self._dialect.quoted and rest.lstrip(" ").startswith('"'):
                rest = _in_quotes(rest)  # or that quote would be read as an opening one
            end = start + len(cell)
            pieces += record[done:start], rest, record[end : end + 1]
            done = end + 1
        return "".join(pieces) + record[done:]

    def _text(self, data: bytes, columns: list[int]) -> str | Malformed:
        if isinstance(record := self.decoded(data), Malformed):
            return record
        width = len(self._names)
        try:
            cells = next(self._dialect.reader([record]))
        except csv.Error:
            return Malformed("has a stray line break, or a quote that does not enclose its cell")
        if len(cells) <= min(columns) or any(map(str.strip, cells[width:])):
            return Malformed(f"has {len(cells)} cells where the header has {width}")
        return joined(cells[column] if column < len(cells) else "" for column in columns)


def _in_quotes(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""'))


def _lines(text: Encoded, bounds: Offsets, first: int = 0) -> Iterator[str]:
    # Few at first, since a broken row starts the reading anew.
    count = _LINES_READ_AT_ONCE
    while len(some := bounds[first : first + count + 1]) > 1:
        for line in text.region.slices(some[:-1], some[1:]):
            yield line.decode(text.encoding, "replace")
        first, count = first + count, min(2 * count, 1024)


def _is_quoted(text: Encoded, bounds: Offsets, header: Header, *, promised: bool) -> bool | None:
    """Whether quotes enclose cells, by the rows on which the two readings of a TSV disagree.

    Broken quotes speak against it, and so does a cell that swallows what look like whole rows,
    unless quoting is `promised`. Any other cell of several lines speaks for it.
    """
    if not any(b'"' in chunk for chunk in text.region.chunks()):
        return None
    votes: Counter[bool] = Counter()
    tabs = len(header.names) - 1
    for first, end, cells in header.dialect.rows(
        partial(_lines, text, bounds), header.row.end_line
    ):
        if cells is None:
            votes[False] += 1
        elif end - first > 1:
            lines = _lines(text, bounds[first : end + 1])
            # A line that starts with a tab is more likely indented than short of its first cell.
            whole = sum(line.count("\t") == tabs > 0 and line[0] != "\t" for line in lines)
            votes[promised or 2 * whole <= end - first] += 1
    return votes[True] >= votes[False] if votes else None


def _find_header(lines: Lines, separators: list[str], selection: Selection) -> Header:
    """The first row that holds the wanted names and is as wide as the rows below it."""

    def best(rows: list[Row]) -> tuple[tuple[int, bool, bool], Row]:
        widths = list(map(_width, rows))
        merits = (
            (_merit(row.cells, widths[number + 1 :], selection), row)
            for number, row in enumerate(rows[:HEADER_WITHIN])
            if row.cells
        )
        return max(merits, key=itemgetter(0), default=((-1, False, False), Row(0, 0, [])))

    dialect, rows = sniff(lines, map(Dialect, separators), _SAMPLE, lambda rows: best(rows)[0])
    _, row = best(rows)
    return Header(dialect, row, row.cells or [])


def _merit(names: list[str], below: list[int], selection: Selection) -> tuple[int, bool, bool]:
    filled = sum(bool(name.strip()) for name in names)
    fits = filled > 1 and 2 * sum(1 < width <= len(names) for width in below) > len(below)
    found = sum(bool(spellings(name, names)) for name in selection.names)
    return found, fits, fits and 2 * filled > len(names)  # a title is mostly padding


def _width(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return max((at + 1 for at, cell in enumerate(row.cells or []) if cell.strip()), default=0)
