"""The first stage: read every document once, and keep only what later stages need of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.band_keys import band_keys
from fuzzyhash.digests.batch import digest_many
from fuzzyhash.duplicates.job import Job, Task
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.shelf import Arrays, Shelf
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.features.shingle import Chunked, Content, TokenHashes
from fuzzyhash.sources.corpus import Corpus
from fuzzyhash.sources.files import LARGE
from fuzzyhash.sources.walk import Skipped

BLOCK = 1 << 19  # documents whose values are handled as one array


@dataclass(frozen=True)
class Survey:
    """The stage's results, a set of arrays for each part. Each array has a value per document:

    length                          of the content
    usable                          whether there is anything to compare
    identity_high, identity_low     the fingerprint
    band0, band1, …                 its bucket in each band
    shingles                        how many distinct ones it has, in place of bands for containment
    """

    shelf: Shelf
    names: list[str]
    parts: list[range]

    def blocks(self, array: str) -> Iterator[tuple[int, NDArray[Any]]]:
        """The values of all documents, a block at a time, each with its first position."""
        start, pieces = 0, []
        for name, part in zip(self.names, self.parts, strict=True):
            pieces.append(self.shelf.get(name, array))
            if part.stop - start >= BLOCK or part is self.parts[-1]:
                yield start, np.concatenate(pieces)
                start, pieces = part.stop, []

    def whole(self, array: str) -> NDArray[Any]:
        return np.concatenate([self.shelf.get(name, array) for name in self.names])

    def at(self, array: str, positions: NDArray[Any]) -> NDArray[Any]:
        values = np.empty(len(positions), self.shelf.get(self.names[0], array).dtype)
        for start, block in self.blocks(array):
            inside = (start <= positions) & (positions < start + len(block))
            values[inside] = block[positions[inside] - start]
        return values

    def fingerprints(self, positions: NDArray[Any]) -> NDArray[np.uint64]:
        """A row of two words for each position."""
        return np.column_stack([self.at(f"identity_{half}", positions) for half in ("high", "low")])

    def notes(self) -> Iterator[tuple[int, str, str]]:
        """(position, "failed" or "skipped" or "warning", reason), in order."""
        for name in self.names:
            yield from sorted(map(tuple, json.loads(self.shelf.get(name, "notes").tobytes())))


def survey(job: Job, corpus: Corpus, ignored: bytes) -> Survey:
    parts = job.cut(corpus.sizes) or [range(0)]
    tasks = (
        Task(
            f"survey-{part.start}",
            len(part),
            survey_part,
            (job.share(corpus, part), part, job.settings, ignored),
        )
        for part in parts
    )
    return Survey(job.shelf, job.run("reading", len(corpus.sizes), tasks), parts)


def survey_part(corpus: Corpus, part: range, settings: Settings, ignored: bytes) -> Arrays:
    batch = corpus.read(part)
    contents = batch.contents
    if settings.containment:
        arrays, unusable = _count_shingles(contents, settings, ignored)
    else:
        arrays, unusable = _band(contents, settings, ignored)

    lengths = np.fromiter(map(len, contents), np.int64, len(part))
    if Chunked in map(type, contents):
        for row, content in enumerate(contents):
            if isinstance(content, Chunked):
                lengths[row] = max(corpus.sizes[part[row]], LARGE)
    usable = np.ones(len(part), bool)
    usable[list(unusable)] = False
    skipped = {part[row]: Skipped(None, reason) for row, reason in unusable.items()} | batch.skipped
    notes = [
        *(
            (at, "failed" if each.failed else "skipped", each.reason)
            for at, each in skipped.items()
        ),
        *((at, "warning", reason) for at, reason in batch.warnings.items()),
    ]
    identities = np.frombuffer(batch.fingerprints, ">u8").astype(np.uint64)
    return {
        **arrays,
        "length": lengths,
        "usable": usable,
        "identity_high": identities[::2],
        "identity_low": identities[1::2],
        "notes": np.frombuffer(json.dumps(notes).encode(), np.uint8),
    }


def _band(
    contents: list[Content], settings: Settings, ignored: bytes
) -> tuple[Arrays, dict[int, str]]:
    """Signatures live only as long as this call: the band keys are a third of their size."""
    bands, rows = settings.banding
    keys = np.empty((bands, len(contents)), np.uint64)
    unusable: dict[int, str] = {}
    for shingle, chosen in settings.by_shingle(contents).items():
        items: list[Any] = [contents[row] for row in chosen]
        if ignored:
            maker = SetMaker(ignored)
            items = [TokenHashes(maker.packed(item, shingle)) for item in items]
        digests = digest_many(
            items, shingle="tokens" if ignored else str(shingle), size=bands * rows, threads=1
        )
        found = band_keys(digests.packed, digests.width, bands, rows)
        keys[:, chosen] = np.asarray(found).reshape(-1, bands).T
        unusable |= {chosen[row]: _why_empty(ignored) for row in digests.reasons}
    return {f"band{band}": keys[band] for band in range(bands)}, unusable


def _count_shingles(
    contents: list[Content], settings: Settings, ignored: bytes
) -> tuple[Arrays, dict[int, str]]:
    maker = SetMaker(ignored)
    counts = [maker.count_distinct(content, settings.shingle_for(content)) for content in contents]
    unusable = {row: _why_empty(ignored) for row, count in enumerate(counts) if not count}
    return {"shingles": np.array(counts, np.int64)}, unusable


def _why_empty(ignored: bytes) -> str:
    return "empty, or nothing but common shingles" if ignored else "empty or blank"
