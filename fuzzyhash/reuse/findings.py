"""What a search for passages found, and its entries in a report, made a block at a time."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.edges import ranges
from fuzzyhash.notes import Note
from fuzzyhash.reports.passages import FORMAT, VERSION, PassageEntry, PassageReport, PlaceEntry
from fuzzyhash.reports.schema import note_entry
from fuzzyhash.reuse.check import Stretches
from fuzzyhash.reuse.grouping import group, lengths, united, without_nested
from fuzzyhash.reuse.reading import whole
from fuzzyhash.reuse.run import find_matches
from fuzzyhash.reuse.settings import Settings
from fuzzyhash.sources.inputs import Inputs

BLOCK = 1 << 14
MOSTLY = 0.5


class Findings:
    """It reads ids and text as they are asked for, and so lasts only as long as its run."""

    def __init__(
        self, job: Job, inputs: Inputs, settings: Settings, fields: Sequence[str] = ()
    ) -> None:
        """With `fields`, the references are the same records once for each of those."""
        self.job, self.inputs, self.settings, self._fields = job, inputs, settings, fields
        self.references = inputs.references
        self.reference_items = self.references // (len(fields) or 1)
        matches, self._entries = find_matches(job, inputs, settings)
        self._matches, self._whole = without_nested(matches)
        if self.references:  # a reference that has leaked whole is no reason to say less of it
            self._whole[:] = False
        self.passages = group(self._matches, self._whole, settings)
        self.accepted = 0
        self.written: int | None = None  # records, if an output was asked for

    def __len__(self) -> int:
        return len(self.passages.words)

    def accept(self, known: list[bool]) -> None:
        """Leave out these passages."""
        kept = ~np.array(known, bool)[self.passages.of_matches]
        self._matches, self._whole, self.accepted = (
            self._matches[kept],
            self._whole[kept],
            sum(known),
        )
        self.passages = group(self._matches, self._whole, self.settings)

    def most_telling(self, most_whole: int) -> NDArray[np.intp]:
        """The passages for a person to read: near-duplicates come last, and only a few."""
        whole = self.passages.whole
        return np.append(np.flatnonzero(~whole), np.flatnonzero(whole)[:most_whole])

    def first_places(self, numbers: NDArray[np.intp], most: int) -> Stretches:
        """Of each of these passages in turn. However many references have one, some of its places
        are in other documents."""
        places, bounds = self.passages[:2]
        starts, stops = bounds[numbers], bounds[numbers + 1]
        passed = np.append(0, np.cumsum(places["position"] < self.references))
        surplus = np.minimum(passed[stops] - passed[starts] - most // 2, stops - starts - most)
        starts = starts + surplus.clip(0)
        return places.take(ranges(starts, np.minimum(stops, starts + most))[1])

    @cached_property
    def repeats(self) -> Stretches:
        """What stands in an earlier place too, in order. Of a passage's ends, a place counts only
        those that an earlier document has, so that cutting all this loses no more than edits."""
        found = [self._matches[:, 1]]
        if not self.references:
            places, bounds, words = self.passages[:3]
            owners = np.arange(len(words)).repeat(np.diff(bounds))
            first = places.take(bounds[owners])
            again = (places["position"] == first["position"]) & (places["first"] > first["first"])
            found.append(places[again & (lengths(places) <= lengths(first))])
        stretches = np.concatenate(found)
        return united(np.zeros(len(stretches)), stretches)[1]

    def removable(self) -> NDArray[np.int64]:
        """The documents that hold a reference's passage, or else are mostly repeats."""
        positions, heads = np.unique(self.repeats["position"], return_index=True)
        if not self.references and len(heads):
            repeated = np.add.reduceat(lengths(self.repeats), heads)
            positions = positions[repeated > MOSTLY * self.repeats["total"][heads]]
        return positions.astype(np.int64)

    @cached_property
    def _holds_one(self) -> NDArray[np.bool_]:
        holds = np.zeros(len(self.inputs.corpus.sizes), bool)
        holds[self.passages.places["position"]] = True
        return holds

    @property
    def leaked(self) -> int:
        """How many reference items have a passage."""
        by_field = self._holds_one[: self.references].reshape(len(self._fields) or 1, -1)
        return int(by_field.any(axis=0).sum())

    @property
    def too_short(self) -> int:
        """How many have nothing that could be looked for."""
        short_fields = np.bincount(self._entries.too_short % (self.reference_items or 1))
        return int((short_fields == (len(self._fields) or 1)).sum())

    @property
    def holders(self) -> int:
        """How many other documents have a passage."""
        return int(self._holds_one[self.references :].sum())

    @property
    def documents(self) -> int:
        """How many were compared, references aside."""
        failed = sum(note.failed and note.id >= self.references for note in self._entries.notes)
        return len(self.inputs.new.sizes) - failed

    @cached_property
    def _notes(self) -> list[Note]:
        notes = self._entries.notes
        ids = self.job.ids(self.inputs, np.array([note.id for note in notes], np.int64))
        named = (Note(id, *note[1:]) for id, note in zip(ids, notes, strict=True))
        return [*self.inputs.notes, *self.inputs.corpus.changed(), *named]

    @property
    def skipped(self) -> list[Note]:
        return [note for note in self._notes if not note.is_warning]

    @property
    def warnings(self) -> list[Note]:
        return [note for note in self._notes if note.is_warning]

    def place_entries(self, places: Stretches) -> Iterator[PlaceEntry]:
        extracted = set(self._entries.extracted.tolist())
        for origin in range(0, len(places), BLOCK):
            block = places[origin : origin + BLOCK]
            ids = self.job.ids(self.inputs, block["position"])
            columns = (block[name].tolist() for name in ("position", "start", "end", "line"))
            for id, position, start, end, line in zip(ids, *columns, strict=True):
                place: PlaceEntry = {
                    "id": id,
                    "start": start,
                    "end": end,
                    "line": line or None,
                    "reference": position < self.references,
                }
                if position in extracted:
                    place["extracted"] = True
                if self._fields and position < self.references:
                    place["field"] = self._fields[position // self.reference_items]
                yield place

    def entries(self) -> Iterator[PassageEntry]:
        places, bounds, words, are_whole = self.passages[:4]
        described = self.place_entries(places)
        columns = words.tolist(), pairwise(bounds.tolist()), are_whole.tolist()
        for length, (start, stop), is_whole in zip(*columns, strict=True):
            own = list(islice(described, stop - start))
            wordings = Counter(places["fingerprint"][start:stop].tolist())
            yield {
                "words": length,
                "unit": "words" if own[0]["line"] else "bytes",
                "whole": is_whole,
                "fingerprints": {f"{key:08x}": count for key, count in wordings.items()},
                "places": own,
            }

    def excerpts(self, positions: NDArray[Any], starts: Any, ends: Any) -> list[Any]:
        """content[start:end] for each, with every document read once."""
        if not len(positions):
            return []
        distinct, numbers = np.unique(positions, return_inverse=True)
        documents = Subset(self.inputs.corpus, distinct)
        return self.job.call(partial(_excerpts, documents, numbers, starts, ends))

    def outline(self) -> PassageReport:
        """The report without its passages."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "base": os.getcwd(),
            "kind": self.inputs.unit,
            "settings": self.settings._asdict(),
            "documents": self.documents,
            "references": self.reference_items,
            "leaked": self.leaked,
            "too_short": self.too_short,
            "accepted": self.accepted,
            "passages": [],
            "skipped": list(map(note_entry, self.skipped)),
            "warnings": list(map(note_entry, self.warnings)),
        }


def _excerpts(documents: Subset, numbers: NDArray[Any], starts: Any, ends: Any) -> list[Any]:
    wanted: list[list[int]] = [[] for _ in range(len(documents))]
    for row, number in enumerate(numbers.tolist()):
        wanted[number].append(row)
    found: list[Any] = list(map(slice, starts.tolist(), ends.tolist()))
    for rows, content in zip(wanted, map(whole, documents.one_by_one()), strict=True):
        for row in rows:
            found[row] = content[found[row]]
    return found
