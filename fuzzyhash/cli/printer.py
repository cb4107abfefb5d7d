"""The one way by which results reach standard output: as a table, as CSV or as JSON.

Rows are printed as they come. Every cell but a number is taken for users' text, and made harmless.
"""

import sys
from collections.abc import Iterable, Sequence

from fuzzyhash.cli.terminal import printable

Row = Sequence[object]
_NUMBERS = (int, float)


def print_table(layout: str, rows: Iterable[Row]) -> None:
    """`layout` is a format string with a field for each cell."""
    print_lines(table_line(layout, row) for row in rows)


def table_line(layout: str, row: Row) -> str:
    line = layout.format(*row)
    if line.isascii() and line.isprintable():  # as most are, and there may be millions
        return line + "\n"
    cells = [cell if isinstance(cell, _NUMBERS) else printable(cell) for cell in row]
    return layout.format(*cells) + "\n"


def print_csv(heading: Row, rows: Iterable[Row]) -> None:
    import csv

    _use_utf8(newline="")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(heading)
    writer.writerows(map(_spreadsheet_cell, row) for row in rows)
    sys.stdout.flush()


def print_json(documents: Iterable[object]) -> None:
    """Each document takes one line."""
    from fuzzyhash.json_text import json_text

    print_json_text(json_text(document) + "\n" for document in documents)


def print_json_text(lines: Iterable[str]) -> None:
    _use_utf8()
    print_lines(lines)


def print_lines(lines: Iterable[str]) -> None:
    """For lines that are safe as they are, such as those of `table_line`."""
    sys.stdout.writelines(lines)
    sys.stdout.flush()  # a summary on standard error comes after them


def _use_utf8(**more: str) -> None:
    sys.stdout.reconfigure(encoding="utf-8", **more)  # type: ignore[union-attr]


def _spreadsheet_cell(cell: object) -> object:
    if isinstance(cell, _NUMBERS):
        return str(cell).lower() if isinstance(cell, bool) else cell
    text = printable(cell)
    could_be_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + text if could_be_formula else text
