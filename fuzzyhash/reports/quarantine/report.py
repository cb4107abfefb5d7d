"""Read back a JSON report, which someone may have edited since dedupe wrote it."""

import json
import os
import re
from typing import Any, cast

from fuzzyhash.errors import InputError
from fuzzyhash.reports.schema import FORMAT, VERSION, Report
from fuzzyhash.sources.text import decode

_REMEDY = "make one with: fuzzyhash dedupe FOLDER --format json > report.json"
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|,(?=\s*[]}])')


def parse_report(data: bytes, name: str) -> Report:
    """Return a report of groups of files, with all that `apply` relies on checked."""
    # Deleting the last line of a list leaves a comma behind, and means only one thing.
    text = _STRING_OR_TRAILING_COMMA.sub(lambda found: found[1] or " ", decode(data))
    try:
        report = json.loads(text, object_pairs_hook=_without_repeats)
        _check_kind(report)
        _check_entries(report)
    except json.JSONDecodeError as error:
        if not text.lstrip().startswith("{"):
            raise InputError(f"{name}: not a JSON report; {_REMEDY}") from None
        raise InputError(
            f"{name}: line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}); "
            "look for a comma or bracket left by an edit"
        ) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: {error}") from None
    return cast(Report, report)


def is_path(value: object) -> bool:
    try:
        return isinstance(value, str) and value != "" and b"\0" not in os.fsencode(value)
    except UnicodeError:
        return False


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Deleting the wrong lines can merge two groups, and JSON would silently keep half of each.
    entry: dict[str, Any] = {}
    for key, value in pairs:
        if key in entry:
            raise InputError(f'an entry has "{key}" twice; look for brackets lost in an edit')
        entry[key] = value
    return entry


def _check_kind(report: Any) -> None:
    if not isinstance(report, dict) or report.get("format") != FORMAT:
        raise InputError(f"not a fuzzyhash report; {_REMEDY}")
    if not isinstance(report.get("version"), int):
        raise InputError(f'"version" must be a number, not {report.get("version")!r}')
    if report["version"] != VERSION:
        raise InputError(
            f"the report has version {report.get('version')!r}, and this fuzzyhash reads "
            f"version {VERSION}; upgrade fuzzyhash or run dedupe again"
        )
    if report.get("kind") != "files":
        raise InputError(
            f'only files can be moved, and the report\'s "kind" is {report.get("kind")!r}; '
            "dedupe --output writes the records that are kept"
        )
    if "pairs" in report:
        raise InputError("pairs do not say which file to keep; run dedupe without --pairs")


def _check_entries(report: dict[str, Any]) -> None:
    if not (is_path(report.get("base")) and os.path.isabs(report["base"])):
        raise InputError('"base" must be the absolute path of the folder where dedupe ran')
    if not isinstance(report.get("settings"), dict):
        raise InputError('"settings" must be an object')
    against = report["settings"].get("against") or []
    for key, paths in ("links", report.get("links")), ("against", against):
        if not isinstance(paths, list) or not all(map(is_path, paths)):
            raise InputError(f'"{key}" must be a list of paths')
    for number, group in enumerate(_list(report, "groups", "the report"), 1):
        _check_file(group, "keep", f"group {number}")
        for place, duplicate in enumerate(_list(group, "duplicates", f"group {number}"), 1):
            _check_file(duplicate, "id", f"duplicate {place} of group {number}")


def _list(entry: dict[str, Any], key: str, where: str) -> list[Any]:
    if not isinstance(value := entry.get(key), list):
        raise InputError(f'{where} needs a list "{key}"')
    return value


def _check_file(entry: Any, key: str, where: str) -> None:
    if not isinstance(entry, dict) or not is_path(entry.get(key)):
        raise InputError(f'{where} needs "{key}", the path of a file')
    fingerprint = entry.get("fingerprint")
    if not isinstance(fingerprint, str) or not re.fullmatch("[0-9a-fA-F]{32}", fingerprint):
        raise InputError(f'{where} ({entry[key]}) needs the "fingerprint" that dedupe gave it')
    entry["fingerprint"] = fingerprint.lower()
