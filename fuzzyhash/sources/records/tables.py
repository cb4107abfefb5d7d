"""CSV and TSV as spreadsheets save them: any usual separator, and titles above the header."""

import csv
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from fuzzyhash.sources.records.dataset import NOT_TEXT, Dataset, Malformed, Spans, line_bounds
from fuzzyhash.sources.records.fields import Selection, column_of, joined, spellings
from fuzzyhash.sources.records.store import MAX_RECORD, Offsets, Store

SEPARATORS = ",;\t|"
HEADER_WITHIN = 30  # rows that are not empty
_ROWS_SAMPLED = 100
_LINES_READ_AT_ONCE = 64


class Row(NamedTuple):
    first_line: int  # from 0
    end_line: int
    cells: list[str] | None  # None if its quotes do not pair up


class Header(NamedTuple):
    separator: str
    row: Row
    names: list[str]


class Table(Dataset):
    format = "CSV"

    def __init__(self, store: Store, selection: Selection, *, tabs_first: bool) -> None:
        # The setting is global, but the default of 128 KiB would refuse a book in a cell.
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
        bounds = line_bounds(store)
        separators = sorted(SEPARATORS, key=lambda each: tabs_first and each != "\t")
        header = _find_header(store, bounds, separators, selection)
        self._separator, self._names = header.separator, header.names
        self.header = header.separator, header.names
        self._columns = [
            column_of(store.path, name, header.names) for name in selection.names if header.names
        ]

        firsts, ends = array("q"), array("q")
        for row in _rows(store, bounds, header.separator, header.row.end_line):
            if row.cells != header.names:  # files that were joined repeat it
                firsts.append(row.first_line)
                ends.append(row.end_line)
        lines = np.array(firsts, np.int64)
        spans = Spans(bounds[lines], bounds[np.array(ends, np.int64)], lines + 1)
        super().__init__(store, spans, selection)

    def field_names(self) -> list[str]:
        return [name for name in self._names if name.strip()]

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        columns = self._columns[: len(self.selection.fields)]
        return [self._text(data, columns) for data in self.raw(rows)]

    def id_values(self, rows: Offsets) -> list[object]:
        values = (self._text(data, self._columns[-1:]) for data in self.raw(rows))
        return [value.strip() if isinstance(value, str) else None for value in values]

    def _text(self, data: bytes, columns: list[int]) -> str | Malformed:
        try:
            record = data.decode()
        except UnicodeDecodeError:
            return Malformed(NOT_TEXT)
        width = len(self._names)
        try:
            cells = next(_reader([record], self._separator))
        except csv.Error:
            # Many programs that write TSV treat a quote as any other character.
            cells = record.rstrip("\r\n").split(self._separator)
            if self._separator != "\t" or len(cells) != width:
                return Malformed("has a quote that is not closed, or text after a closing one")
        if len(cells) <= min(columns) or any(map(str.strip, cells[width:])):
            return Malformed(f"has {len(cells)} cells where the header has {width}")
        return joined(cells[column] if column < len(cells) else "" for column in columns)


def _reader(lines: Iterator[str] | list[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)


def _rows(store: Store, bounds: Offsets, separator: str, line: int = 0) -> Iterator[Row]:
    """The rows that are not empty. A row with broken quotes costs one line, not all that follow."""
    while line < len(bounds) - 1:
        origin, reader = line, _reader(_lines(store, bounds[line:]), separator)
        try:
            for cells in reader:
                first, line = line, origin + reader.line_num  # type: ignore[attr-defined]
                if any(cell.strip(" \t\xa0\x1a") for cell in cells):
                    yield Row(first, line, cells)
        except csv.Error:
            yield Row(line, line + 1, None)
            line += 1


def _lines(store: Store, bounds: Offsets) -> Iterator[str]:
    # Few at first, since a broken row starts the reading anew.
    first, count = 0, _LINES_READ_AT_ONCE
    while len(some := bounds[first : first + count + 1]) > 1:
        for line in store.slices(some[:-1], some[1:]):
            yield line.decode("utf-8", "replace")
        first, count = first + count, min(2 * count, 1024)


def _find_header(
    store: Store, bounds: Offsets, separators: list[str], selection: Selection
) -> Header:
    """The first row that holds the wanted names and is as wide as the rows below it."""
    best, best_merit = Header(separators[0], Row(0, 0, []), []), (-1, False, False)
    for separator in separators:
        rows = list(islice(_rows(store, bounds, separator), _ROWS_SAMPLED))
        widths = list(map(_width, rows))
        for number, row in enumerate(rows[:HEADER_WITHIN]):
            names, below = row.cells or [], widths[number + 1 :]
            filled = sum(bool(name.strip()) for name in names)
            fits = filled > 1 and 2 * sum(1 < width <= len(names) for width in below) > len(below)
            found = sum(bool(spellings(name, names)) for name in selection.names)
            merit = (found, fits, fits and 2 * filled > len(names))  # a title is mostly padding
            if names and merit > best_merit:
                best, best_merit = Header(separator, row, names), merit
    return best


def _width(row: Row) -> int:
    """The number of cells up to the last one that is filled."""
    return max((at + 1 for at, cell in enumerate(row.cells or []) if cell.strip()), default=0)
