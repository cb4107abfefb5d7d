"""The text of a DOCX file: its body, tables, text boxes and notes, with tracked changes accepted.

Page headers, footers and comments are left out, as a web page's navigation is.
"""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

from fuzzyhash.errors import MissingExtraError
from fuzzyhash.sources.enclosures import with_pictures
from fuzzyhash.sources.failures import DamagedError

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_TEXT = (f"{_W}t", "{http://schemas.openxmlformats.org/officeDocument/2006/math}t")
_BREAKS = {f"{_W}p": "\n", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}tab": "\t"}
_BREAKS[f"{_W}noBreakHyphen"] = "-"
_PICTURES = (f"{_W}drawing", f"{_W}pict")
# A text box is stored a second time for older readers, and moved text in its old place too.
_REPEATS = (
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
    f"{_W}moveFrom",
)


def docx_text(data: bytes, scant: int) -> str:
    """Raises DamagedError, also for pictures with under `scant` characters beside them."""
    roots, pictures = _parts(data)
    text = "".join(piece for root in roots for piece in _pieces(root)).strip()
    if len(text) < scant and next(roots[0].iter(*_PICTURES), None) is not None:
        raise DamagedError("this DOCX file holds images, and next to no text")
    return with_pictures(text, lambda: pictures)


def _parts(data: bytes) -> tuple[list[Any], list[bytes]]:
    """The XML of the body and then of the notes, and the body's pictures."""
    try:
        from docx.oxml.parser import parse_xml
        from docx.package import Package
    except ImportError:
        raise MissingExtraError("reading DOCX", "documents") from None
    try:
        # Not docx.Document, which refuses templates and files with macros.
        body = Package.open(BytesIO(data)).main_document_part
        roots = [
            part.element if hasattr(part, "element") else parse_xml(part.blob)
            for part in (body, *_linked(body, "/footnotes", "/endnotes"))
        ]
        return roots, [part.blob for part in _linked(body, "/image")]
    except MemoryError:
        raise
    except Exception:  # of zipfile, zlib, lxml or python-docx, which share no narrower base
        raise DamagedError("this DOCX file is damaged") from None


def _linked(part: Any, *kinds: str) -> list[Any]:
    links = (link for link in part.rels.values() if not link.is_external)
    return [link.target_part for link in links if link.reltype.endswith(kinds)]


def _pieces(root: Any) -> Iterator[str]:
    for repeat in list(root.iter(*_REPEATS)):
        repeat.clear()
    # Not `paragraph.text`, which misses insertions, content controls and text boxes.
    for element in root.iter(*_TEXT, *_BREAKS):
        yield _BREAKS.get(element.tag) or element.text or ""
