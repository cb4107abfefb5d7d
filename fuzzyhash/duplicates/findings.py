"""What a run found: its edges, and their entries in a report, made a block at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, repeat
from math import inf
from operator import itemgetter
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Matcher
from fuzzyhash.duplicates.stages.copies import Copies
from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.duplicates.stages.verdicts import are_same
from fuzzyhash.edges import Edges
from fuzzyhash.notes import Code, Note
from fuzzyhash.reports.schema import (
    FORMAT,
    VERSION,
    GroupEntry,
    MatchVerdict,
    PairEntry,
    Report,
    note_entry,
)
from fuzzyhash.sources.documents.enclosures import NONE, Enclosures, differences
from fuzzyhash.sources.inputs import Inputs

BLOCK, ENTRY_MEMORY = 1 << 16, 4096  # edges, and bytes for each while it is described
SAMPLED = 64
_VERDICTS = np.array(["similar", "same", "exact"], object)


@dataclass
class Findings:
    """It reads ids and fingerprints as they are asked for, and so lasts only as long as its run."""

    job: Job
    inputs: Inputs
    sketches: Sketches
    edges: Edges
    matcher: Matcher
    paired: bool
    settings: dict[str, Any]
    turned_down: int  # matches that rested on boilerplate
    clusters: NDArray[np.int64] | None  # of each new document, if they were asked for
    copies: Copies
    accepted: int = 0  # known matches, which are left out
    written: int | None = None  # records, if an output was asked for

    def __post_init__(self) -> None:
        self.kind, self.sizes = self.inputs.unit, self.inputs.corpus.sizes
        self.references = self.inputs.references
        self.edges = self._in_order(self.edges)
        self.same = self._find_same()

    def _in_order(self, edges: Edges) -> Edges:
        if not self.paired:
            order: list[Any] = [edges.document, -edges.similarity, edges.match]
            if self.kind == "files":  # of duplicates that copy each other, `apply` leaves the first
                later = self.copies.copy[np.isin(self.copies.original, edges.document)]
                order.insert(1, np.isin(edges.document, later))
            return edges.take(np.lexsort(order))
        if not self.matcher.directed:  # a pair's `a` is its `document`, and the earlier input
            ends = edges.document, edges.match
            edges = edges._replace(document=np.minimum(*ends), match=np.maximum(*ends))
        return edges.take(np.lexsort((edges.match, edges.document)))

    @property
    def indexed(self) -> NDArray[np.bool_]:
        """For each edge, whether it leads to an entry of an index."""
        return np.minimum(self.edges.document, self.edges.match) < self.inputs.entries

    def _find_same(self) -> NDArray[np.bool_]:
        same = np.zeros(len(self.edges.match), bool)
        if self.kind == "files":
            # Files that say the same have equal shingles, but not equal bytes.
            rows = ~self.exact & ((self.edges.similarity == 1) | (not self.matcher.reads_text))
            rows &= ~self.indexed
            if rows.any():
                edges = self.edges.take(rows)
                same[rows] = are_same(self.job, self.inputs.corpus, self.sketches, edges)
        return same

    def accepting(self, known: NDArray[np.bool_]) -> Self:
        """Without the edges that are `known`."""
        rest = replace(self, edges=self.edges.take(~known), accepted=int(known.sum()))
        rest._open_notes = self._open_notes  # a known match settles a note too
        return rest

    def verdicts(self, rows: slice = slice(None)) -> list[MatchVerdict]:
        return _VERDICTS.take(2 * self.exact[rows] + self.same[rows]).tolist()  # type: ignore[no-any-return]

    def name(self, positions: NDArray[Any]) -> list[Any]:
        return self.job.ids(self.inputs, positions)

    def openings(self, positions: NDArray[Any]) -> list[str]:
        """A few words of each record. They are cut where it is read, which may be on a worker."""
        distinct, places = np.unique(positions, return_inverse=True)
        openings = self.job.call(Subset(self.inputs.corpus, distinct).openings)
        return [openings[place] for place in places.tolist()]

    def usual_length(self) -> float:
        """The median length of a few new records that are not empty, spread over the input."""
        step = 1 + (len(self.sizes) - self.references) // SAMPLED
        new = np.arange(self.references, len(self.sizes), step)
        lengths = sorted(filter(None, self.job.call(Subset(self.inputs.corpus, new).lengths)))
        return lengths[len(lengths) // 2] if lengths else inf

    def renamed(self, name: Callable[[NDArray[Any]], list[Any]]) -> "Findings":
        """The same findings, with what `name` gives for some positions in place of their ids."""
        view = copy(self)
        view.name = name  # type: ignore[method-assign, assignment]
        return view

    @cached_property
    def fingerprints(self) -> list[NDArray[np.uint64]]:
        """Of each edge's document, and of its match."""
        return [self.sketches.fingerprints(end) for end in (self.edges.document, self.edges.match)]

    @cached_property
    def exact(self) -> NDArray[np.bool_]:
        return np.asarray(np.equal(*self.fingerprints).all(axis=1))

    @cached_property
    def _open_notes(self) -> list[Note]:
        """The notes by position, less those that a match settles: a document without a digest has
        a copy, or one in a guessed encoding matches a file of other bytes."""
        notes = list(self.sketches.notes())
        positions = np.array([note.id for note in notes], np.uint32)
        ends = np.stack([self.edges.document, self.edges.match])
        matched = np.isin(positions, ends, kind="table")
        confirmed = np.isin(positions, ends[:, ~self.exact], kind="table")
        return [
            note
            for note, found, sure in zip(notes, matched, confirmed, strict=True)
            if not (sure if note.code == Code.GUESSED_ENCODING else found and not note.is_warning)
        ]

    @cached_property
    def _notes(self) -> list[Note]:
        ids = self.name(np.array([note.id for note in self._open_notes], np.int64))
        named = (Note(id, *note[1:]) for id, note in zip(ids, self._open_notes, strict=True))
        return [*self.inputs.notes, *self.inputs.corpus.changed(), *named]

    @property
    def skipped(self) -> list[Note]:
        return [note for note in self._notes if not note.is_warning]

    @property
    def warnings(self) -> list[Note]:
        warned = [note for note in self._notes if note.is_warning]
        counts = Counter(note.reason for note in warned if note.code == Code.NOT_DECODED)
        many = {reason: count for reason, count in counts.items() if count > 1}
        return [
            *(Note(f"{n:,} pictures", reason, Code.NOT_DECODED) for reason, n in many.items()),
            *(note for note in warned if note.reason not in many),
        ]

    @property
    def documents(self) -> int:
        """How many were compared, references aside."""
        new = (note for note in self._open_notes if note.id >= self.references)
        return len(self.sizes) - self.references - sum(not note.is_warning for note in new)

    def blocks(self) -> Iterator[slice]:
        """As many edges at a time as can be described within the memory limit."""
        step = min(self.job.task_memory // ENTRY_MEMORY + 1, BLOCK)
        return (slice(start, start + step) for start in range(0, len(self.edges.match), step))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        """For each edge: its document, its match, and how alike they are."""
        for block in self.blocks():
            edges = self.edges.take(block)
            measures = {
                "similarity": edges.similarity.tolist(),
                "verdict": self.verdicts(block),
                "exact": self.exact[block].tolist(),
                "estimated": edges.estimated.tolist(),
            }
            if self.matcher.has_distance:
                measures["distance"] = edges.distance.astype(int).tolist()
            yield from zip(
                self._described(edges.document, self.fingerprints[0][block]),
                self._described(edges.match, self.fingerprints[1][block]),
                map(zip, repeat(measures), zip(*measures.values(), strict=True)),
                strict=True,
            )

    def _described(self, positions: NDArray[Any], words: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
        fingerprints = words.astype(">u8").tobytes().hex(" ", 16).split()
        sizes = self.sizes[positions].tolist()
        return zip(positions.tolist(), self.name(positions), sizes, fingerprints, strict=True)

    @cached_property
    def _enclosures(self) -> dict[int, Enclosures]:
        """Of the documents in a match that is not exact."""
        if self.kind != "files":
            return {}
        wanted = {
            *self.edges.document[~self.exact].tolist(),
            *self.edges.match[~self.exact].tolist(),
        }
        return {at: each for at, each in self.sketches.enclosures() if at in wanted}

    def _differences(self, a: tuple[Any, ...], b: tuple[Any, ...]) -> dict[str, list[str]]:
        """For two documents as `_described` gives them."""
        held = self._enclosures
        if (a[0] not in held and b[0] not in held) or a[3] == b[3]:
            return {}
        found = differences(held.get(a[0], NONE), held.get(b[0], NONE), str(a[1]), str(b[1]))
        return {"differences": found} if found else {}

    def groups(self, lazily: bool = False) -> Iterator[GroupEntry]:
        """`lazily`, a group's duplicates can be gone through once, before the next group."""
        for keeper, rows in groupby(self._rows(), itemgetter(1)):
            position, keep, size, fingerprint = keeper
            duplicates: Any = (
                {"id": own[1], **dict(measures), "size": own[2], "fingerprint": own[3]}
                | self._differences(own, match)
                for own, match, measures in rows
            )
            group: GroupEntry = {
                "keep": keep,
                "size": size,
                "fingerprint": fingerprint,
                "reference": position < self.references,
                "duplicates": duplicates if lazily else list(duplicates),
            }
            if position < self.inputs.entries:
                group["indexed"] = True
            yield group

    def pairs(self) -> Iterator[PairEntry]:
        for a, b, measures in self._rows():
            pair = {"a": a[1], "b": b[1], **dict(measures), **self._differences(a, b)}
            if a[0] < self.inputs.entries:
                pair["indexed"] = True
            yield cast(PairEntry, pair)

    def outline(self) -> Report:
        """The report without its groups or pairs."""
        report: Report = {
            "format": FORMAT,
            "version": VERSION,
            "base": os.getcwd(),
            "kind": self.kind,
            "settings": self.settings,
            "documents": self.documents,
            "turned_down": self.turned_down,
            "accepted": self.accepted,
            "skipped": list(map(note_entry, self.skipped)),
            "warnings": list(map(note_entry, self.warnings)),
            "links": self.inputs.links,
        }
        if self.matcher.recall is not None:
            report["recall"] = self.matcher.recall
        return report

    def report(self) -> Report:
        report = self.outline()
        if self.paired:
            report["pairs"] = list(self.pairs())
        else:
            report["groups"] = list(self.groups())
        return report
