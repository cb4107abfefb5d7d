"""A run's edges as the entries of its report, made a block at a time: there may be millions."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.pipeline import Outcome
from fuzzyhash.duplicates.results import in_group_order, in_pair_order, unmatched_notes
from fuzzyhash.edges import Edges
from fuzzyhash.notes import Note
from fuzzyhash.reports.schema import FORMAT, VERSION, GroupEntry, PairEntry, Report, note_entry
from fuzzyhash.sources.corpus import Corpus, ids_at

BLOCK = 1 << 16
SCORED_DIRECTLY = ("minhash", "cosine")  # the others measure a distance between digests


@dataclass
class Findings:
    kind: Literal["files", "records", "vectors"]
    settings: dict[str, Any]
    edges: Edges  # in the order in which they are to be told
    paired: bool
    documents: int  # that were compared, references aside
    references: int  # the positions below this
    sizes: NDArray[np.int64]
    name: Callable[[NDArray[Any]], list[Any]]
    identify: Callable[[NDArray[Any]], NDArray[np.uint64]]  # fingerprints, as two words each
    skipped: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)
    links: list[str] = field(default_factory=list)

    @cached_property
    def _fingerprints(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        return self.identify(self.edges.document), self.identify(self.edges.match)

    @cached_property
    def exact(self) -> NDArray[np.bool_]:
        return np.asarray(np.equal(*self._fingerprints).all(axis=1))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        """For each edge: its document, its match, and how alike they are."""
        for start in range(0, len(self.exact), BLOCK):
            block = slice(start, start + BLOCK)
            edges = self.edges.take(block)
            measures = {
                "similarity": edges.similarity.tolist(),
                "verdict": np.where(self.exact[block], "exact", "similar").tolist(),
                "exact": self.exact[block].tolist(),
                "estimated": edges.estimated.tolist(),
            }
            if self.settings["method"] not in SCORED_DIRECTLY:
                measures["distance"] = edges.distance.astype(int).tolist()
            yield from zip(
                self._described(edges.document, self._fingerprints[0][block]),
                self._described(edges.match, self._fingerprints[1][block]),
                map(zip, repeat(measures), zip(*measures.values(), strict=True)),
                strict=True,
            )

    def _described(self, positions: NDArray[Any], words: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
        fingerprints = words.astype(">u8").tobytes().hex(" ", 16).split()
        sizes = self.sizes[positions].tolist()
        return zip(positions.tolist(), self.name(positions), sizes, fingerprints, strict=True)

    def groups(self) -> Iterator[GroupEntry]:
        for (position, keep, size, fingerprint), rows in groupby(self._rows(), itemgetter(1)):
            duplicates: list[Any] = [
                {"id": id, **dict(measures), "size": own_size, "fingerprint": own_fingerprint}
                for (_, id, own_size, own_fingerprint), _, measures in rows
            ]
            yield {
                "keep": keep,
                "size": size,
                "fingerprint": fingerprint,
                "reference": position < self.references,
                "duplicates": duplicates,
            }

    def pairs(self) -> Iterator[PairEntry]:
        for a, b, measures in self._rows():
            yield cast(PairEntry, {"a": a[1], "b": b[1], **dict(measures)})

    def outline(self) -> Report:
        """The report without its groups or pairs."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "base": os.getcwd(),
            "kind": self.kind,
            "settings": self.settings,
            "documents": self.documents,
            "skipped": list(map(note_entry, self.skipped)),
            "warnings": list(map(note_entry, self.warnings)),
            "links": self.links,
        }

    def report(self) -> Report:
        report = self.outline()
        if self.paired:
            report["pairs"] = list(self.pairs())
        else:
            report["groups"] = list(self.groups())
        return report


def findings_of(kind: Any, job: Job, corpus: Corpus, references: int, outcome: Outcome) -> Findings:
    settings, (edges, survey) = job.settings, outcome

    def name(positions: NDArray[Any]) -> list[Any]:
        if kind == "records" and len(positions):  # an id may be a field of its record
            return job.call(Subset(corpus, positions).ids)
        return ids_at(corpus.ids, positions.tolist())

    notes = unmatched_notes(survey, edges)
    ids = name(np.array([note.id for note in notes], np.int64))
    skipped, warnings, documents = corpus.changed(), [], len(corpus.sizes) - references
    for id, note in zip(ids, notes, strict=True):
        if note.is_warning:
            warnings.append(note._replace(id=id))
        else:
            skipped.append(note._replace(id=id))
            documents -= note.id >= references
    directed = settings.containment
    return Findings(
        kind=kind,
        settings=settings.describe(),
        edges=in_pair_order(edges, directed=directed) if settings.pairs else in_group_order(edges),
        paired=settings.pairs,
        documents=documents,
        references=references,
        sizes=corpus.sizes,
        name=name,
        identify=survey.fingerprints,
        skipped=skipped,
        warnings=warnings,
    )
