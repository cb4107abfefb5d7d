"""What the page's script is given: the totals, the rows that it lists, and the report to save.

The size of this and the time to make it are bounded by the limits here and in `details`, and the
page says when one was reached.
"""

import zlib
from base64 import b64encode
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from heapq import nsmallest
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from fuzzyhash.reports.diff import SAME_TEXT, SPACING_LEGEND
from fuzzyhash.reports.json import report_lines
from fuzzyhash.reports.page.details import Json, ReadFields, ReadText, add_details, short_name
from fuzzyhash.reports.schema import NoteEntry, Report
from fuzzyhash.reports.thresholds import estimates

MOST_ROWS = 50_000
MOST_ROWS_OF_GROUP = 1_000
MOST_NOTES = 1_000
EXAMPLES = 2  # for each threshold
MOST_SAVED = 400_000_000  # bytes of report. A browser's longest string has about 500 million
_SETTINGS = ("method", "threshold", "shingle", "keep", "prefer", "containment")
_LIKENESS = {"similar": 0, "same": 1, "exact": 2}


class Located(NamedTuple):
    """May stand for an id in a report, to lead to its own document where records share an id."""

    id: object
    position: int

    def __str__(self) -> str:
        return str(self.id)


def page_data(
    report: Report, read_text: ReadText, read_fields: ReadFields | None, threads: int = 1
) -> Json:
    groups = _groups_of(report)
    rows = [row for group in groups for row in group["duplicates"]]
    percents = Counter(map(_percent, rows))
    thresholds = _thresholds(report, groups, rows)
    examples = {place for each in thresholds for place in each["examples"]}
    chosen = _least_similar(groups, examples)
    listed = [_group(number, groups[number], places) for number, places in chosen]
    add_details(listed, report["kind"], read_text, read_fields, threads)
    return {
        "kind": report["kind"],
        "pairs": "pairs" in report,
        "base": report["base"],
        "settings": {key: report["settings"].get(key) for key in _SETTINGS},
        "documents": report["documents"],
        "turnedDown": report.get("turned_down", 0),
        "accepted": report.get("accepted", 0),
        "groupCount": len(groups),
        "rowCount": len(rows),
        "verdicts": Counter(row["verdict"] for row in rows),
        "size": sum(row.get("size", 0) for row in rows),
        "histogram": [percents[percent] for percent in range(101)],
        "thresholds": thresholds,
        "groups": listed,
        "skipped": listed_notes(report["skipped"]),
        "warnings": listed_notes(report.get("warnings", [])),
        "sameText": SAME_TEXT,
        "spacingLegend": SPACING_LEGEND,
        **_packed(report),
    }


def _groups_of(report: Report) -> list[Json]:
    """A pair is shown as a group of two in which neither is kept."""
    if "pairs" not in report:
        return [dict(group) for group in report["groups"]]
    return [
        {
            "keep": pair["a"],
            "indexed": pair.get("indexed"),
            "duplicates": [{**pair, "id": pair["b"]}],
        }
        for pair in report["pairs"]
    ]


def _thresholds(report: Report, groups: list[Json], rows: list[Json]) -> list[Json]:
    """An example is the number of a group and a place in it."""
    lowest = report["settings"].get("threshold")
    if "pairs" in report or not rows or lowest is None:
        return []
    scores = np.array([row["similarity"] for row in rows])
    contents = np.array([hash(row["fingerprint"]) for row in rows])
    starts = list(accumulate((len(group["duplicates"]) for group in groups), initial=0))

    def place_of(row: int) -> tuple[int, int]:
        number = bisect_right(starts, row) - 1
        return number, row - starts[number]

    return [
        each._asdict() | {"examples": list(map(place_of, each.examples))}
        for each in estimates(scores, contents, lowest, None, EXAMPLES)
    ]


def _least_similar(
    groups: list[Json], examples: set[tuple[int, int]]
) -> list[tuple[int, list[int]]]:
    """The groups to list and the places of their rows, in the report's order. If some must be left
    out, those stay that most need a look, and the `examples`."""

    def ranked(number: int) -> list[tuple[int, float, int, int]]:
        rows = enumerate(groups[number]["duplicates"])
        ranks = ((_LIKENESS[row["verdict"]], row["similarity"], number, at) for at, row in rows)
        return nsmallest(MOST_ROWS_OF_GROUP, ranks)

    chosen = nsmallest(MOST_ROWS, (rank for at in range(len(groups)) for rank in ranked(at)))
    places: dict[int, list[int]] = {}
    for number, place in sorted({rank[2:] for rank in chosen} | examples):
        places.setdefault(number, []).append(place)
    return list(places.items())


def _group(number: int, group: Json, places: list[int]) -> Json:
    contents: dict[object, int] = {}

    def member(entry: Json, id: object, place: int) -> Json:
        """Members with the same `content` are exact copies. `details` takes the "id" out again."""
        content = contents.setdefault(entry.get("fingerprint", place), len(contents))
        known = {"size": entry["size"]} if "size" in entry else {}
        return {"id": id, "name": short_name(id), "place": place, "content": content, **known}

    def row(place: int) -> Json:
        entry = group["duplicates"][place]
        return {
            **member(entry, entry["id"], place),
            "percent": _percent(entry),
            **{
                key: entry[key] for key in ("verdict", "estimated", "differences") if entry.get(key)
            },
        }

    return {
        "number": number,
        "count": len(group["duplicates"]),
        **{key: True for key in ("reference", "indexed") if group.get(key)},
        "keeper": member({} if group.get("indexed") else group, group["keep"], -1),
        "rows": list(map(row, places)),
    }


def _percent(row: Json) -> int:
    # Rounded down, so that a score just short of 1 does not read as 100%.
    return max(0, min(100, int(row["similarity"] * 100 + 1e-9)))


def listed_notes(notes: list[NoteEntry]) -> Json:
    listed = [[short_name(each["id"]), short_name(each["reason"])] for each in notes[:MOST_NOTES]]
    return {"count": len(notes), "listed": listed}


def _packed(report: Report) -> Json:
    """The whole JSON report, compressed, and the key under which the browser keeps decisions."""
    packer, key, pieces, size = zlib.compressobj(1), sha256(), [], 0
    for piece in map(str.encode, _lines_with_plain_ids(report)):
        if (size := size + len(piece)) > MOST_SAVED:
            return {"packed": None}
        key.update(piece)
        pieces.append(packer.compress(piece))
    packed = b64encode(b"".join([*pieces, packer.flush()]))
    return {"packed": packed.decode(), "key": key.hexdigest()}


def _lines_with_plain_ids(report: Report) -> Iterator[str]:
    def plain(entry: Any, *keys: str) -> Any:
        return entry | {key: entry[key].id for key in keys if isinstance(entry[key], Located)}

    if "pairs" in report:
        return report_lines(report, pairs=(plain(pair, "a", "b") for pair in report["pairs"]))
    groups = (
        plain(group, "keep") | {"duplicates": [plain(each, "id") for each in group["duplicates"]]}
        for group in report["groups"]
    )
    return report_lines(report, groups)
