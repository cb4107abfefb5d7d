"""The records of data sets, as entries of an index or as queries."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.digest import Digest
from fuzzyhash.errors import OptionError
from fuzzyhash.notes import Code, Note
from fuzzyhash.progress import Progress
from fuzzyhash.search.folders import without_index
from fuzzyhash.sources.corpus import ids_at
from fuzzyhash.sources.inputs import Path, Sources

BATCH_BYTES = 32 << 20
RECORD_BYTES = 1024  # what a record's id and digest add to its size


class Records:
    """Read as `dedupe` reads them. `notes` grows as records turn out to have no digest."""

    def __init__(self, paths: Sequence[Path], database: Path | None, **reading: Any) -> None:
        sources = Sources(paths, **reading)
        if sources.unit != "records":
            raise OptionError("say what a record is, with field or lines")
        sources.leave_out(lambda files: without_index(files, database))
        inputs = sources.open()
        self._corpus, self.notes = inputs.corpus, inputs.notes

    def digests(
        self, method: str, options: Mapping[str, Any], threads: int | None, progress: Progress
    ) -> Iterator[list[tuple[Any, Digest]]]:
        """Ids and digests, a batch at a time."""
        total = len(self._corpus.sizes)
        numbers = np.cumsum(self._corpus.sizes + RECORD_BYTES) // BATCH_BYTES
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), total]):
            yield list(self._digest(range(start, stop), method, options, threads))
            progress("hashing", stop, total)

    def _digest(
        self, positions: range, method: str, options: Mapping[str, Any], threads: int | None
    ) -> Iterator[tuple[Any, Digest]]:
        batch, ids = self._corpus.read(positions), ids_at(self._corpus.ids, positions)
        digests = digest_many(batch.contents, method=method, threads=threads, **options)
        for row, (position, id, digest) in enumerate(zip(positions, ids, digests, strict=True)):
            if position in batch.notes:
                self.notes.append(batch.notes[position]._replace(id=id))
            elif digest is None:
                self.notes.append(Note(id, f"no digest: {digests.reasons[row]}", Code.NO_DIGEST))
            else:
                yield id, digest
