"""The text of an OpenDocument file and of the objects in it, with tracked changes accepted."""

from lxml import etree

from fuzzyhash.sources.documents.enclosures import with_pictures
from fuzzyhash.sources.documents.zipped import Element, attribute, empty, named, opened

_BREAKS = ("p", "h", "line-break", "tab", "s")
_NOT_TEXT = (
    *("tracked-changes", "automatic-styles", "scripts", "binary-data"),
    *("note-citation", "creator", "creator-initials", "date-string"),
)
_COMMENT_DATE = "{http://purl.org/dc/elements/1.1/}date"  # other dates are fields in the text
_REPEATED = {"table-cell": "number-columns-repeated", "table-row": "number-rows-repeated"}
_MOST_REPEATS = 100  # one value may fill a million rows, and more copies add no shingle


def open_document_text(data: bytes) -> str:
    with opened("OpenDocument", data) as archive:
        objects = sorted(name for name in archive.members if name.endswith("/content.xml"))
        parts = ["content.xml", *(name for name in objects if archive.members[name].file_size)]
        text = "\n".join(_text(archive.xml(part)) for part in parts)
        return with_pictures(text.strip(), archive.pictures)


def _text(root: Element) -> str:
    empty(root, *_NOT_TEXT)
    etree.strip_elements(root, _COMMENT_DATE, with_tail=False)
    for element in named(root, *_BREAKS):
        element.tail = "\n" + (element.tail or "")
    for element in named(root, "note-body", "text-box", "annotation"):  # these lie amid a paragraph
        element.text = "\n" + (element.text or "")
    for name, count in _REPEATED.items():  # equal neighbours are stored once
        for element in root.xpath(f"//@*[local-name() = '{count}']/parent::*[*]"):
            if element.tag.endswith(name):
                copies = min(int(attribute(element, count)), _MOST_REPEATS) - 1
                element.tail = _content(element) * copies + (element.tail or "")
    return _content(root)


def _content(element: Element) -> str:
    return str(etree.tostring(element, method="text", encoding=str, with_tail=False))
