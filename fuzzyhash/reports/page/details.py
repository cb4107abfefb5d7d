"""What a row of the page shows when it is opened: a diff, thumbnails, or whole records."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from fuzzyhash.errors import FuzzyHashError
from fuzzyhash.features.pictures import is_picture
from fuzzyhash.features.shingle import Content
from fuzzyhash.reports.diff import diff, shortened
from fuzzyhash.reports.page.thumbnails import add_thumbnails

LONGEST_NAME = 500
# In characters: for the whole page, and for one duplicate.
MOST_READ, MOST_READ_OF_ONE = 100_000_000, 500_000
MOST_SHOWN, MOST_SHOWN_OF_ONE = 8_000_000, 10_000
LONGEST_PART = 400
MOST_OF_RECORDS = 8_000_000
SHORTEST_CUT, LONGEST_TEXT = 100, 5_000  # of a record's text, as room allows
MOST_FIELDS_NAMED = 5

Json = dict[str, Any]
ReadText = Callable[[Any], Content]
ReadFields = Callable[[list[Any]], list[dict[str, str]]]


def add_details(
    groups: list[Json], kind: str, read_text: ReadText, read_fields: ReadFields | None, threads: int
) -> None:
    """Put the details into the page's groups, in place of the ids by which they are read."""
    read_text = lru_cache(2)(read_text)  # a keeper is read once for its whole group
    if kind != "vectors":
        add_thumbnails(_add_diffs(groups, read_text), read_text, threads)
    if kind == "records":
        _add_records(groups, read_text, read_fields)
    for group in groups:
        for member in _members(group):
            del member["id"]


def short_name(value: object) -> str:
    name = str(value)
    return name if len(name) <= LONGEST_NAME else "…" + name[-LONGEST_NAME:]


def _members(group: Json) -> list[Json]:
    return [group["keeper"], *group["rows"]]


def _length(shown: object) -> int:
    return len(json.dumps(shown, ensure_ascii=False))


def _unreadable(error: Exception) -> str:
    return f"It could not be read again: {short_name(error)}"


def _add_diffs(groups: list[Json], read_text: ReadText) -> list[Json]:
    """A group has a diff for each content that is only similar. They share the page's room.

    Returns the groups that are of pictures.
    """
    wanted = [
        (group, content, id)
        for group in groups
        if not group.get("indexed")
        for content, id in {
            row["content"]: row["id"] for row in group["rows"] if row["verdict"] == "similar"
        }.items()
    ]
    to_read, to_show, of_pictures = MOST_READ, MOST_SHOWN, {}
    for done, (group, content, id) in enumerate(wanted):
        diffs = group.setdefault("diffs", {})
        if to_read <= 0 or to_show <= 0:
            diffs[content] = {"remarks": ["The page is full."], "is_partial": True}
            continue
        share = min(MOST_SHOWN_OF_ONE, to_show // (len(wanted) - done) + 1)
        limits = {"read": MOST_READ_OF_ONE, "show": share, "longest_part": LONGEST_PART}
        try:
            if is_picture(kept := read_text(group["keeper"]["id"])):
                of_pictures[group["number"]] = group
                diffs[content] = {"remarks": ["The page has no thumbnail of these pictures."]}
                continue
            found = diff(kept, read_text(id), right_first=True, **limits)
        except (OSError, FuzzyHashError) as error:
            diffs[content] = {"remarks": [_unreadable(error)]}
            continue
        diffs[content] = {key: value for key, value in found._asdict().items() if value}
        to_read -= diffs[content].pop("characters_read", 0)
        to_show -= _length(found.passages + found.spacing)
    return list(of_pictures.values())


def _add_records(groups: list[Json], read_text: ReadText, read_fields: ReadFields | None) -> None:
    """A keeper gets its text and fields, and a row those in which it differs; None is no field."""
    ids = [member["id"] for group in groups for member in _members(group)]
    try:
        records = iter(read_fields(ids) if read_fields else [{}] * len(ids))
        room, waiting = MOST_OF_RECORDS, len(ids)
        for group in groups:
            kept: dict[str, str] = {}
            for member in _members(group):
                own = next(records)
                fields = {
                    name: own.get(name) for name in kept | own if own.get(name) != kept.get(name)
                }
                if member is group["keeper"]:
                    kept = own
                elif fields and not group.get("indexed"):
                    member["differing"] = list(map(short_name, fields))[:MOST_FIELDS_NAMED]
                if room > 0:
                    record: Json = {"fields": list(fields.items())}
                    is_entry = group.get("indexed") and member is group["keeper"]
                    if member.get("verdict") != "exact" and not is_entry:
                        longest = max(SHORTEST_CUT, min(LONGEST_TEXT, room // waiting))
                        record["text"] = _text(read_text(member["id"]), longest)
                    member["record"] = record
                    room -= _length(record)
                waiting -= 1
    except (OSError, FuzzyHashError) as error:
        for group in groups:
            group["remark"] = _unreadable(error)


def _text(content: Content, longest: int) -> str:
    return shortened(content, longest) if isinstance(content, str) else "(binary)"
