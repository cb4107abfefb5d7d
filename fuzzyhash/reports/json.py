"""Write the JSON report, and read back one that someone may have edited since."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from fuzzyhash.errors import InputError
from fuzzyhash.json_text import json_text
from fuzzyhash.reports.schema import FORMAT, VERSION, GroupEntry, PairEntry, Report
from fuzzyhash.sources.text import decode

_REMEDY = "make one with: fuzzyhash dedupe FOLDER --format json > report.json"
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[]}])')
_LAST_LISTS = ("skipped", "warnings", "links")
_CHOICES = {"verdict": '"exact", "same" or "similar"', "decision": '"approved" or "spared"'}


def report_lines(
    outline: Report,
    groups: Iterable[GroupEntry] | None = None,
    pairs: Iterable[PairEntry] | None = None,
) -> Iterator[str]:
    """The report's text, piece by piece, to be written as UTF-8. Groups or pairs that are not
    given are taken from `outline`.

    Each document has a line to itself. People edit the report by lines, and so does the page.
    """
    facts: dict[str, Any] = dict(outline)
    own_groups, own_pairs = facts.pop("groups", ()), facts.pop("pairs", None)
    lists = {key: facts.pop(key, ()) for key in _LAST_LISTS}
    yield "{\n"
    yield from (f'  "{key}": {json_text(value)},\n' for key, value in facts.items())
    if pairs is not None or own_pairs is not None:
        yield from list_lines("pairs", map(json_text, own_pairs if pairs is None else pairs))
    else:
        yield from _group_lines(own_groups if groups is None else groups)
    for key, entries in lists.items():
        yield ",\n"
        yield from list_lines(key, map(json_text, entries))
    yield "\n}\n"


def _group_lines(groups: Iterable[GroupEntry]) -> Iterator[str]:
    """A duplicate at a time, since one group may have millions."""
    yield '  "groups": ['
    comma = ""
    for group in groups:
        keeper = json_text({key: value for key, value in group.items() if key != "duplicates"})
        duplicates = map(json_text, group["duplicates"])
        yield f'{comma}\n    {keeper[:-1]}, "duplicates": [\n      {next(duplicates, "")}'
        yield from map(",\n      ".__add__, duplicates)
        yield "\n    ]}"
        comma = ","
    yield "\n  ]" if comma else "]"


def list_lines(key: str, entries: Iterable[str]) -> Iterator[str]:
    yield f'  "{key}": ['
    comma = ""
    for entry in entries:
        yield f"{comma}\n    {entry}"
        comma = ","
    yield "\n  ]" if comma else "]"


def read_report(path: str | os.PathLike[str]) -> Report:
    """A report of any kind and version, in the present version's form. It has "groups" or "pairs".
    InputError names the file, and the place of what is wrong with it."""
    with open(path, "rb") as file:
        return parse_report(file.read(), os.fspath(path))


def parse_report(data: bytes, name: str) -> Report:
    # Deleting the last line of a list leaves a comma behind, and means only one thing.
    text = _STRING_OR_TRAILING_COMMA.sub(lambda found: found[1] or " ", decode(data))
    try:
        # msgspec's own parser refuses the lone surrogates of names that are not UTF-8.
        return _validated(_upgraded(json.loads(text, object_pairs_hook=_without_repeats)))
    except json.JSONDecodeError as error:
        if not text.lstrip().startswith("{"):
            raise InputError(f"{name}: not a JSON report; {_REMEDY}") from None
        raise InputError(
            f"{name}: line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); "
            "look for a comma or bracket left by an edit"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Deleting the wrong lines can merge two groups, and JSON would silently keep half of each.
    entry: dict[str, Any] = {}
    for key, value in pairs:
        if key in entry:
            raise InputError(f'an entry has "{key}" twice; look for brackets lost in an edit')
        entry[key] = value
    return entry


def _upgraded(report: Any) -> Any:
    if not isinstance(report, dict) or report.get("format") != FORMAT:
        raise InputError(f"not a fuzzyhash report; {_REMEDY}")
    if not isinstance(version := report.get("version"), int):
        raise InputError(f'"version" must be a number, not {version!r}')
    if not 1 <= version <= VERSION:
        raise InputError(
            f"the report has version {version}, and this fuzzyhash reads versions 1 to {VERSION}; "
            "upgrade fuzzyhash or run dedupe again"
        )
    if version == 1:
        duplicates = [each for group in _at(report, "groups") for each in _at(group, "duplicates")]
        for match in duplicates + _at(report, "pairs"):
            with suppress(TypeError, AttributeError):  # validation says what is wrong with it
                match["verdict"] = "exact" if match.get("exact") else "similar"
    return report | {"version": VERSION}


def _at(entry: Any, key: str) -> list[Any]:
    found = entry.get(key) if isinstance(entry, dict) else None
    return found if isinstance(found, list) else []


def _validated(parsed: Any) -> Report:
    import msgspec  # writing a report does not wait for it

    try:
        report = msgspec.convert(parsed, Report)
    except msgspec.ValidationError as error:
        raise InputError(_in_plain_words(str(error))) from None
    if ("groups" in report) == ("pairs" in report):
        raise InputError('the report needs a list "groups" or a list "pairs", and not both')
    return report


def _in_plain_words(error: str) -> str:
    """Reword msgspec's "… - at `$.groups[0].duplicates[2].size`", counting from 1."""
    fault, _, path = error.partition(" - at ")
    steps = re.findall(r"\.(\w+)(?:\[(\d+)\])?", path)
    places = [
        f"{key[:-1]} {int(index) + 1}"
        for key, index in reversed(steps)
        if index and key in ("groups", "duplicates", "pairs")
    ]
    where = " of ".join(places) or "the report"
    if missing := re.search("missing required field `(.*)`", fault):
        within = f' in "{steps[-1][0]}"' if len(steps) > len(places) else ""
        return f'{where} needs "{missing[1]}"{within}'
    fault = fault[0].lower() + fault[1:].replace("`", "")
    if len(steps) == len(places):
        return f"{where} is malformed: {fault}"
    key = steps[-1][0]
    remedy = f"must be {_CHOICES[key]}" if key in _CHOICES else f"is malformed: {fault}"
    return f'"{key}" of {where} {remedy}'
