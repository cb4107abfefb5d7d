"""The rows of a table in text, and the separator that it was saved with.

Data sets and tables of numbers share this. They differ in what shows that a reading is right: the
wanted names over rows of one width, or cells that are numbers.
"""

import csv
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

SEPARATORS = ",;\t|"
SPACES = " "  # as a separator, any run of white space
_BLANK = " \t\xa0\x1a"

Lines = Callable[[int], Iterable[str]]  # gives the lines from a number on, counting from 0


class Row(NamedTuple):
    first_line: int  # from 0
    end_line: int
    cells: list[str] | None  # None if its quotes do not pair up


class Dialect(NamedTuple):
    separator: str
    quoted: bool = True  # many programs that write TSV treat a quote as any other character
    strict: bool = True  # whether a quote must enclose its whole cell

    def reader(self, lines: Iterable[str]) -> Any:
        if self.separator == SPACES:
            lines = (" ".join(line.split()) for line in lines)
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=quoting,
            strict=self.strict,
            skipinitialspace=self.separator != SPACES,
        )

    def cell(self, value: object) -> str:
        text = "" if value is None else str(value)
        if {self.separator, '"', "\r", "\n"}.isdisjoint(text):
            return text
        return '"{}"'.format(text.replace('"', '""')) if self.quoted else " ".join(text.split())

    def rows(self, lines: Lines, line: int = 0) -> Iterator[Row]:
        """Those that are not empty. A row with broken quotes costs one line, not all the rest."""
        while True:
            origin, reader = line, self.reader(lines(line))
            try:
                for cells in reader:
                    first, line = line, origin + reader.line_num
                    if cells and (cells[0].strip(_BLANK) or "".join(cells).strip(_BLANK)):
                        yield Row(first, line, cells)
                return
            except csv.Error:
                yield Row(line, line + 1, None)
                line += 1


def sniff(
    lines: Lines, dialects: Iterable[Dialect], count: int, merit: Callable[[list[Row]], Any]
) -> tuple[Dialect, list[Row]]:
    """The first dialect whose reading of `count` rows has the most merit, and those rows."""
    readings = ((dialect, list(islice(dialect.rows(lines), count))) for dialect in dialects)
    return max(readings, key=lambda reading: merit(reading[1]))
