"""A corpus: documents that can be read again by position, in any order and from any thread."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from fuzzyhash.features.shingle import Content, as_bytes
from fuzzyhash.sources.files import read_document
from fuzzyhash.sources.walk import File, Skipped, unreadable

FINGERPRINT_BYTES = 16
KEPT_IN_MEMORY = 256 << 20  # files of up to this size in all are read from disk only once


class Batch(NamedTuple):
    """What reading some positions gave. The dictionaries are keyed by position in the corpus."""

    contents: list[Content]  # "" for a document that could not be read
    fingerprints: bytes  # FINGERPRINT_BYTES each; equal only for identical originals
    skipped: dict[int, Skipped]
    warnings: dict[int, str]  # read, but not in the way that the user would expect


class Corpus(Protocol):
    @property
    def ids(self) -> Sequence[object]:
        """What the user calls each document."""

    @property
    def sizes(self) -> NDArray[np.int64]:
        """About how large each document is, known without reading it. Work is divided by this."""

    def read(self, positions: Sequence[int]) -> Batch: ...

    def contents(self, positions: Sequence[int]) -> list[Content]:
        """Read again what `read` has given before."""


class MemoryCorpus:
    def __init__(self, ids: Sequence[object], items: Sequence[str | bytes]) -> None:
        self.ids = ids
        self.sizes = np.fromiter(map(len, items), np.int64, len(items))
        self._items = items

    def read(self, positions: Sequence[int]) -> Batch:
        contents = self.contents(positions)
        return Batch(contents, b"".join(map(fingerprint, contents)), {}, {})

    def contents(self, positions: Sequence[int]) -> list[Content]:
        return list(map(self._items.__getitem__, positions))


def fingerprint(content: object) -> bytes:
    # The seed keeps a text apart from its own UTF-8 bytes.
    return xxh3_128_digest(as_bytes(content), isinstance(content, str))


class FileCorpus:
    def __init__(self, files: Sequence[File], *, raw: bool = False) -> None:
        self.files = files
        self.ids = [file.path for file in files]
        self.sizes = np.array([file.size for file in files], np.int64)
        self._raw = raw
        self._kept: dict[int, Content] = {}
        self._keeps = self.sizes.sum() <= KEPT_IN_MEMORY

    def read(self, positions: Sequence[int]) -> Batch:
        batch = Batch([], b"", {}, {})
        fingerprints = []
        for position in positions:
            try:
                content, identity, warning = read_document(self.ids[position], raw=self._raw)
            except OSError as error:
                content, identity, warning = "", bytes(FINGERPRINT_BYTES), None
                batch.skipped[position] = unreadable(self.ids[position], error)
            batch.contents.append(content)
            fingerprints.append(identity)
            if warning:
                batch.warnings[position] = warning
            if self._keeps:
                self._kept[position] = content
        return batch._replace(fingerprints=b"".join(fingerprints))

    def contents(self, positions: Sequence[int]) -> list[Content]:
        if self._keeps:
            return [self._kept[position] for position in positions]
        return self.read(positions).contents
