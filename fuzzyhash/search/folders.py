"""Keep an index in step with files, reading only those that changed.

The entry of a file carries a stamp: its size and two times, and where it really lies. The place
tells that two spellings of a path are one file, and that one spelling from two folders is two.
"""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fuzzyhash.digests.digest import Digest
from fuzzyhash.errors import InputError
from fuzzyhash.notes import Note
from fuzzyhash.progress import Progress
from fuzzyhash.search.entries import Entries
from fuzzyhash.search.packer import Packer
from fuzzyhash.sources.digest_batches import digest_files
from fuzzyhash.sources.records import format_named
from fuzzyhash.sources.walk import STANDARD_INPUT, File, Walk, walk
from fuzzyhash.sources.whole_files import check_whole_files, shards_among, taken_whole

Path = str | os.PathLike[str]
SAVE_EVERY = 10.0  # seconds of reading that an interruption may cost


@dataclass
class Added:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: list[Note] = field(default_factory=list)
    warnings: list[Note] = field(default_factory=list)


class Change(NamedTuple):
    file: File
    id: str
    stamp: bytes
    known: bool


def require_addable(paths: Iterable[Path]) -> None:
    """Called before a new index is made, so that a slip leaves no file behind."""
    for path in paths:
        if path == STANDARD_INPUT:
            raise InputError("standard input has no name to be added under")
        if not os.path.lexists(path):
            raise InputError(f"{path}: No such file or directory")


def files_under(paths: Iterable[Path], database: Path | None, **filters: Any) -> Walk:
    found = walk(paths, **filters)
    found.files = without_index(found.files, database)
    return found


def without_index(files: list[File], database: Path | None) -> list[File]:
    """Leave out the index's own files: closing one of them would drop our locks on it."""
    if database is None:
        return files
    own = {os.path.realpath(database) + suffix for suffix in ("", "-wal", "-shm")}
    return [file for file in files if os.path.realpath(file.path) not in own]


def check_for_data_sets(paths: Iterable[Path], files: list[File], reads_text: bool) -> list[Note]:
    """Refuse what `dedupe` refuses, and warn of the rest. Digests of bytes suit any file."""
    names = [os.fspath(path) for path in paths]
    if reads_text and (warnings := check_whole_files(names, files)):
        return warnings
    is_lone_table = len(files) == 1 and format_named(files[0].path)
    return list(map(taken_whole, [files[0].path] if is_lone_table else shards_among(files)[:1]))


def ids_under(stamps: Mapping[Any, bytes], roots: Iterable[Path]) -> list[Any]:
    separator = os.fsencode(os.sep)
    folders = tuple(_locate(root).rstrip(separator) + separator for root in roots)
    return [id for id, stamp in stamps.items() if (_place(stamp) + separator).startswith(folders)]


class Update:
    def __init__(self, entries: Entries, packer: Packer) -> None:
        self._entries = entries
        self._intake = packer
        self._stamps = entries.stamps()
        self._id_at = {_place(stamp): id for id, stamp in self._stamps.items()}
        self._result = Added()

    def run(self, found: Walk, pruned: Iterable[Path], threads: int, progress: Progress) -> Added:
        self._result.skipped += found.skipped
        changes = list(self._changes(found.files))
        files = [change.file for change in changes]
        digests = digest_files(files, self._intake.method, self._intake.options, threads)
        waiting: list[tuple[Change, Digest]] = []
        saved = time.monotonic()
        for done, (change, digest) in enumerate(zip(changes, digests, strict=True), 1):
            if isinstance(digest, Note):
                self._result.skipped.append(digest)
                if change.known and not digest.failed:  # its old digest no longer describes it
                    self._remove([change.id])
            else:
                waiting.append((change, digest))
            if len(waiting) == self._entries.batch_size or time.monotonic() - saved > SAVE_EVERY:
                self._save(waiting)
                waiting, saved = [], time.monotonic()
            progress("hashing", done, len(changes))
        self._save(waiting)
        under = ids_under(self._stamps, pruned)
        self._remove([id for id in under if _is_gone(_place(self._stamps[id]))])
        return self._result

    def _changes(self, files: Iterable[File]) -> Iterator[Change]:
        for file in files:
            place = _locate(file.path)
            # The change time catches an edit whose modification time was put back.
            stamp = b"%d %d %d %s" % (file.size, file.modified_ns, file.changed_ns, place)
            id = self._id_at.get(place, file.path)
            if id in self._stamps and _place(self._stamps[id]) != place:
                id = id if _is_gone(_place(self._stamps[id])) else os.fsdecode(place)
            if self._stamps.get(id) == stamp:
                self._result.unchanged += 1
            else:
                yield Change(file, id, stamp, id in self._stamps)
                self._stamps[id] = stamp

    def _save(self, waiting: list[tuple[Change, Digest]]) -> None:
        pairs = [(change.id, digest) for change, digest in waiting]
        for batch in self._intake.named_batches(pairs, None, len(pairs), 1):
            self._entries.add_batch(batch, [change.stamp for change, _ in waiting])
        known = sum(change.known for change, _ in waiting)
        self._result.updated += known
        self._result.added += len(waiting) - known

    def _remove(self, ids: list[Any]) -> None:
        if ids:
            self._result.removed += len(self._entries.remove(ids))


def _locate(path: Path) -> bytes:
    return os.fsencode(os.path.realpath(path))


def _place(stamp: bytes) -> bytes:
    return stamp.split(b" ", 3)[-1]


def _is_gone(place: bytes) -> bool:
    """False for a file that is only out of reach, as in a folder that may not be read."""
    try:
        os.lstat(place)
    except OSError as error:
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return False
