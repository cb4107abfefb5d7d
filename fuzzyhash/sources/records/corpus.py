"""The records of some data sets as one corpus. It holds a few numbers for a record, no objects."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from fuzzyhash.errors import InputError
from fuzzyhash.features.shingle import Content
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import (
    Batch,
    ChainedCorpus,
    Corpus,
    LazyIds,
    text_fingerprints,
    vector_fingerprints,
)
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.records.dataset import Dataset, Malformed, Offsets
from fuzzyhash.sources.records.fields import Selection, shown_value
from fuzzyhash.sources.records.scanner import Scanner
from fuzzyhash.sources.text import warning_about
from fuzzyhash.sources.walk import STANDARD_INPUT


class DatasetCorpus:
    """Two records are identical if their compared text is, whatever their other fields hold."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.path, self.dimension = dataset.path, dataset.dimension
        self.sizes = dataset.spans.sizes()
        self.ids = LazyIds(len(dataset), self._ids)

    def _ids(self, positions: Sequence[int]) -> list[object]:
        location = self.dataset.location
        if self.dataset.selection.id_field is None:
            return list(map(location, positions))
        values = self.dataset.id_values(_rows(positions))
        return [
            location(row) if value in (None, "") else value
            for row, value in zip(positions, values, strict=True)
        ]

    def read(self, positions: Sequence[int]) -> Batch:
        if self.dimension:
            rows, skipped = self._vectors(positions)
            return Batch(rows, vector_fingerprints(rows), skipped)
        texts, skipped = self._texts(positions)
        return Batch(texts, text_fingerprints(texts), skipped)

    def contents(self, positions: Sequence[int]) -> list[Content]:
        return (self._vectors if self.dimension else self._texts)(positions)[0]

    def other_fields(self, positions: Sequence[int]) -> list[dict[str, str]]:
        rows, places = np.unique(_rows(positions), return_inverse=True)
        records = [
            {name: shown_value(value) for name, value in record.items()}
            for record in self.dataset.other_fields(rows)
        ]
        return [records[place] for place in places.tolist()]

    def changed(self) -> list[Note]:
        return []  # reading raises an error instead

    def portable(self, positions: Sequence[int]) -> Corpus:
        rows = positions if isinstance(positions, range) else _rows(positions)
        return DatasetCorpus(self.dataset.only(rows))

    def _texts(self, positions: Sequence[int]) -> tuple[list[Any], dict[int, Note]]:
        texts, skipped = self.dataset.texts(_rows(positions)), {}
        if Malformed in map(type, texts):
            for place, (row, text) in enumerate(zip(positions, texts, strict=True)):
                if isinstance(text, Malformed):
                    texts[place], skipped[row] = "", self._skipped(row, text)
        return texts, skipped

    def _vectors(self, positions: Sequence[int]) -> tuple[Any, dict[int, Note]]:
        """A record without a vector gives zeros, which match nothing."""
        vectors: list[Any] = self.dataset.vectors(_rows(positions))
        skipped = {}
        for place, (row, vector) in enumerate(zip(positions, vectors, strict=True)):
            if isinstance(vector, Malformed) or len(vector) != self.dimension:
                vectors[place] = np.zeros(self.dimension, np.float16)  # it widens no other row
                if isinstance(vector, Malformed):
                    skipped[row] = self._skipped(row, vector)
                elif len(vector):
                    reason = f"has {len(vector)} numbers, but the first has {self.dimension}"
                    skipped[row] = self._skipped(row, Malformed(reason))
        return np.array(vectors).reshape(-1, self.dimension), skipped

    def _skipped(self, row: int, record: Malformed) -> Note:
        location = self.dataset.location(row)
        # A report names a record by its id, which then does not say where it is.
        where = "" if self.dataset.selection.id_field is None else f" at {location}"
        return Note(location, f"the record{where} {record.reason}", Code.MALFORMED)


def _rows(positions: Sequence[int]) -> Offsets:
    if isinstance(positions, range):
        return np.arange(positions.start, positions.stop, positions.step, dtype=np.int64)
    return np.asarray(positions, np.int64)


class RecordCorpus(ChainedCorpus):
    """The records of `paths`, in order. `notes` name the files that are no data sets.

    A file that is named as a data set must be one, or its records would be missing from the output.
    Reading raises InputError once a file has changed, since its offsets then mean nothing.
    """

    def __init__(
        self, paths: Iterable[str], selection: Selection, scanner: Scanner | None = None
    ) -> None:
        self.datasets: list[Dataset] = []
        self.notes: list[Note] = []
        paths, refusals = list(paths), []
        self.paths = [path if path == STANDARD_INPUT else os.path.abspath(path) for path in paths]
        scans = (scanner or Scanner()).start(paths, selection)
        for path, scan in zip(paths, scans, strict=True):
            try:
                self.datasets.append(scan())
                for each in self.datasets[-1], *self.datasets[-1].by_field:
                    each.path = path  # as the user gave it
            except InputError as error:
                if format_named(path) or isinstance(error, OSError):
                    raise
                refusals.append(error)
                self.notes.append(Note(path, f"no records were read: {error}", Code.NO_RECORDS))
        if refusals and not self.datasets:
            raise refusals[0]
        self.notes += [
            Note(each.path, warning, Code.GUESSED_ENCODING)
            for each in self.datasets
            if (warning := warning_about(each.text.encoding))
        ]
        super().__init__([DatasetCorpus(dataset) for dataset in self.datasets])

    def read_by(self, number: int) -> Corpus:
        """The same records, each with this one of the selection's `lone_fields` as its content."""
        filled = filter(len, self.datasets)
        return ChainedCorpus([DatasetCorpus(each.by_field[number]) for each in filled])
