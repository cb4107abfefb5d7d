"""What `apply` needs of a report, beyond its being a valid one."""

import os
import re
from typing import Any

from fuzzyhash.errors import InputError
from fuzzyhash.reports.json import parse_report
from fuzzyhash.reports.schema import Report


def parse_report_of_files(data: bytes, name: str) -> Report:
    """Return a report of groups of files, with all that `apply` relies on checked."""
    report = parse_report(data, name)
    try:
        _check_kind(report)
        _check_paths(report)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return report


def is_path(value: object) -> bool:
    try:
        return isinstance(value, str) and value != "" and b"\0" not in os.fsencode(value)
    except UnicodeError:
        return False


def _check_kind(report: Report) -> None:
    if report["kind"] != "files":
        raise InputError(
            f'only files can be moved, and the report\'s "kind" is {report["kind"]!r}; '
            "dedupe --output writes the records that are kept"
        )
    if "pairs" in report:
        raise InputError("pairs do not say which file to keep; run dedupe without --pairs")


def _check_paths(report: Report) -> None:
    if not (is_path(report["base"]) and os.path.isabs(report["base"])):
        raise InputError('"base" must be the absolute path of the folder where dedupe ran')
    against = report["settings"].get("against") or []
    for key, paths in ("links", report["links"]), ("against", against):
        if not isinstance(paths, list) or not all(map(is_path, paths)):
            raise InputError(f'"{key}" must be a list of paths')
    for number, group in enumerate(report["groups"], 1):
        _check_file(group, "keep", f"group {number}")
        for place, duplicate in enumerate(group["duplicates"], 1):
            _check_file(duplicate, "id", f"duplicate {place} of group {number}")


def _check_file(entry: Any, key: str, where: str) -> None:
    if not is_path(entry[key]):
        raise InputError(f'{where} needs "{key}", the path of a file')
    if not re.fullmatch("[0-9a-fA-F]{32}", entry["fingerprint"]):
        raise InputError(f'{where} ({entry[key]}) needs the "fingerprint" that dedupe gave it')
    entry["fingerprint"] = entry["fingerprint"].lower()
