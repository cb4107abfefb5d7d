"""The HTML report: one file that needs no network.

Users' names and text travel in it as JSON, and page.js sets them only as text. Its size and the
time to write it are bounded by the limits below, and the page says when one was reached.
"""

import json
import os
from base64 import b64encode
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from fuzzyhash.errors import FuzzyHashError, OptionError
from fuzzyhash.features.shingle import Content
from fuzzyhash.reports.diff import diff
from fuzzyhash.reports.schema import Report
from fuzzyhash.sources.walk import File
from fuzzyhash.storage.atomic import replacing

MOST_ROWS = 50_000
MOST_ROWS_OF_GROUP = 1_000
MOST_SKIPPED = 1_000
LONGEST_NAME = 500
# In characters: for the whole page, and for one duplicate.
MOST_READ, MOST_READ_OF_ONE = 100_000_000, 500_000
MOST_SHOWN, MOST_SHOWN_OF_ONE = 8_000_000, 10_000
LONGEST_PART = 400
TITLE = "<title>Near-duplicates · fuzzyhash</title>".encode()  # tells our pages from others

ReadText = Callable[[Any], Content]
Json = dict[str, Any]


def write_page(report: Report, read_text: ReadText, path: str | os.PathLike[str]) -> None:
    """`read_text` gives a document's content by its id. It is not called for exact copies or for
    vectors, and if it raises OSError or FuzzyHashError the page says so in that place."""
    style, script, frame = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("css", "js", "html")
    )
    data = json.dumps(_page_data(report, read_text), ensure_ascii=False, separators=(",", ":"))
    page = Template(frame).substitute(
        policy=f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}",
        style=style,
        script=script,
        data=data.replace("<", "\\u003c"),  # so that no text can end the element
    )
    with replacing(path) as file:
        file.write(page.encode("utf-8", "backslashreplace"))  # a lone surrogate, as JSON spells it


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


def _page_data(report: Report, read_text: ReadText) -> Json:
    groups = _groups_of(report)
    rows = [row for group in groups for row in group["duplicates"]]
    histogram = [0] * 101
    for row in rows:
        histogram[_percent(row)] += 1
    listed = _within_limits(groups)
    differ = _Differ(read_text, [row for group in listed for row in group["duplicates"]])
    has_text = report["kind"] != "vectors"
    return {
        "kind": report["kind"],
        "pairs": "pairs" in report,
        "settings": {key: report["settings"].get(key) for key in _SETTINGS},
        "documents": report["documents"],
        "groupCount": len(groups),
        "rowCount": len(rows),
        "exactCount": sum(row["exact"] for row in rows),
        "size": sum(row.get("size", 0) for row in rows),
        "histogram": histogram,
        "groups": [_group(group, differ if has_text else None) for group in listed],
        "skippedCount": len(report["skipped"]),
        "skipped": [
            [_name(each["id"]), _name(each["reason"])] for each in report["skipped"][:MOST_SKIPPED]
        ],
    }


_SETTINGS = ("method", "threshold", "shingle", "keep", "containment")


def _groups_of(report: Report) -> list[Json]:
    """A pair is shown as a group of two in which neither is kept."""
    if "pairs" not in report:
        return [dict(group) for group in report["groups"]]
    return [
        {"keep": pair["a"], "duplicates": [{**pair, "id": pair["b"]}]} for pair in report["pairs"]
    ]


def _within_limits(groups: list[Json]) -> list[Json]:
    listed, room = [], MOST_ROWS
    for group in groups:
        if rows := group["duplicates"][: min(room, MOST_ROWS_OF_GROUP)]:
            listed.append({**group, "duplicates": rows, "count": len(group["duplicates"])})
            room -= len(rows)
    return listed


def _group(group: Json, differ: "_Differ | None") -> Json:
    rows = [
        {
            "name": _name(row["id"]),
            "percent": _percent(row),
            "size": row.get("size"),
            **{flag: True for flag in ("exact", "estimated") if row[flag]},
            **(differ.compare(group["keep"], row["id"]) if differ and not row["exact"] else {}),
        }
        for row in group["duplicates"]
    ]
    known: Json = {key: group[key] for key in ("size", "reference", "count") if key in group}
    return {"name": _name(group["keep"]), **known, "rows": rows}


def _percent(row: Json) -> int:
    # Rounded down, so that a score just short of 1 does not read as 100%.
    return max(0, min(100, int(row["similarity"] * 100 + 1e-9)))


def _name(value: object) -> str:
    name = str(value)
    return name if len(name) <= LONGEST_NAME else "…" + name[-LONGEST_NAME:]


class _Differ:
    """Shares the page's room for diffs among the duplicates."""

    def __init__(self, read_text: ReadText, rows: list[Json]) -> None:
        self._read_text = lru_cache(2)(read_text)  # a keeper is read once for its whole group
        self._waiting = sum(not row["exact"] for row in rows)
        self._to_read, self._to_show = MOST_READ, MOST_SHOWN

    def compare(self, keeper: Any, duplicate: Any) -> Json:
        share = min(MOST_SHOWN_OF_ONE, self._to_show // self._waiting + 1)
        self._waiting -= 1
        if self._to_read <= 0 or self._to_show <= 0:
            return {"remarks": ["The page is full; fuzzyhash compare --diff shows this one."]}
        try:
            texts = self._read_text(keeper), self._read_text(duplicate)
            found = diff(*texts, read=MOST_READ_OF_ONE, show=share, longest_part=LONGEST_PART)
        except (OSError, FuzzyHashError) as error:
            return {"remarks": [f"The text could not be read again: {_name(error)}"]}
        self._to_read -= found.characters_read
        self._to_show -= len(json.dumps(found.passages, ensure_ascii=False))
        return {"passages": found.passages, "remarks": found.remarks}
