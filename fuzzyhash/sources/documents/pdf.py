"""The text of a PDF, through PDFium. It is not thread-safe: call this in a worker only."""

import re
from contextlib import closing
from functools import partial
from itertools import chain

from fuzzyhash.errors import MissingExtraError
from fuzzyhash.sources.documents.views import Extra, View, is_caption
from fuzzyhash.sources.failures import DamagedError

try:
    import pypdfium2 as pdfium
except ImportError:
    raise MissingExtraError("reading PDF", "documents") from None

# PDFium's marks for a hyphen that splits a word over two lines, and the soft hyphen.
_SPLIT_WORD = re.compile("[\x02\ufffe\xad](?:\r\n)?")
_DRAWING = 8  # shapes; fewer are a background, or rules under words


def pdf_text(data: bytes, scant: int, view: View) -> str:
    """Raises DamagedError, also if most pages are pictures with under `scant` characters.

    Two unrelated scans would otherwise be equal in all their text: the scanner's stamp.
    """
    from fuzzyhash.sources.documents.pdf_extras import document_extras, page_extras

    texts, scans = [], 0
    try:
        with closing(pdfium.PdfDocument(data)) as document:
            if _is_only_a_cover(document, data):
                raise DamagedError("this PDF is a portfolio or an XFA form, whose text is not read")
            view.add(lambda: document_extras(document))
            for page in document:
                with closing(page):
                    view.add(partial(page_extras, document, page))
                    texts.append(page.get_textpage().get_text_range())
                    if len(texts[-1].strip()) < scant:
                        scans += any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
            if 2 * scans > len(texts):
                raise DamagedError("this PDF holds images, and next to no text")
            text = _SPLIT_WORD.sub("", "\n".join(texts)).replace("\r\n", "\n")
            if is_caption(text):  # of a chart, perhaps, whose bars are mere boxes
                view.add(lambda: _chart(document))
            return view.body(text, lambda: list(chain(*_figures(document))))
    except pdfium.PdfiumError as error:
        locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
        raise DamagedError(f"this PDF is {'encrypted' if locked else 'damaged'}") from None


def _is_only_a_cover(document: pdfium.PdfDocument, data: bytes) -> bool:
    """Whether its one page stands in for the content, with a stock plea to use another viewer."""
    return len(document) == 1 and bool(
        document.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL
        or (document.count_attachments() and b"/Collection" in data)
    )


def _chart(document: pdfium.PdfDocument) -> list[Extra]:
    _, shapes = _figures(document)
    return [Extra("drawing", b"".join(shapes))] if shapes else []


def _figures(document: pdfium.PdfDocument) -> tuple[list[bytes], list[bytes]]:
    """The data of each image and, if there are enough to be a drawing, the outlines of shapes."""
    images, shapes = [], []
    for page in document:
        with closing(page):
            for each in page.get_objects():
                if each.type == pdfium.raw.FPDF_PAGEOBJ_IMAGE:
                    images.append(bytes(each.get_data()))
                elif each.type != pdfium.raw.FPDF_PAGEOBJ_TEXT:
                    shapes.append(repr(each.get_bounds()).encode())
    return images, shapes if len(shapes) >= _DRAWING else []
