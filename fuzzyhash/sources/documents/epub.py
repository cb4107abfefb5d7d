"""The text of an EPUB book, in reading order."""

import re

from fuzzyhash.sources.documents.html import document_text
from fuzzyhash.sources.documents.views import View, pictures
from fuzzyhash.sources.documents.zipped import Archive, named, opened

_CONTAINER = "meta-inf/container.xml"
_PAGE_NAME = re.compile(r".*\.x?html?")


def epub_text(data: bytes, view: View) -> str:
    with opened("EPUB", data) as archive:
        by_name = sorted(filter(_PAGE_NAME.fullmatch, archive.members), key=lambda n: (len(n), n))
        # A page that the spine omits can still be reached by a link.
        pages = dict.fromkeys([*_spine(archive), *by_name])
        text = "\n".join(document_text(archive.read(page)) for page in pages)
        view.add(lambda: pictures(archive.pictures()))
        return view.body(text.strip(), archive.pictures)


def _spine(archive: Archive) -> list[str]:
    """The pages that the book lists, whatever their names. There are none if the list is broken."""
    try:
        rootfile = next(named(archive.xml(_CONTAINER), "rootfile"))
        path = archive.resolve("", rootfile.attrib["full-path"])
        package = archive.xml(path)
    except (KeyError, StopIteration, SyntaxError):
        return []
    pages = {
        item.get("id"): archive.resolve(path, item.get("href", ""))
        for item in named(package, "item")
        if item.get("media-type", "").endswith(("xml", "html", "document"))
    }
    listed = (pages.get(entry.get("idref"), "") for entry in named(package, "itemref"))
    return [page for page in listed if page in archive.members]
