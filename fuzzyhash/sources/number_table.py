"""Read a table of numbers in text, as programs and spreadsheets save one."""

import re
from collections.abc import Iterator
from statistics import median_high
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.tables import SEPARATORS, SPACES, Dialect, Row, sniff

LABEL_NAMES = {"label", "labels", "class", "target", "category"}
_ID_NAME = re.compile(r"(?i:(.*[\W_])?id|index|row|unnamed: 0)|.*[a-z]I[dD]")  # sample_id, userId
_SUMMARIES = {"total", "totals", "grand total", "subtotal"}
# In a tie the comma loses to what is never a decimal mark.
_DIALECTS = [Dialect(each, strict=False) for each in ("\t", ";", ",", "|", SPACES)]
_MOST_CELLS = 100_000  # well over the longest vector, even if its decimal commas split it
_SAMPLE = 50  # rows that show the table's shape
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+−]?\d+)?|[-+]?(nan|inf|infinity)", re.I)
_PERHAPS_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

Cells = list[str]


class Vectors(NamedTuple):
    rows: NDArray[Any]  # 2-D, of real numbers
    labels: NDArray[Any] | None = None
    ignored: tuple[str, ...] = ()  # columns that are neither coordinates nor labels
    headings: tuple[str, ...] = ()  # of the coordinates, if they have any


def read_table(text: str, label: str | None) -> Vectors:
    headings, sample, rows = _find_table(text.removeprefix("\ufeff").splitlines(keepends=True))
    columns, label_column = _roles(headings, sample, label)
    reader = _NumberReader(columns, len(headings))
    vectors, labels = [], []
    for line, cells in rows:
        if any(headings) and cells[0].lower() in _SUMMARIES:
            raise InputError(f"line {line} looks like a {cells[0]!r} of the others: remove it")
        vectors.append(reader.read(line, cells))
        if label_column is not None:
            labels.append(cells[label_column])
    reader.finish()
    ignored = sorted(set(range(len(headings))).difference(columns, [label_column]))
    return Vectors(
        np.array(vectors),
        None if label_column is None else np.array(labels),
        tuple(headings[i] or f"column {i + 1}" for i in ignored),
        tuple(headings[i] for i in columns) if any(headings) else (),
    )


def _find_table(lines: list[str]) -> tuple[Cells, list[Cells], Iterator[tuple[int, Cells]]]:
    """A heading or "" for each column, the first whole rows of data, and all with their lines."""
    for number, line in enumerate(lines, 1):
        if len(line) > _MOST_CELLS and _cells_at_most(line) > _MOST_CELLS:
            raise InputError(
                f"line {number} has over {_MOST_CELLS:,} values: give each vector its own line"
            )

    def lines_from(first: int) -> Iterator[str]:
        return map(lines.__getitem__, range(first, len(lines)))

    dialect, top = sniff(
        lines_from, _DIALECTS, _SAMPLE, lambda rows: sum(_numbers_in(_cells(row)) for row in rows)
    )
    top = list(filter(_cells, top))
    sample = list(map(_cells, top))
    start, width = _find_data(sample)
    # A heading may stand over blank cells at the end, as "label" does in a file of test rows.
    with_blanks = len(top[start].cells or ())
    above = [
        _headings(cells[:width] if len(cells) == with_blanks else cells, width)
        for cells in sample[:start]
    ]
    return (
        max(reversed(above), key=_telling, default=[""] * width),
        [cells for cells in sample[start:] if len(cells) == width],
        _numbered(dialect.rows(lines_from, top[start].first_line)),
    )


def _roles(headings: Cells, sample: list[Cells], label: str | None) -> tuple[list[int], int | None]:
    """The columns of coordinates, and that of the labels. Ids and other words are neither."""
    named = [i for i, heading in enumerate(headings) if heading.lower() in LABEL_NAMES]
    ids = [i for i, heading in enumerate(headings) if _ID_NAME.fullmatch(heading)]
    if any(headings) and not headings[0]:  # the row numbers that pandas and R write
        ids.append(0)
    by_column = [[cells[i] for cells in sample] for i in range(len(headings))]
    # Names come first, and a few may be numbers. Elsewhere words among numbers are faults.
    wordy = [
        i
        for i, numbers in enumerate(map(_numbers_in, by_column))
        if 2 * numbers < len(sample) and (i == 0 or not numbers)
    ]
    likely = named or [i for i in wordy if i not in ids and any(by_column[i])]
    chosen = column_number(label, headings) if label else likely[0] if len(likely) == 1 else None
    others = {*wordy, *named, *ids, chosen}
    return [i for i in range(len(headings)) if i not in others], chosen


