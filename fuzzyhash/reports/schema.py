"""The JSON report of a run. docs/dedupe.md describes it."""

from typing import Any, Literal, NotRequired, TypedDict

FORMAT = "fuzzyhash-report"
VERSION = 1


class DuplicateEntry(TypedDict):
    id: Any
    similarity: float
    size: int
    fingerprint: str
    exact: bool
    estimated: bool
    distance: NotRequired[int]


class GroupEntry(TypedDict):
    keep: Any
    size: int
    fingerprint: str
    reference: bool
    duplicates: list[DuplicateEntry]


class PairEntry(TypedDict):
    a: Any
    b: Any
    similarity: float
    exact: bool
    estimated: bool
    distance: NotRequired[int]


class SkippedEntry(TypedDict):
    id: Any
    reason: str


class Report(TypedDict):
    format: str
    version: int
    base: str
    kind: Literal["files", "records", "vectors"]
    settings: dict[str, Any]
    documents: int
    groups: NotRequired[list[GroupEntry]]
    pairs: NotRequired[list[PairEntry]]
    skipped: list[SkippedEntry]
    warnings: NotRequired[list[SkippedEntry]]
    links: list[str]
