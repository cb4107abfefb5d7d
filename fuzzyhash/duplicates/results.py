"""What `dedupe` and `pairs` return: edges between positions, told in the user's ids."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.edges import Edges
from fuzzyhash.matches import Match, Pair
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import ids_at


class Group(NamedTuple):
    """A keeper and its duplicates, closest first. Each meets the threshold against the keeper."""

    keep: Any
    duplicates: list[Match]


@dataclass(frozen=True)
class Result:
    groups: list[Group]  # in the input order of their keepers
    kept: list[Any]  # every id that is not a duplicate, in input order
    repeats: list[Group]  # those of `groups` whose keeper is an id of `against`
    exact: frozenset[Any]  # duplicates whose content is identical to their keeper's
    estimated: frozenset[Any]  # duplicates so large that their score comes from a sample
    skipped: list[Note]  # inputs with nothing to compare; they are kept

    def __repr__(self) -> str:
        duplicates = sum(len(group.duplicates) for group in self.groups)
        return (
            f"<Result: {len(self.groups)} groups, {duplicates} duplicates, {len(self.kept)} kept>"
        )


def in_group_order(edges: Edges) -> Edges:
    return edges.take(np.lexsort((edges.document, -edges.similarity, edges.match)))


def group_spans(edges: Edges) -> Iterator[tuple[int, int]]:
    """Where each group starts and stops in edges that are in group order."""
    starts = np.flatnonzero(np.diff(edges.match.astype(np.int64), prepend=-1))
    return pairwise([*starts.tolist(), len(edges.match)])


def in_pair_order(edges: Edges, *, directed: bool) -> Edges:
    """Sorted, with `document` as a pair's `a`: the earlier input, unless pairs are `directed`."""
    if not directed:
        ends = edges.document, edges.match
        edges = edges._replace(document=np.minimum(*ends), match=np.maximum(*ends))
    return edges.take(np.lexsort((edges.match, edges.document)))


def kept_mask(edges: Edges, total: int) -> NDArray[np.bool_]:
    kept = np.ones(total, bool)
    kept[edges.document] = False
    return kept


def unmatched_notes(survey: Sketches, edges: Edges) -> list[Note]:
    """The survey's notes, less those that a match settles: a document without a digest has a copy,
    or one in a guessed encoding matches a file of other bytes."""
    notes = list(survey.notes())
    positions = np.array([note.id for note in notes], np.uint32)
    ends = np.stack([edges.document, edges.match])
    ends = ends[:, np.isin(ends, positions, kind="table").any(axis=0)]
    matched = np.isin(positions, ends, kind="table")
    confirmed = np.isin(positions, ends[:, ~survey.are_copies(*ends)], kind="table")
    return [
        note
        for note, found, sure in zip(notes, matched, confirmed, strict=True)
        if not (sure if note.code == Code.GUESSED_ENCODING else found and not note.is_warning)
    ]


def as_result(edges: Edges, survey: Sketches, ids: Sequence[Any], references: int) -> Result:
    edges = in_group_order(edges)
    matches = list(map(Match, _named(edges.document, ids), edges.similarity.tolist()))
    if edges.distance.any():
        matches = list(map(Match.at_distance, matches, edges.distance.tolist()))
    keepers = edges.match.tolist()
    groups = [Group(ids[keepers[start]], matches[start:stop]) for start, stop in group_spans(edges)]
    kept = kept_mask(edges, len(ids))
    kept[:references] = False
    exact = survey.are_copies(edges.document, edges.match)
    return Result(
        groups,
        _named(np.flatnonzero(kept), ids),
        groups[: len({keeper for keeper in keepers if keeper < references})],
        frozenset(_named(edges.document[exact], ids)),
        frozenset(_named(edges.document[edges.estimated], ids)),
        [note._replace(id=ids[note.id]) for note in unmatched_notes(survey, edges)],
    )


def as_pairs(edges: Edges, ids: Sequence[Any]) -> list[Pair]:
    ends = _named(edges.document, ids), _named(edges.match, ids)
    pairs = map(Pair, *ends, edges.similarity.tolist())
    if edges.distance.any():
        pairs = map(Pair.at_distance, pairs, edges.distance.tolist())
    return list(pairs)


def _named(positions: NDArray[Any], ids: Sequence[Any]) -> list[Any]:
    return ids_at(ids, positions.tolist())