def column_number(name: str, headings: list[str]) -> int:
    """The column, from 0, that a user means by a heading, a number from 1, "first" or "last"."""
    known = {"first": 0, "last": len(headings) - 1}
    known |= {heading.casefold(): i for i, heading in enumerate(headings) if heading}
    known |= {str(i + 1): i for i in range(len(headings))}
    if name.casefold() not in known:
        raise InputError(
            f"it has no column {name!r}: give a heading, or a number from 1 to {len(headings)}"
        )
    return known[name.casefold()]


def _cells_at_most(line: str) -> int:
    return max(len(line.split(maxsplit=_MOST_CELLS)), *map(line.count, SEPARATORS))


def _cells(row: Row) -> Cells:
    """Without blank ones at the end."""
    cells = list(map(str.strip, row.cells or ()))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _numbered(rows: Iterator[Row]) -> Iterator[tuple[int, Cells]]:
    for row in rows:
        if row.cells is None:
            raise InputError(f"line {row.end_line}: a cell is too long, or its quote is not closed")
        if cells := _cells(row):
            yield row.end_line, cells


def _is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _numbers_in(cells: list[str]) -> int:
    return sum(map(_is_number, cells))


def _find_data(sample: list[Cells]) -> tuple[int, int]:
    """Where the data start, below any titles and headings, and how many cells a row has."""
    numeric = [cells for cells in sample if _numbers_in(cells)]
    if not numeric:
        raise InputError("it holds no rows of numbers")
    width = median_high(map(len, numeric))
    for position, cells in enumerate(sample):
        numbers = _numbers_in(cells)
        is_word2vec_size = position == 0 and width > 3 and cells[1:] == [str(width - 1)]
        looks_like_data = numbers and (len(cells) == width or 2 * numbers > len(cells))
        if (
            looks_like_data
            and not is_word2vec_size
            and not _counts_columns(cells, sample[position + 1 :])
        ):
            return position, width
    raise InputError("it holds no rows of numbers")


def _counts_columns(cells: list[str], below: list[Cells]) -> bool:
    """Whether a row is the heading 0, 1, 2… that pandas gives to columns without names."""
    numbers = list(filter(_is_number, cells))
    if not below or len(numbers) < 2 or numbers != list(map(str, range(len(numbers)))):
        return False
    whole_below = all(cell.lstrip("-").isdigit() for row in below for cell in row)
    return len(numbers) >= 8 or not whole_below or len(numbers) < len(cells)


def _telling(headings: list[str]) -> tuple[bool, int]:
    """Ranks the rows above the data, so that headings win over a title or a row of units."""
    known = any(each.lower() in LABEL_NAMES or _ID_NAME.fullmatch(each) for each in headings)
    return known, len(set(headings) - {""})


def _headings(cells: list[str], width: int) -> list[str]:
    cells = cells[1:] if cells[:1] == ["#"] and len(cells) > width else cells
    if len(cells) == width - 1 > 1:  # R gives its column of row names no heading
        cells = ["", *cells]
    return [cell.lstrip("# ") for cell in cells] if len(cells) == width else [""] * width


class _NumberReader:
    """Turns cells into numbers, and sees that a comma in them can only be a decimal mark."""

    def __init__(self, columns: list[int], width: int) -> None:
        self.columns, self.width = columns, width
        self.first_comma: tuple[int, str] | None = None
        self.has_points = self.has_decimal_commas = False

    def read(self, line: int, cells: list[str]) -> NDArray[np.float64]:
        if len(cells) != self.width:
            raise InputError(
                f"line {line} has {len(cells)} values, but other lines have {self.width}"
            )
        wanted = [cells[i] for i in self.columns]
        self.has_points = self.has_points or "." in "".join(wanted)
        try:
            numbers = np.array(wanted, np.float64)
        except ValueError:
            numbers = np.array([self._unusual(line, i, cells[i]) for i in self.columns])
        if not np.isfinite(numbers).all():
            column = self.columns[np.isfinite(numbers).argmin()]
            raise InputError(
                f"line {line}, column {column + 1}: {cells[column]!r} is not a finite number"
            )
        return numbers

    def _unusual(self, line: int, column: int, cell: str) -> float:
        if not _is_number(cell):
            fault = f"{cell[:40]!r} is not a number" if cell else "the value is missing"
            raise InputError(f"line {line}, column {column + 1}: {fault}")
        if "," in cell:
            self.first_comma = self.first_comma or (line, cell)
            self.has_decimal_commas |= not _PERHAPS_THOUSANDS.fullmatch(cell)
        return float(cell.replace(",", ".").replace("−", "-"))

    def finish(self) -> None:
        if self.first_comma and (self.has_points or not self.has_decimal_commas):
            line, cell = self.first_comma
            raise InputError(
                f"line {line}: the comma in {cell!r} may mark decimals or thousands; save the "
                "numbers with decimal points and no thousands separator"
            )
