"""A corpus: documents that can be read again by position, in any order and from any thread."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_128_digest

from fuzzyhash.errors import InputError
from fuzzyhash.features.shingle import Content, as_bytes
from fuzzyhash.notes import Code, Note, unreadable
from fuzzyhash.sources.documents.enclosures import Enclosures
from fuzzyhash.sources.failures import CHANGED
from fuzzyhash.sources.files import Document
from fuzzyhash.sources.reader import Outcome, Reader
from fuzzyhash.sources.walk import File

FINGERPRINT_BYTES = 16
KEPT_IN_MEMORY = 512 << 20
_IDS_AT_ONCE = 1024
_NOTHING = Document("", bytes(FINGERPRINT_BYTES))

Places = list[int] | slice


class Batch(NamedTuple):
    """What reading some positions gave. The notes are keyed by position in the corpus."""

    contents: list[Content]  # "" for a document that could not be read
    fingerprints: bytes  # FINGERPRINT_BYTES each; equal only for identical originals
    notes: dict[int, Note]
    enclosures: Sequence[tuple[int, Enclosures]] = ()  # of extracted files, by position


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

    def changed(self) -> list[Note]:
        """The documents that `contents` found to be other than `read` gave."""

    def portable(self, positions: Sequence[int]) -> "Corpus":
        """A corpus of just these ascending positions, that another machine can read."""


class MemoryCorpus:
    def __init__(self, ids: Sequence[object], items: Sequence[str | bytes]) -> None:
        self.ids = ids
        self.sizes = np.fromiter(map(len, items), np.int64, len(items))
        self._items = items

    def read(self, positions: Sequence[int]) -> Batch:
        contents: list[Any] = self.contents(positions)
        if set(map(type, contents)) == {str}:
            return Batch(contents, text_fingerprints(contents), {})
        return Batch(contents, b"".join(map(fingerprint, contents)), {})

    def contents(self, positions: Sequence[int]) -> list[Content]:
        return list(map(self._items.__getitem__, positions))

    def changed(self) -> list[Note]:
        return []

    def portable(self, positions: Sequence[int]) -> Corpus:
        return MemoryCorpus(range(len(positions)), [self._items[at] for at in positions])


class VectorCorpus:
    def __init__(self, rows: NDArray[Any], ids: Sequence[object] | None = None) -> None:
        if rows.ndim != 2:
            raise InputError(f"vectors must be rows of a 2-D array, not of the shape {rows.shape}")
        self.ids = range(rows.shape[0]) if ids is None else ids
        self.sizes = np.full(rows.shape[0], rows.shape[1] * rows.dtype.itemsize, np.int64)
        self._rows = rows

    def read(self, positions: Sequence[int]) -> Batch:
        rows = self.contents(positions)
        return Batch(rows, vector_fingerprints(rows), {})

    def contents(self, positions: Sequence[int]) -> Any:
        return self._rows.take(positions, axis=0)

    def changed(self) -> list[Note]:
        return []

    def portable(self, positions: Sequence[int]) -> Corpus:
        return VectorCorpus(self.contents(positions))


def as_words(fingerprints: bytes) -> NDArray[np.uint64]:
    """A row of two words for each fingerprint."""
    return np.frombuffer(fingerprints, ">u8").astype(np.uint64).reshape(-1, 2)


def fingerprint(content: object) -> bytes:
    # The seed keeps a text apart from its own UTF-8 bytes.
    return xxh3_128_digest(as_bytes(content), isinstance(content, str))


def text_fingerprints(texts: Iterable[str]) -> bytes:
    """The `fingerprint` of each text, with no Python call for any of them."""
    encoded = map(str.encode, texts, repeat("utf-8"), repeat("surrogatepass"))
    return b"".join(map(xxh3_128_digest, encoded, repeat(True)))


def vector_fingerprints(rows: NDArray[Any]) -> bytes:
    return b"".join(map(xxh3_128_digest, rows))


class FileCorpus:
    """Files, of which up to `memory` bytes of content are kept so as to be read only once.

    A file that is not what `read` found comes back empty from `contents`, and so matches nothing.
    It is then listed in `changed`.
    """

    def __init__(
        self, files: Sequence[File], *, raw: bool = False, memory: int = KEPT_IN_MEMORY
    ) -> None:
        self.files = files
        self.ids = [file.path for file in files]
        self.sizes = np.array([file.size for file in files], np.int64)
        self._raw = raw
        self._changed: dict[int, Note] = {}
        self._reader = Reader(files, raw=raw)
        self._seen: list[bytes | None] = [None] * len(files)
        self._kept: dict[int, Document] = {}
        self._room = memory
        # Plain files are quick to read again, so they are not to crowd out the others.
        self._keeps_plain = self._reader.plain_size <= memory // 2
        self._lock = threading.Lock()

    def read(self, positions: Sequence[int]) -> Batch:
        fresh = self._read_unkept(positions)
        contents, fingerprints, notes, enclosures = [], [], {}, []
        for position in positions:
            document = fresh[position] if position in fresh else self._kept[position]
            if isinstance(document, OSError):
                notes[position] = unreadable(self.ids[position], document)
                document = _NOTHING
            elif document.warning and (note := document.note(self.ids[position])):
                notes[position] = note
            if document.enclosures.format:
                enclosures.append((position, document.enclosures))
            contents.append(document.content)
            fingerprints.append(document.fingerprint)
            self._seen[position] = document.fingerprint
        self._keep(fresh)
        return Batch(contents, b"".join(fingerprints), notes, enclosures)

    def contents(self, positions: Sequence[int]) -> list[Content]:
        again: dict[int, Document] = {}
        for position, document in self._read_unkept(positions).items():
            # Nothing was seen here of a file that an earlier run or another machine has read.
            seen = self._seen[position]
            if isinstance(document, OSError) or seen not in (None, document.fingerprint):
                self._changed[position] = Note(self.ids[position], CHANGED, Code.CHANGED)
                document = _NOTHING
            again[position] = document
        return [(again.get(at) or self._kept[at]).content for at in positions]

    def changed(self) -> list[Note]:
        return [self._changed[position] for position in sorted(self._changed)]

    def portable(self, positions: Sequence[int]) -> Corpus:
        files = [self.files[at]._replace(path=os.path.abspath(self.ids[at])) for at in positions]
        return FileCorpus(files, raw=self._raw, memory=0)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(FileCorpus, raw=self._raw, memory=0), (self.files,)

    def _read_unkept(self, positions: Sequence[int]) -> dict[int, Outcome]:
        missing = [position for position in dict.fromkeys(positions) if position not in self._kept]
        return dict(zip(missing, self._reader.read(missing), strict=True)) if missing else {}

    def _keep(self, outcomes: dict[int, Outcome]) -> None:
        documents = {
            position: outcome
            for position, outcome in outcomes.items()
            if type(outcome) is Document and (self._keeps_plain or self._reader.costly[position])
        }
        size = sum(sys.getsizeof(document.content) for document in documents.values())
        with self._lock:
            if size <= self._room:
                self._room -= size
                self._kept.update(documents)


class LazyIds(Sequence[object]):
    """Ids that are made when they are asked for. `take` makes many at less cost."""

    def __init__(self, count: int, take: Callable[[Sequence[int]], list[object]]) -> None:
        self._positions = range(count)
        self.take = take

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: Any) -> Any:
        chosen = self._positions[index]
        return self.take(chosen) if isinstance(chosen, range) else self.take([chosen])[0]

    def __iter__(self) -> Iterator[object]:
        for start in range(0, len(self), _IDS_AT_ONCE):
            yield from self[start : start + _IDS_AT_ONCE]


def ids_at(ids: Sequence[object], positions: Sequence[int]) -> list[object]:
    if isinstance(ids, LazyIds):
        runs = (positions[at : at + _IDS_AT_ONCE] for at in range(0, len(positions), _IDS_AT_ONCE))
        return [each for run in runs for each in ids.take(run)]
    if isinstance(ids, range) and ids == range(len(ids)):
        return list(positions)
    return [ids[position] for position in positions]


def other_fields_at(corpus: Corpus, positions: Sequence[int]) -> list[dict[str, str]]:
    """What records hold besides their compared text and their id. Only data sets have any."""
    read = getattr(corpus, "other_fields", None)
    return read(positions) if read else [{} for _ in positions]


class ChainedCorpus:
    """The documents of each of `parts` in turn."""

    def __init__(self, parts: Sequence[Corpus]) -> None:
        self.parts = parts
        self._starts = np.cumsum([0, *(len(part.sizes) for part in parts)])
        sizes = [part.sizes for part in parts] or [np.empty(0, np.int64)]
        self.sizes = sizes[0] if len(sizes) == 1 else np.concatenate(sizes)
        self.ids = LazyIds(len(self.sizes), self._ids)

    def read(self, positions: Sequence[int]) -> Batch:
        if len(self.parts) == 1:
            return self.parts[0].read(positions)
        contents: list[Content] = [""] * len(positions)
        fingerprints = np.empty(len(positions), f"V{FINGERPRINT_BYTES}")
        notes, enclosures = {}, []
        for part, start, places, own in self._split(positions):
            batch = part.read(own)
            _put(contents, places, batch.contents)
            fingerprints[places] = np.frombuffer(batch.fingerprints, fingerprints.dtype)
            notes.update({start + at: each for at, each in batch.notes.items()})
            enclosures += [(start + at, each) for at, each in batch.enclosures]
        return Batch(contents, fingerprints.tobytes(), notes, enclosures)

    def contents(self, positions: Sequence[int]) -> list[Content]:
        return self._gather(positions, lambda part, own: part.contents(own))

    def other_fields(self, positions: Sequence[int]) -> list[dict[str, str]]:
        return self._gather(positions, other_fields_at)

    def changed(self) -> list[Note]:
        return [each for part in self.parts for each in part.changed()]

    def portable(self, positions: Sequence[int]) -> Corpus:
        if len(self.parts) == 1:
            return self.parts[0].portable(positions)
        return ChainedCorpus([part.portable(own) for part, _, _, own in self._split(positions)])

    def _ids(self, positions: Sequence[int]) -> list[object]:
        return self._gather(positions, lambda part, own: ids_at(part.ids, own))

    def _gather(
        self, positions: Sequence[int], fetch: Callable[[Corpus, Sequence[int]], list[Any]]
    ) -> list[Any]:
        if len(self.parts) == 1:
            return fetch(self.parts[0], positions)
        found: list[Any] = [None] * len(positions)
        for part, _, places, own in self._split(positions):
            _put(found, places, fetch(part, own))
        return found

    def _split(
        self, positions: Sequence[int]
    ) -> Iterator[tuple[Corpus, int, Places, Sequence[int]]]:
        """For each part: its start, its places in `positions`, and its own positions for them."""
        if isinstance(positions, range) and positions.step == 1 and positions:
            number = int(np.searchsorted(self._starts, positions.start, "right")) - 1
            start, stop = self._starts[number : number + 2].tolist()
            if positions.stop <= stop:  # as nearly every run that is surveyed does
                own = range(positions.start - start, positions.stop - start)
                yield self.parts[number], start, slice(None), own
                return
        wanted = np.asarray(positions, np.int64)
        numbers = np.searchsorted(self._starts, wanted, "right") - 1
        order = np.argsort(numbers, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            if len(places):
                number = numbers[places[0]]
                start = int(self._starts[number])
                yield self.parts[number], start, places.tolist(), (wanted[places] - start).tolist()


def _put(target: list[Any], places: Places, values: list[Any]) -> None:
    if isinstance(places, slice):
        target[places] = values
        return
    for place, value in zip(places, values, strict=True):
        target[place] = value
