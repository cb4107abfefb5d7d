"""The HTML report: one file that needs no network, on which a person reviews what a run found.

Users' names and text travel in it as JSON, and the script sets them only as text.
"""

import json
import os
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template

from fuzzyhash.errors import OptionError
from fuzzyhash.reports.page.data import Located, page_data
from fuzzyhash.reports.page.details import ReadFields, ReadText
from fuzzyhash.reports.schema import Report
from fuzzyhash.sources.walk import File
from fuzzyhash.storage.atomic import replacing

__all__ = ["Located", "fill_page", "without_earlier_page", "write_page"]

TITLE = " · fuzzyhash</title>".encode()  # tells our pages from others
_PIECE = 1 << 20  # characters. Whole copies of the data would take much memory
_POLICY = "default-src 'none'; img-src data:"
# They are joined into one script. Each opens by saying what its job is.
SCRIPTS = (
    "text",
    "review",
    "saving",
    "filters",
    "details",
    "groups",
    "overview",
    "thresholds",
    "main",
)


def write_page(
    report: Report,
    read_text: ReadText,
    path: str | os.PathLike[str],
    read_fields: ReadFields | None = None,
    threads: int = 1,
) -> None:
    """`read_text` gives a document's content by its id, and `read_fields` the fields of many
    records that were not compared. Vectors and exact copies of files are not read. If reading
    raises OSError or FuzzyHashError, the page says so in that place."""
    fill_page("page.html", SCRIPTS, page_data(report, read_text, read_fields, threads), path)


def fill_page(
    template: str, scripts: tuple[str, ...], data: object, path: str | os.PathLike[str]
) -> None:
    style, script = _part("page.css"), "\n".join(_part(f"{name}.js") for name in scripts)
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    before, after = _part(template).split("$data")
    parts = {
        "policy": f"{_POLICY}; style-src {_hash(style)}; script-src {_hash(script)}",
        "style": style,
        "script": script,
    }
    with replacing(path) as file:
        file.write(Template(before).substitute(parts).encode())
        for start in range(0, len(text), _PIECE):
            piece = text[start : start + _PIECE].replace("<", "\\u003c")  # cannot end the element
            file.write(piece.encode("utf-8", "backslashreplace"))  # a lone surrogate, as in JSON
        file.write(Template(after).substitute(parts).encode())


def without_earlier_page(path: str, inputs: list[File]) -> list[File]:
    """The inputs but for a page of ours at `path`. OptionError if a page cannot go there."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise OptionError(f"the report must be a file in a folder that exists, not {path}")
    if not os.path.isfile(path):
        return inputs
    with open(path, "rb") as file:
        if (head := file.read(1024)) and TITLE not in head:
            raise OptionError(f"{path} exists and is not a report: choose another name")
    size = os.path.getsize(path)
    return [each for each in inputs if each.size != size or not os.path.samefile(each.path, path)]


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"


def _part(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")
