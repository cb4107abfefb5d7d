"""What the library returns: a run's findings, told in the user's ids."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.errors import OptionError, whole_number
from fuzzyhash.matches import Match, Pair
from fuzzyhash.notes import Note
from fuzzyhash.reports.thresholds import estimates


class Group(NamedTuple):
    """A keeper and its duplicates, closest first. Each meets the threshold against the keeper."""

    keep: Any
    duplicates: list[Match]


class Threshold(NamedTuple):
    """What a run at this threshold would find."""

    threshold: float
    duplicates: int  # about how many
    examples: list[Pair]  # the least similar, each a keeper and its duplicate


@dataclass(frozen=True)
class Result:
    """The groups that a run found, and what it keeps."""

    groups: list[Group]  # in the input order of their keepers
    kept: list[Any]  # every id that is not a duplicate, in input order
    repeats: list[Group]  # those of `groups` whose keeper is an id of `against`
    exact: frozenset[Any]  # duplicates whose content is identical to their keeper's
    estimated: frozenset[Any]  # duplicates so large that their score comes from a sample
    skipped: list[Note]  # inputs with nothing to compare, or that cannot be read; they are kept
    warnings: list[Note]
    pairs: list[Pair]  # if those were asked for; there are then no groups
    recall: float | None  # of many vectors: the share of a sample's matches that was found
    mask: NDArray[np.bool_] = field(compare=False)  # for each input, whether it is kept
    _threshold: float | None = field(compare=False)  # none for pairs
    _contents: NDArray[np.uint64] = field(compare=False)  # equal for duplicates that are identical

    def thresholds(
        self, thresholds: Iterable[float] | None = None, *, examples: int = 3
    ) -> list[Threshold]:
        """Estimate what higher thresholds would drop, without running again.

        By default they are the run's own and round ones up to 1. The `examples` of each are the
        least similar matches that meet it and do not meet the next.
        """
        if self._threshold is None:
            raise OptionError("a run with pairs=True chooses no keepers, so it drops nothing")
        examples = whole_number("examples", examples, 0, 1_000_000)
        matches = [(keep, match) for keep, duplicates in self.groups for match in duplicates]
        scores = np.array([match.similarity for _, match in matches])
        found = estimates(scores, self._contents, self._threshold, thresholds, examples)
        return [
            Threshold(threshold, count, [_as_pair(*matches[row]) for row in rows])
            for threshold, count, rows in found
        ]

    def __repr__(self) -> str:
        if self.pairs:
            return f"<Result: {len(self.pairs)} pairs>"
        duplicates = sum(len(group.duplicates) for group in self.groups)
        return (
            f"<Result: {len(self.groups)} groups, {duplicates} duplicates, {len(self.kept)} kept>"
        )


def as_result(findings: Findings) -> Result:
    rows = slice(0 if findings.paired else None)
    edges, name, references = findings.edges.take(rows), findings.name, findings.references
    matches = list(map(Match, name(edges.document), edges.similarity.tolist()))
    if findings.matcher.has_distance:
        matches = list(map(Match.at_distance, matches, edges.distance.tolist()))
    _give_verdicts(matches, findings)
    starts = np.flatnonzero(np.diff(edges.match.astype(np.int64), prepend=-1))
    keepers, spans = edges.match[starts], pairwise([*starts.tolist(), len(matches)])
    groups = [Group(id, matches[a:b]) for id, (a, b) in zip(name(keepers), spans, strict=True)]
    mask = np.ones(len(findings.sizes) - references, bool)
    mask[edges.document - references] = False
    return Result(
        groups=groups,
        kept=name(np.flatnonzero(mask) + references),
        repeats=groups[: np.count_nonzero(keepers < references)],
        exact=frozenset(matches[row].id for row in np.flatnonzero(findings.exact[rows]).tolist()),
        estimated=frozenset(matches[row].id for row in np.flatnonzero(edges.estimated).tolist()),
        skipped=findings.skipped,
        warnings=findings.warnings,
        pairs=as_pairs(findings) if findings.paired else [],
        recall=findings.matcher.recall,
        mask=mask,
        _threshold=None if findings.paired else findings.settings["threshold"],
        _contents=findings.fingerprints[0][rows, 0],
    )


def _as_pair(keep: Any, match: Match) -> Pair:
    pair = Pair(keep, *match).at_distance(match.distance)
    pair.verdict = match.verdict
    return pair


def as_pairs(findings: Findings) -> list[Pair]:
    edges, name = findings.edges, findings.name
    pairs = map(Pair, name(edges.document), name(edges.match), edges.similarity.tolist())
    if findings.matcher.has_distance:
        pairs = map(Pair.at_distance, pairs, edges.distance.tolist())
    listed = list(pairs)
    _give_verdicts(listed, findings)
    return listed


def _give_verdicts(matches: list[Any], findings: Findings) -> None:
    for match, verdict in zip(matches, findings.verdicts(), strict=False):
        if verdict != "similar":
            match.verdict = verdict
