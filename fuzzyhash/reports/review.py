"""Which duplicates of a group are spare, by their verdicts and the decisions of a review.

This reads only the report. page/review.js has the same rules, to show what `apply` will do.
"""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from fuzzyhash.reports.schema import DuplicateEntry, GroupEntry


class Hold(Enum):
    """Why a duplicate is meant to stay."""

    SPARED = "it was spared"
    UNREVIEWED = "it is only similar to its keeper, and was not approved"
    NOT_COMPARED = "it was not compared with the keeper that the review chose"


class Fate(NamedTuple):
    entry: DuplicateEntry
    hold: Hold | None = None  # None: it is spare
    twin: DuplicateEntry | None = None  # an exact copy that stays, if that is what makes it spare


def fates(group: GroupEntry, *, similar: bool = False) -> Iterator[Fate]:
    """For a group of files. With `similar`, all that are not spared count as approved."""
    own = [Fate(entry, _hold(group, entry, similar)) for entry in group["duplicates"]]
    held: dict[str, list[DuplicateEntry]] = {}
    for entry, hold, _ in own:
        if hold:
            held.setdefault(entry["fingerprint"], []).append(entry)
    # Of exact copies that are all held, one is enough: a spared one, or else the first, since the
    # scan lists first the one that it would keep.
    staying = {fingerprint: max(copies, key=is_spared) for fingerprint, copies in held.items()}
    for fate in own:
        twin = staying.get(fate.entry["fingerprint"])
        is_second_copy = fate.hold not in (None, Hold.SPARED) and twin is not fate.entry
        yield Fate(fate.entry, twin=twin) if is_second_copy else fate


def is_spared(entry: DuplicateEntry) -> bool:
    return entry.get("decision") == "spared"


def _hold(group: GroupEntry, entry: DuplicateEntry, similar: bool) -> Hold | None:
    if is_spared(entry):
        return Hold.SPARED
    if entry["fingerprint"] == group["fingerprint"]:  # whatever an edited verdict says
        return None
    if "compared_with" in entry:
        return Hold.NOT_COMPARED
    if entry["verdict"] == "same" or entry.get("decision") == "approved" or similar:
        return None
    return Hold.UNREVIEWED
