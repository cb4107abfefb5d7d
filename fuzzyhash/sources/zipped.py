"""The text of slides, workbooks, OpenDocument files and e-books: each is a ZIP archive of markup.

As bytes, two unrelated files of these kinds match by their template, and two versions do not match.
"""

import re
import zlib
from collections.abc import Callable
from io import BytesIO
from lzma import LZMAError
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from fuzzyhash.sources.compression import check_unpacked_size
from fuzzyhash.sources.enclosures import with_pictures
from fuzzyhash.sources.failures import DamagedError

_OLE_MAGIC = b"\xd0\xcf\x11\xe0"  # the container that Office encrypts into, and that of .doc files
_UNPACKING = (BadZipFile, EOFError, LZMAError, OSError, RuntimeError, zlib.error)
_DAMAGE = (*_UNPACKING, LookupError, ParseError, ValueError)
# Elements that end a word: paragraphs, headings, breaks, spaces, and a chart's values and sources.
_BREAKS = frozenset({"p", "h", "br", "line-break", "tab", "s", "v", "f"})
_PICTURES = r"(?i)(?!Thumbnails/|docProps/).*\.(bmp|emf|gif|jpe?g|png|svg|tiff?|webp|wmf)"


def check_container(kind: str, path: str, data: bytes) -> None:
    """Refuse what the list of contents already gives away, before anything is unpacked."""
    if data.startswith(_OLE_MAGIC):
        raise DamagedError(f"this {kind} file is encrypted, or is in an older format")
    try:
        members = ZipFile(BytesIO(data)).infolist()
    except _DAMAGE:
        raise DamagedError(f"this {kind} file is damaged") from None
    check_unpacked_size(path, sum(member.file_size for member in members), len(data))


def zipped_text(kind: str, data: bytes) -> str:
    try:
        archive = ZipFile(BytesIO(data))
        return with_pictures(_READERS[kind](archive).strip(), lambda: _members(archive, _PICTURES))
    except _DAMAGE:
        raise DamagedError(f"this {kind} file is damaged or encrypted") from None


def _members(archive: ZipFile, pattern: str) -> list[bytes]:
    names = sorted(filter(re.compile(pattern).fullmatch, archive.namelist()))
    return [archive.read(name) for name in sorted(names, key=len)]  # slide2 before slide10


def _text(root: Element) -> str:
    for element in root.iter():
        if element.tag.rpartition("}")[2] in _BREAKS:
            element.tail = "\n" + (element.tail or "")
    return "".join(root.itertext())


def _slides(archive: ZipFile) -> str:
    parts = _members(archive, r"ppt/(slides/|notesSlides/|charts/chart|diagrams/data)[^/]*\.xml")
    return "".join(_text(fromstring(part)) for part in parts)


def _workbook(archive: ZipFile) -> str:
    """Each row's values. A cell of type `s` holds the number of a shared string."""
    tables = map(fromstring, _members(archive, r"xl/sharedStrings\.xml"))
    shared = ["".join(item.itertext()) for table in tables for item in table]

    def value(cell: Element) -> str:
        stored = cell.findtext("{*}v") or "".join(cell.itertext())
        return shared[int(stored)] if stored and cell.get("t") == "s" else stored

    sheets = map(fromstring, _members(archive, r"xl/worksheets/[^/]*\.xml"))
    rows = (row for sheet in sheets for row in sheet.iterfind("{*}sheetData/{*}row"))
    return "\n".join("\t".join(map(value, row)) for row in rows)


def _open_document(archive: ZipFile) -> str:
    return _text(fromstring(archive.read("content.xml")))


def _book(archive: ZipFile) -> str:
    from fuzzyhash.sources.html import main_text

    return "\n".join(map(main_text, _members(archive, r"(?i).*\.x?html?")))


_READERS: dict[str, Callable[[ZipFile], str]] = {
    "PPTX": _slides,
    "XLSX": _workbook,
    "OpenDocument": _open_document,
    "EPUB": _book,
}
