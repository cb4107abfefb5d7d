"""The JSON report of a run, as it is written and as it is checked when read. docs/dedupe.md
describes it, and docs/review.md what a review adds."""

from typing import Any, Literal, NotRequired, TypedDict

from fuzzyhash.notes import Note

FORMAT = "fuzzyhash-report"
VERSION = 2

MatchVerdict = Literal["exact", "same", "similar"]
Decision = Literal["approved", "spared"]


class MatchEntry(TypedDict):
    """How alike two documents are."""

    similarity: float
    verdict: MatchVerdict
    exact: bool
    estimated: bool
    distance: NotRequired[float]
    differences: NotRequired[list[str]]  # sentences on what one has besides text, and one lacks


class DuplicateEntry(MatchEntry):
    id: Any
    size: int
    fingerprint: str
    decision: NotRequired[Decision]
    compared_with: NotRequired[Any]  # the former keeper, if the measures hold for that alone


class GroupEntry(TypedDict):
    keep: Any
    size: int
    fingerprint: str
    reference: bool
    indexed: NotRequired[bool]  # the keeper is an entry of an index, whose content is not known
    former_keeper: NotRequired[Any]  # the scan's choice, if a review made another
    duplicates: list[DuplicateEntry]


class PairEntry(MatchEntry):
    a: Any
    b: Any
    indexed: NotRequired[bool]  # `a` is an entry of an index


class NoteEntry(TypedDict):
    id: Any
    reason: str
    code: NotRequired[str]  # version 1 has none


class Report(TypedDict):
    format: str
    version: int
    base: str
    kind: Literal["files", "records", "vectors"]
    settings: dict[str, Any]
    documents: int
    turned_down: NotRequired[int]  # matches that rested on boilerplate
    accepted: NotRequired[int]  # known duplicates, which are left out
    recall: NotRequired[float]  # of vectors: the share of a sample's matches that was found
    groups: NotRequired[list[GroupEntry]]
    pairs: NotRequired[list[PairEntry]]
    skipped: list[NoteEntry]
    warnings: NotRequired[list[NoteEntry]]
    links: list[str]


def note_entry(note: Note) -> NoteEntry:
    return {"id": note.id, "reason": note.reason, "code": note.code.value}
