"""Which files hold their text inside a format, and how to get at it.

Each extractor is loaded when a file first needs it.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from fuzzyhash.errors import MissingExtraError
from fuzzyhash.sources.compression import inner_suffix
from fuzzyhash.sources.documents.enclosures import Enclosures
from fuzzyhash.sources.documents.views import DigestView, Extra, View, is_caption, pictures
from fuzzyhash.sources.failures import DamagedError
from fuzzyhash.sources.text import decode, is_text

MAX_EXTRACTED = 256 << 20  # the size of a file, once unpacked
SCANT = 100  # fewer characters beside a picture are a mere caption or stamp
_TRUSTED_SIZE = 4 << 20  # markup of this size cannot take much memory, whatever it holds

FORMATS = {
    **dict.fromkeys([".html", ".htm", ".xhtml", ".shtml"], "HTML"),
    **dict.fromkeys([".eml", ".mbox", ".mbx"], "mail"),
    **dict.fromkeys([".docx", ".docm", ".dotx"], "DOCX"),
    **dict.fromkeys([".pptx", ".pptm", ".ppsx", ".potx"], "PPTX"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xltx", ".xlsb"], "XLSX"),
    **dict.fromkeys([".odt", ".ods", ".odp", ".ott"], "OpenDocument"),
    ".xls": "XLS",
    ".epub": "EPUB",
    ".pdf": "PDF",
    ".rtf": "RTF",
}
ARCHIVES = (".zip", ".jar", ".tar", ".tgz")  # only a hint, since an archive is told by its start
_ZIPPED = ("DOCX", "PPTX", "XLSX", "OpenDocument", "EPUB")
_SNIFFED = 16 << 10
# Mail must have a field that only mail has: "from:" and "to:" start many a YAML file too.
_sniff = re.compile(
    rb"""
      (?P<PDF> %PDF- )
    | (?P<ZIP> PK\x03\x04 )
    | (?:\xef\xbb\xbf)? \s*+ (?:
        (?P<RTF> \{\\rtf1 )
      | (?P<HTML> (?:<\?xml[^>]*+>\s*+)? <(?:!doctype\s+)?html[\s>] )
      | (?P<mail> (?:From\ .*+\n)? (?:(?:[!-9;-~]++:|[ \t]).*+\n)*?
                  (?:received|message-id|mime-version|return-path): )
    )
    """,
    re.IGNORECASE | re.VERBOSE,
).match


def format_of(path: str, data: bytes) -> str | None:
    """The format of a file that starts with `data`, or None if it is plain text or plain bytes."""
    suffix = inner_suffix(path)
    found = _sniff(data, 0, _SNIFFED)
    seen, named = found.lastgroup if found else None, FORMATS.get(suffix)
    if seen is None and (named is None or not data or data.isspace()):
        return None
    if seen in ("PDF", "RTF"):
        return seen
    if seen == "ZIP" and named not in (*_ZIPPED, "XLS"):
        return "DOCX" if b"word/document.xml" in data[-_SNIFFED:] else None
    if seen == "ZIP" and named == "XLS":
        return "XLSX"
    if seen == "ZIP" or not is_text(data):
        return named if named in ("PDF", "XLS", *_ZIPPED) else None
    if seen == "mail" or named == "mail":
        from fuzzyhash.sources.documents.mail import is_mail

        if is_mail(data):
            return "mail"
    # Under a suffix of its own, such as .php or .vue, markup is source code, and all of it counts.
    is_page = named == "HTML" or (seen == "HTML" and (named or not suffix[1:].isalpha()))
    return "HTML" if is_page else None


def archive_kind(path: str, data: bytes) -> str | None:
    """Whether a file that starts with `data` is a "zip" or a "tar" archive, and no document."""
    if data.startswith(b"PK\3\4"):
        return None if format_of(path, data) else "zip"
    return "tar" if data.startswith((b"ustar\0", b"ustar  \0"), 257) else None


def extract(format: str, path: str, data: bytes, digested: bool) -> tuple[str, Enclosures]:
    """The text as `View` gives it, or if it is to be `digested` as `DigestView` does.

    Raises DamagedError with the cause if there is no text to be had, and RefusedError.
    """
    if format in _ZIPPED:
        from fuzzyhash.sources.documents.zipped import check_container

        check_container(format, path, data)
    if format not in ("HTML", "mail") or len(data) > _TRUSTED_SIZE:
        from fuzzyhash.sources.workers import WorkerDiedError, call_apart

        try:
            text, enclosures, cause = call_apart(_attempt, format, data, digested)
        except WorkerDiedError as error:
            text, enclosures, cause = "", (), f"the {format} reader {error}"
    else:
        text, enclosures, cause = _attempt(format, data, digested)
    if not text or text.isspace():
        raise DamagedError(cause or f"this {format} file has no text")
    return text, Enclosures(*enclosures)


def _attempt(format: str, data: bytes, digested: bool) -> tuple[str, tuple[Any, ...], str | None]:
    """The text and the enclosures, or the cause why there is no text."""
    view = DigestView() if digested else View()
    try:
        text, enclosures = view.whole(format, _EXTRACTORS[format](data, view))
    except (DamagedError, MissingExtraError) as error:
        return "", (), str(error)
    return text, tuple(enclosures), None


def _html(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.html import main_text_and_pictures, pictures_and_program

    def others() -> list[Extra]:
        found = set(pictures_and_program(data, len(text))).difference(images)
        return [Extra("frame or script", each) for each in sorted(found)]

    text, images = main_text_and_pictures(data)
    view.add(lambda: pictures(images) + (others() if is_caption(text) else []))
    return view.body(text, lambda: pictures_and_program(data, len(text)))


def _mail(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.mail import (
        from_first_line,
        is_mbox,
        read_body,
        read_subject,
        split_mbox,
    )

    def text_of(message: bytes) -> str:
        body = read_body(message)
        view.add(
            lambda: (
                Extra("picture" if is_picture else "attachment", content, name)
                for is_picture, content, name in body.files()
            )
        )
        text = view.body(str(body), lambda: body.pictures_and_attachments()[0])
        subject = partial(read_subject, message)
        return view.message(text, subject, lambda: body.pictures_and_attachments()[1])

    if not is_mbox(data):
        return text_of(data)
    return "\n".join(map(text_of, split_mbox(from_first_line(data).splitlines(keepends=True))))


def _pdf(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.pdf import pdf_text

    return pdf_text(data, SCANT, view)


def _office(format: str, data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.office import office_text

    return office_text(format, data, SCANT, partial(_embedded, view=view), view)


def _embedded(name: str, data: bytes, view: View) -> str:
    """The text of a file inside a document. Its name may say nothing, as `chunk.dat` does."""
    from fuzzyhash.sources.documents.html import document_text
    from fuzzyhash.sources.documents.zipped import check_container

    format = format_of(name, data) or format_of("", data)
    if format in _ZIPPED:
        check_container(format, name, data)
    if format is None and not is_text(data):
        raise DamagedError("this file holds another that cannot be read")
    if format is None:
        return decode(data)
    return document_text(data) if format == "HTML" else _EXTRACTORS[format](data, view)


def _xls(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.workbook import cells_text

    return cells_text("XLS", data)


def _open_document(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.open_document import open_document_text

    return open_document_text(data, view)


def _epub(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.epub import epub_text

    return epub_text(data, view)


def _rtf(data: bytes, view: View) -> str:
    from fuzzyhash.sources.documents.rtf import rtf_text

    return rtf_text(data, view)


_EXTRACTORS: dict[str, Callable[[bytes, View], str]] = {
    **{format: partial(_office, format) for format in ("DOCX", "PPTX", "XLSX")},
    "XLS": _xls,
    "OpenDocument": _open_document,
    "EPUB": _epub,
    "HTML": _html,
    "mail": _mail,
    "PDF": _pdf,
    "RTF": _rtf,
}
