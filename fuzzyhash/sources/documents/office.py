"""The text of DOCX, PPTX and XLSX files (Office Open XML, ECMA-376), with tracked changes accepted.

Such a file is a set of parts that link to each other. One rule reads them all: start at the main
part, follow the links that lead to content, and take the text elements of each part. Page headers,
footers and slide masters are left out, as a web page's navigation is.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from fuzzyhash.sources.documents.office_extras import office_extras
from fuzzyhash.sources.documents.views import View
from fuzzyhash.sources.documents.zipped import (
    Archive,
    Element,
    attribute,
    empty,
    name_of,
    named,
    opened,
)
from fuzzyhash.sources.failures import DamagedError

ReadEmbedded = Callable[[str, bytes], str]  # the name and content of a file → its text

_SHEETS = ("worksheet", "chartsheet")
_CHARTS = ("chart", "chartEx")
# The kinds of link that are followed. SmartArt is a diagram, and a sheet's text boxes a drawing.
_CONTENT = frozenset(
    {"footnotes", "endnotes", "notesSlide", "diagramData", "drawing", "chartUserShapes"}
).union(_SHEETS, _CHARTS)
_USED = _CONTENT | {"officeDocument", "slide", "package", "aFChunk", "image"}
_BREAKS = {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
# A copy for older readers, moved text in its old place, and the pronunciation above a word.
_REPEATS = ("Fallback", "moveFrom", "rt")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Link(NamedTuple):
    relation: str
    part: str


def office_text(
    format: str, data: bytes, scant: int, read_embedded: ReadEmbedded, view: View
) -> str:
    """Raises DamagedError, also for a DOCX file of pictures and under `scant` characters."""
    with opened(format, data) as archive:
        main = {link.relation: link.part for link in _links(archive, "").values()}["officeDocument"]
        texts = list(_texts(archive, main, read_embedded))
        if format == "XLSX":
            from fuzzyhash.sources.documents.workbook import cells_text

            texts.insert(0, cells_text(format, data))
        text = "\n".join(filter(None, texts)).strip()
        view.add(lambda: office_extras(archive, main, _text))
        if format != "DOCX":
            return view.body(text, archive.pictures)
        if len(text) < scant and list(named(archive.xml(main), "drawing", "pict")):
            raise DamagedError("this DOCX file holds images, and next to no text")
        pictures = (
            link.part for link in _links(archive, main).values() if link.relation == "image"
        )
        return view.body(text, lambda: list(map(archive.read, pictures)))


def _links(archive: Archive, part: str) -> dict[str, _Link]:
    """The links from a part to others that exist, by their ids."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    links = {}
    for link in named(archive.xml(listing), "Relationship") if listing in archive.members else ():
        relation = link.get("Type", "").rpartition("/")[2]
        if relation in _USED and link.get("TargetMode") != "External":
            target = archive.resolve(part, link.get("Target", ""))
            if target in archive.members:
                links[link.get("Id")] = _Link(relation, target)
    return links


def _texts(archive: Archive, main: str, read_embedded: ReadEmbedded) -> Iterator[str]:
    """The text of each part, breadth first, so that all slides come before their notes."""
    queue, seen = [_Link("main", main)], {main}
    for relation, part in queue:
        if relation == "package":
            with suppress(DamagedError):  # an embedded object need not have text
                yield read_embedded(part, archive.read(part))
            continue
        links = {} if relation == "notesSlide" else _links(archive, part)  # it only links back
        # A chart embeds the workbook whose values it holds already.
        followed = _CONTENT if relation in _CHARTS else _CONTENT | {"package"}
        onward = [link for link in links.values() if link.relation in followed]
        if relation in _SHEETS or part.endswith(".bin"):  # its cells are read with the workbook
            from fuzzyhash.sources.documents.workbook import formulas_without_values

            yield formulas_without_values(archive.read(part))
        else:
            root = archive.xml(part)
            # Only this list has the order of the slides.
            slides = (attribute(slide, "id") for slide in named(root, "sldId"))
            onward += [links[slide] for slide in slides if slide]  # a section lists bare numbers
            for chunk in named(root, "altChunk"):  # a whole file that stands in the text
                name = links[attribute(chunk, "id")].part
                text = read_embedded(name, archive.read(name))
                chunk.text = _NOT_IN_XML.sub(" ", text)
            yield _chart_text(root) if relation in _CHARTS else _text(root)
        for link in onward:
            if link.part not in seen:
                seen.add(link.part)
                queue.append(link)


def _text(root: Element) -> str:
    empty(root, *_REPEATS)
    for box in named(root, "txbxContent"):  # it lies amid a paragraph, which goes on after it
        box.append(box.makeelement("br"))
    pieces = []
    for element in named(root, "t", "altChunk", *_BREAKS):
        name = name_of(element)
        if name == "altChunk":
            pieces.append(f"\n{element.text or ''}\n")
        else:
            pieces.append(_BREAKS.get(name) or element.text or "")
    return "".join(pieces).strip()


def _chart_text(root: Element) -> str:
    """Its titles, and then its labels and values."""
    titles = _text(root)
    values = (value.text.strip() for value in named(root, "v", "pt") if value.text)
    return "\n".join(filter(None, [titles, *values]))
