"""What a DOCX, PPTX or XLSX file holds besides its text: comments, ticks, pictures and objects."""

import re
from collections.abc import Callable, Iterator

from fuzzyhash.sources.documents.views import Extra, pictures
from fuzzyhash.sources.documents.zipped import Archive, Element, attribute, named

_COMMENTS = re.compile(r"(?:.*/)?(?:modern|threaded)?comments?(?:_[^/]*|\d*)\.xml")
_CONTROL = re.compile(r".*/ctrlprop\d*\.xml")
_OBJECT = re.compile(r".*/embeddings/.*\.bin")
_INK = re.compile(r".*/ink/[^/]*\.xml")
_SIGNATURE = re.compile(r"_xmlsignatures/[^/]*\.xml")
_TICK = "☒"  # as Word writes into the text for its newer kind of box


def office_extras(
    archive: Archive, main: str, text_of: Callable[[Element], str]
) -> Iterator[Extra]:
    yield from pictures(archive.pictures())
    for name in sorted(archive.members, key=lambda name: (len(name), name)):
        if _COMMENTS.fullmatch(name):
            yield from (Extra("comment", each) for each in _comments(archive.xml(name), text_of))
        elif _CONTROL.fullmatch(name):
            control = archive.xml(name)
            if control.get("checked") == "Checked":
                yield Extra("form value", f"{name.rpartition('/')[2][:-4]}: {_TICK}")
        elif _OBJECT.fullmatch(name):
            yield Extra("embedded object", archive.read(name))
        elif _INK.fullmatch(name):
            yield Extra("mark", archive.read(name))
        elif _SIGNATURE.fullmatch(name):
            yield Extra("digital signature", archive.read(name))
    if b"ffData" in archive.read(main):
        yield from filter(None, map(_form_value, named(archive.xml(main), "ffData")))


def _comments(root: Element, text_of: Callable[[Element], str]) -> Iterator[str]:
    authors = [each.text or "" for each in named(root, "author")]
    # For older versions, Excel repeats each thread under a stock notice and such an author.
    repeats = {str(number) for number, name in enumerate(authors) if name.startswith("tc=")}
    for comment in named(root, "comment", "threadedComment", "cm"):
        if comment.get("authorId") not in repeats:
            yield text_of(comment) or comment.findtext("{*}text") or ""


def _form_value(field: Element) -> Extra | None:
    """Of one of Word's older boxes and lists. What is typed into a field stands in the body."""

    def setting(*names: str) -> str | None:
        found = (each for name in names for each in named(field, name))
        return next((attribute(each, "val") for each in found), None)

    value = ""
    if entries := [attribute(each, "val") for each in named(field, "listEntry")]:
        value = dict(zip(map(str, range(len(entries))), entries, strict=True)).get(
            setting("result", "default") or "0", ""
        )
    elif setting("checkBox") is not None and setting("checked", "default") in (
        "",
        "1",
        "true",
        "on",
    ):
        value = _TICK
    return Extra("form value", f"{setting('name') or ''}: {value}") if value.strip() else None
