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
    """With `similar`, every duplicate that nobody has decided on counts as approved."""
    own = [Fate(entry, _hold(group, entry, similar)) for entry in group["duplicates"]]
    # Of exact copies that are all held, one is enough: a spared one, or else the first.
    staying: dict[str, DuplicateEntry] = {}
    for entry, hold, _ in sorted(own, key=lambda fate: fate.hold is not Hold.SPARED):
        if hold:
            staying.setdefault(entry["fingerprint"], entry)
    for fate in own:
        twin = staying.get(fate.entry["fingerprint"])
        is_second_copy = fate.hold not in (None, Hold.SPARED) and twin is not fate.entry
        yield Fate(fate.entry, twin=twin) if is_second_copy else fate


def _hold(group: GroupEntry, entry: DuplicateEntry, similar: bool) -> Hold | None:
    if entry.get("decision") == "spared":
        return Hold.SPARED
    if entry["fingerprint"] == group["fingerprint"]:  # whatever an edited verdict says
        return None
    if "compared_with" in entry:
        return Hold.NOT_COMPARED
    if entry["verdict"] == "same" or entry.get("decision") == "approved" or similar:
        return None
    return Hold.UNREVIEWED
