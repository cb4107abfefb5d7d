"""The JSON report of a search for passages. docs/passages.md describes it."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, NotRequired, TypedDict

from fuzzyhash.errors import InputError
from fuzzyhash.json_text import json_text
from fuzzyhash.reports.json import list_lines
from fuzzyhash.reports.schema import NoteEntry
from fuzzyhash.sources.text import decode

FORMAT = "fuzzyhash-passages"
VERSION = 1
_LISTS = ("passages", "skipped", "warnings")


class PlaceEntry(TypedDict):
    id: Any
    start: int
    end: int
    line: int | None  # None in binary data
    reference: bool
    extracted: NotRequired[bool]  # from a format such as HTML, whose own lines are others
    field: NotRequired[str]  # of a reference, if several are looked for, or one among files


class PassageEntry(TypedDict):
    words: int
    unit: str  # what `words` counts: "words", or "bytes"
    whole: bool
    fingerprints: dict[str, int]  # of the wordings that its places have, and how many have each
    places: list[PlaceEntry]


class PassageReport(TypedDict):
    format: str
    version: int
    base: str
    kind: str
    settings: dict[str, Any]
    documents: int
    references: int
    leaked: int
    too_short: int
    accepted: int
    passages: list[PassageEntry]
    skipped: list[NoteEntry]
    warnings: NotRequired[list[NoteEntry]]


def whereabouts(place: PlaceEntry, kind: str) -> str:
    """Where in its document a place is, for a person."""
    start, end, line = place["start"], place["end"], place["line"]
    if line is None:
        return f"bytes {start:#x}-{end:#x}"
    if "field" in place:
        return f"characters {start}-{end} of {place['field']}"
    if kind == "files":
        return f"line {line}{' of its text' * ('extracted' in place)}"
    return f"characters {start}-{end}"


def report_lines(outline: PassageReport, passages: Iterable[PassageEntry]) -> Iterator[str]:
    """The report's text, piece by piece, with a line for each place."""
    facts: dict[str, Any] = dict(outline)
    lists = {key: map(json_text, facts.pop(key)) for key in _LISTS}
    lists["passages"] = map(_passage_text, passages)
    yield "{\n"
    yield ",\n".join(f'  "{key}": {json_text(value)}' for key, value in facts.items())
    for key, entries in lists.items():
        yield ",\n"
        yield from list_lines(key, entries)
    yield "\n}\n"


def _passage_text(passage: PassageEntry) -> str:
    head = json_text({key: value for key, value in passage.items() if key != "places"})
    places = ",\n      ".join(map(json_text, passage["places"]))
    return f'{head[:-1]}, "places": [\n      {places}\n    ]}}'


def read_report(path: str) -> PassageReport:
    import msgspec  # writing a report does not wait for it

    with open(path, "rb") as file:
        text = decode(file.read())
    try:
        parsed = json.loads(text)
        if not isinstance(parsed, dict) or parsed.get("format") != FORMAT:
            raise ValueError("make one with: fuzzyhash passages PATH --format json")
        if parsed.get("version") != VERSION:
            raise ValueError(f"it has version {parsed.get('version')!r}; upgrade fuzzyhash")
        return msgspec.convert(parsed, PassageReport)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{path} is not a report of passages that can be read: {error}") from None
