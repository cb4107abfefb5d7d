"""The cells of an Excel workbook, written as they would be in a CSV file."""

import re
from html import unescape
from io import BytesIO

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from fuzzyhash.sources.failures import DamagedError

_DIGITS = 15  # Excel shows no more, though it stores 512.71 as 512.71000000000004
_FORMULA_WITHOUT_VALUE = re.compile(rb"<f(?: [^<>]*)?>([^<]+)</f>(?!\s*<v[^<>/]*>[^<])")


def cells_text(format: str, data: bytes) -> str:
    """A line for each row. Raises DamagedError."""
    try:
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        sheets = (
            book.get_sheet_by_index(number)
            for number, sheet in enumerate(book.sheets_metadata)
            if sheet.typ == SheetTypeEnum.WorkSheet
        )
        return "\n".join(
            "\t".join(map(_shown, row)).rstrip("\t")
            for sheet in sheets
            if sheet.height
            for row in sheet.iter_rows(preserve_errors=True)
            if row.count("") < len(row)
        )
    except (CalamineError, OSError):
        raise DamagedError(f"this {format} file is damaged or encrypted") from None


def formulas_without_values(sheet: bytes) -> str:
    """Libraries write formulas without working them out, and then a cell has no other content."""
    return unescape(b"\n".join(_FORMULA_WITHOUT_VALUE.findall(sheet)).decode(errors="replace"))


def _shown(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return (
            f"{value:.0f}" if value.is_integer() and abs(value) < 1e18 else f"{value:.{_DIGITS}g}"
        )
    if isinstance(value, bool):
        return str(value).upper()
    return value.value if isinstance(value, CellError) else str(value)
