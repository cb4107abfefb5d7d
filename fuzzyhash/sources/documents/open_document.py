"""The text of an OpenDocument file and of the objects in it, with tracked changes accepted."""

from collections.abc import Iterator

from lxml import etree

from fuzzyhash.sources.documents.views import Extra, View, pictures
from fuzzyhash.sources.documents.zipped import Element, attribute, empty, named, opened

_BREAKS = ("p", "h", "line-break", "tab", "s")
_NOT_TEXT = (
    *("tracked-changes", "automatic-styles", "scripts", "binary-data"),
    *("note-citation", "creator", "creator-initials", "date-string"),
)
_COMMENT_DATE = "{http://purl.org/dc/elements/1.1/}date"  # other dates are fields in the text
_REPEATED = {"table-cell": "number-columns-repeated", "table-row": "number-rows-repeated"}
_MOST_REPEATS = 100  # one value may fill a million rows, and more copies add no shingle


def open_document_text(data: bytes, view: View) -> str:
    with opened("OpenDocument", data) as archive:
        objects = sorted(name for name in archive.members if name.endswith("/content.xml"))
        parts = ["content.xml", *(name for name in objects if archive.members[name].file_size)]
        roots = list(map(archive.xml, parts))
        text = "\n".join(map(_text, roots))
        view.add(lambda: [*_extras(roots[0]), *pictures(archive.pictures())])
        return view.body(text.strip(), archive.pictures)


def _extras(root: Element) -> Iterator[Extra]:
    for comment in named(root, "annotation"):  # as bytes, since the body has its words already
        yield Extra("comment", "".join(_content(comment).split()).encode())
    for form in named(root, "forms"):
        for control in form.iter("{*}*"):
            states = attribute(control, "current-state"), attribute(control, "current-selected")
            is_chosen = states[0] == "checked" or states[1] == "true"
            chosen = is_chosen and (attribute(control, "label") or "☒")
            if value := attribute(control, "current-value") or chosen:
                name = attribute(control, "name") or attribute(control.getparent(), "name")
                yield Extra("form value", f"{name}: {value}")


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
