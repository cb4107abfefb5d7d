"""The first stage: read every document once, and keep only what later stages need of it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays, Checkpoints
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import KindMatcher, Matcher
from fuzzyhash.duplicates.stages.lengths import Measure
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import Batch, Corpus, as_words
from fuzzyhash.sources.documents.enclosures import HALF, Enclosures

BLOCK = 1 << 19  # documents whose values are handled as one array
MOST_STEPS = 16


@dataclass(frozen=True)
class Sketches:
    """The stage's results, a set of arrays for each part. Each array has a value per document:

    length                          of the content, if the keep rule needs it
    usable                          whether there is anything to compare
    identity_high, identity_low     the fingerprint
    kind                            0, or 1 + the number of the `KindMatcher` that took it

    and those of its `Sketch`. A `KindMatcher`'s have a value for each document that it took.
    """

    checkpoints: Checkpoints
    names: list[str]
    parts: list[range]
    arrays: list[str]  # the names of those that not every run has

    def blocks(self, array: str) -> Iterator[tuple[int, NDArray[Any]]]:
        """The values of all documents, a block at a time, each with its first position."""
        start, pieces = 0, []
        for name, part in zip(self.names, self.parts, strict=True):
            pieces.append(self.checkpoints.get(name, array))
            if part.stop - start >= BLOCK or part is self.parts[-1]:
                yield start, np.concatenate(pieces)
                start, pieces = part.stop, []

    def whole(self, array: str) -> NDArray[Any]:
        return np.concatenate([self.checkpoints.get(name, array) for name in self.names])

    def at(self, array: str, positions: NDArray[Any]) -> NDArray[Any]:
        values = np.empty(len(positions), self.checkpoints.get(self.names[0], array).dtype)
        for start, block in self.blocks(array):
            inside = (start <= positions) & (positions < start + len(block))
            values[inside] = block[positions[inside] - start]
        return values

    def fingerprints(self, positions: NDArray[Any]) -> NDArray[np.uint64]:
        """A row of two words for each position."""
        return np.column_stack([self.at(f"identity_{half}", positions) for half in ("high", "low")])

    def notes(self) -> Iterator[Note]:
        for name, part in zip(self.names, self.parts, strict=True):
            for row, (reason, code) in json.loads(self.checkpoints.get(name, "notes").tobytes()):
                yield Note(part[row], reason, Code(code))

    def enclosures(self) -> Iterator[tuple[int, Enclosures]]:
        """Of the files whose text was extracted, each with its position."""
        for name, part in zip(self.names, self.parts, strict=True):
            for row, each in json.loads(self.checkpoints.get(name, "enclosures").tobytes()):
                yield part[row], Enclosures(*each)

    def enclosure_keys(self, positions: NDArray[Any]) -> NDArray[np.uint64]:
        keys = {position: each.key for position, each in self.enclosures() if each.key}
        if not keys:
            return np.zeros(len(positions), np.uint64)
        return np.array([keys.get(position, 0) for position in positions.tolist()], np.uint64)


def sketch_corpus(
    job: Job,
    corpus: Corpus,
    matcher: Matcher,
    kinds: Sequence[KindMatcher] = (),
    *,
    measure: Measure | None,
) -> Sketches:
    # A task reads a step at a time. Every later stage opens every result, so those should be few.
    steps = job.cut(corpus.sizes) or [range(0)]
    count = min(max(len(steps) // 64, 1), MOST_STEPS)
    runs = [steps[first : first + count] for first in range(0, len(steps), count)]
    parts = [range(run[0].start, run[-1].stop) for run in runs]
    tasks = (
        Task(
            f"sketch-{part.start}-{part.stop}",
            len(part),
            _sketch_part,
            (Subset(corpus, part), list(map(len, run)), matcher, kinds, measure),
        )
        for part, run in zip(parts, runs, strict=True)
    )
    names = job.run("reading", len(corpus.sizes), tasks)
    arrays = [*matcher.sketch([]).arrays, *["length"] * bool(measure)]
    return Sketches(job.checkpoints, names, parts, arrays)


def _sketch_part(
    subset: Subset,
    steps: list[int],
    matcher: Matcher,
    kinds: Sequence[KindMatcher],
    measure: Measure | None,
) -> Arrays:
    found, notes, enclosures = [], [], []
    for start, stop in pairwise(accumulate(steps, initial=0)):
        batch = subset.read(slice(start, stop))
        arrays, noted = _sketch_step(batch, subset, start, matcher, kinds, measure)
        enclosures += [(start + row, each) for row, each in batch.enclosures]
        del batch  # before the next is read
        found.append(arrays)
        notes += [(start + row, note) for row, note in sorted(noted.items())]
    return {
        **{name: np.concatenate([arrays[name] for arrays in found]) for name in found[0]},
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
        "enclosures": np.frombuffer(json.dumps(enclosures).encode(), np.uint8),
    }


def _sketch_step(
    batch: Batch,
    subset: Subset,
    start: int,
    matcher: Matcher,
    kinds: Sequence[KindMatcher],
    measure: Measure | None,
) -> tuple[Arrays, dict[int, tuple[str, Code]]]:
    contents, kind, taken = batch.contents, np.zeros(len(batch.contents), np.uint8), []
    for number, other in enumerate(kinds, 1):
        taken.append(other.sketch(contents))
        kind[list(taken[-1].rows)] = number
        contents = [
            "" if gone else each for each, gone in zip(contents, kind.tolist(), strict=True)
        ]
    sketch = matcher.sketch(contents)
    noted = [note for note in sketch.notes if not kind[note.id]]
    noted += [note for own in taken for note in own.notes]
    for row, each in batch.enclosures:  # mail with other attachments need not even share a bucket
        for name in matcher.key_arrays if each.key >> HALF else ():
            sketch.arrays[name][row] ^= np.uint64(each.key >> HALF << HALF)
    usable = np.ones(len(batch.contents), bool)
    usable[[note.id for note in noted if note.code == Code.BLANK]] = False
    notes = {row: note[1:] for row, note in batch.notes.items() if note.is_warning}
    notes |= {note.id: note[1:] for note in noted}
    notes |= {row: note[1:] for row, note in batch.notes.items() if note.failed}
    identities = as_words(batch.fingerprints)
    arrays = {
        name: array for own in taken for name, array in own.arrays.items() if name != "length"
    }
    if kinds:
        arrays["kind"] = kind
    if measure:
        arrays["length"] = measure(contents, lambda row: subset.size(start + row))
        for own in taken:
            arrays["length"][list(own.rows)] = own.arrays["length"]
    return {
        **sketch.arrays,
        **arrays,
        "usable": usable,
        "identity_high": identities[:, 0],
        "identity_low": identities[:, 1],
    }, notes
