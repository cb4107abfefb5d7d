"""A run's edges as the entries of its report, made a block at a time: there may be millions."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.edges import Edges
from fuzzyhash.duplicates.report import FORMAT, VERSION, GroupEntry, PairEntry, Report
from fuzzyhash.sources.walk import Skipped

BLOCK = 1 << 16


@dataclass
class Findings:
    kind: Literal["files", "records", "vectors"]
    settings: dict[str, Any]
    edges: Edges  # in the order in which they are to be told
    paired: bool
    documents: int  # that were compared, references aside
    references: int  # the positions below this
    sizes: NDArray[np.int64]
    name: Callable[[Sequence[int]], list[Any]]
    identify: Callable[[NDArray[Any]], NDArray[np.uint64]]  # fingerprints, as two words each
    skipped: list[Skipped] = field(default_factory=list)
    links: list[str] = field(default_factory=list)

    @cached_property
    def _fingerprints(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        return self.identify(self.edges.document), self.identify(self.edges.match)

    @cached_property
    def exact(self) -> NDArray[np.bool_]:
        return np.asarray(np.equal(*self._fingerprints).all(axis=1))

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(self.exact), BLOCK):
            block = slice(start, start + BLOCK)
            documents, matches, similarities, estimated = (column[block] for column in self.edges)
            yield from zip(
                self._described(documents, self._fingerprints[0][block]),
                self._described(matches, self._fingerprints[1][block]),
                similarities.tolist(),
                self.exact[block].tolist(),
                estimated.tolist(),
                strict=True,
            )

    def _described(self, positions: NDArray[Any], words: NDArray[Any]) -> Iterator[tuple[Any, ...]]:
        numbers = positions.tolist()
        fingerprints = words.astype(">u8").tobytes().hex(" ", 16).split()
        sizes = self.sizes[positions].tolist()
        return zip(numbers, self.name(numbers), sizes, fingerprints, strict=True)

    def groups(self) -> Iterator[GroupEntry]:
        for (position, keep, size, fingerprint), rows in groupby(self._rows(), lambda row: row[1]):
            yield {
                "keep": keep,
                "size": size,
                "fingerprint": fingerprint,
                "reference": position < self.references,
                "duplicates": [
                    {
                        "id": document[1],
                        "similarity": similarity,
                        "size": document[2],
                        "fingerprint": document[3],
                        "exact": exact,
                        "estimated": estimated,
                    }
                    for document, _, similarity, exact, estimated in rows
                ],
            }

    def pairs(self) -> Iterator[PairEntry]:
        for a, b, score, exact, estimated in self._rows():
            yield {
                "a": a[1],
                "b": b[1],
                "similarity": score,
                "exact": exact,
                "estimated": estimated,
            }

    def outline(self) -> Report:
        """The report without its groups or pairs."""
        return {
            "format": FORMAT,
            "version": VERSION,
            "base": os.getcwd(),
            "kind": self.kind,
            "settings": self.settings,
            "documents": self.documents,
            "skipped": [{"id": each.id, "reason": each.reason} for each in self.skipped],
            "links": self.links,
        }

    def report(self) -> Report:
        report = self.outline()
        if self.paired:
            report["pairs"] = list(self.pairs())
        else:
            report["groups"] = list(self.groups())
        return report
