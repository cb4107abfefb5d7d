"""The fields that `--annotate` adds to every record. The rest of the record is copied."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import OptionError
from fuzzyhash.sources.compression import CHUNK
from fuzzyhash.sources.records.dataset import Dataset, Offsets
from fuzzyhash.sources.records.fields import spellings

NAMES = ("duplicate_of", "similarity", "cluster")


class Annotations(NamedTuple):
    clusters: NDArray[np.int64]  # of every record
    duplicates: Offsets  # ascending rows, to which the next two belong
    keepers: list[Any]
    similarities: NDArray[np.float64]
    numbered: bool  # whether the ids of all keepers are whole numbers

    def between(self, start: int, stop: int) -> "Annotations":
        own = slice(*np.searchsorted(self.duplicates, [start, stop]))
        duplicates = self.duplicates[own] - start, self.keepers[own], self.similarities[own]
        return Annotations(self.clusters[start:stop], *duplicates, self.numbered)

    def columns(self) -> tuple[list[Any], ...]:
        keepers: list[Any] = [None] * len(self.clusters)
        similarities: list[float | None] = [None] * len(self.clusters)
        rows = zip(self.duplicates.tolist(), self.keepers, self.similarities.tolist(), strict=True)
        for row, keeper, similarity in rows:
            keepers[row], similarities[row] = keeper, similarity
        return keepers, similarities, self.clusters.tolist()


def check_annotatable(dataset: Dataset) -> None:
    if dataset.format == "lines":
        raise OptionError("--annotate adds fields to records, and lines have none: use --field")
    names = dataset.field_names()
    for name in NAMES:
        if taken := spellings(name, names):
            raise OptionError(
                f"--annotate adds the field {name!r}, and {dataset.path} has {taken[0]!r}"
            )


def annotated(dataset: Dataset, annotations: Annotations, start: int, end: int) -> Iterator[bytes]:
    """The bytes from `start` to `end`, among which lie all the records, with the new fields."""
    region, spans = dataset.text.region, dataset.spans
    top = int(spans.starts[0]) if len(dataset) else end
    yield dataset.with_names(region.read(start, top), NAMES) if start < top else b""
    if not len(dataset):
        return
    following = np.append(spans.starts[1:], end)
    cuts = np.flatnonzero(np.diff(spans.starts // CHUNK)) + 1
    for rows in np.split(np.arange(len(dataset)), cuts):
        values = zip(*annotations.between(rows[0], rows[-1] + 1).columns(), strict=True)
        gaps = region.slices(spans.ends[rows], following[rows])
        records = zip(rows.tolist(), dataset.raw(rows), values, gaps, strict=True)
        yield b"".join(
            dataset.with_values(row, record, NAMES, added) + gap
            for row, record, added, gap in records
        )
