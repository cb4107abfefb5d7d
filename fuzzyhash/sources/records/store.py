"""A data set's bytes, which can be read at any offset.

A plain file is read in place. A compressed one, or standard input, is first copied into a spool.
"""

import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from fuzzyhash.errors import InputError, StorageError
from fuzzyhash.sources.bulk import read_spans
from fuzzyhash.sources.compression import CHUNK, MAGIC_BYTES, codec_of
from fuzzyhash.sources.failures import DamagedError
from fuzzyhash.sources.files import open_unchanged, state_of
from fuzzyhash.sources.walk import STANDARD_INPUT

Offsets = NDArray[np.int64]

MAX_RECORD = 256 << 20


class Spool:
    """One nameless temporary file for all data sets of a run, so that no death leaves it behind."""

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self._file: BinaryIO | None = None
        self._size = 0
        self._lock = threading.Lock()

    def add(self, path: str, chunks: Iterable[bytes]) -> "Store":
        start = self._size
        for chunk in chunks:
            try:
                with self._opened() as file:
                    file.seek(self._size)
                    self._size += file.write(chunk)
                    file.flush()
            except OSError as error:
                raise StorageError(
                    f"no room for a working copy of {path} in "
                    f"{self._folder or tempfile.gettempdir()} ({error.strerror}): "
                    "choose another folder with --work-dir"
                ) from None
        return Store(path, self._opened, start, self._size - start)

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
                weakref.finalize(self, self._file.close)
            yield self._file


class SharedSpool(Spool):
    """A spool for one data set, with a name by which other machines can open it."""

    def __init__(self, folder: str, path: str) -> None:
        self._folder = folder
        self._name = os.path.join(folder, f"{xxh3_64_hexdigest(os.fsencode(path))}.spool")
        self._size = 0

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with open(os.open(self._name, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            yield file


class Store:
    """`size` bytes that lie from `base` on in the file that `opened` gives. Safe for threads."""

    def __init__(
        self,
        path: str,
        opened: Callable[[], AbstractContextManager[BinaryIO]],
        base: int,
        size: int,
    ) -> None:
        self.path = path
        self.size = size
        self._opened = opened
        self._base = base

    def read(self, start: int, end: int) -> bytes:
        with self._opened() as file:
            file.seek(self._base + start)
            return file.read(min(end, self.size) - start)

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        end = self.size if end is None else end
        return (self.read(at, min(at + CHUNK, end)) for at in range(start, end, CHUNK))

    def slices(self, starts: Offsets, ends: Offsets) -> list[bytes]:
        with self._opened() as file:
            return read_spans(file.fileno(), starts + self._base, ends + self._base)

    def after(self, skipped: int) -> "Store":
        return Store(self.path, self._opened, self._base + skipped, self.size - skipped)


class StoreFile:
    """A store with the methods of a file, for the libraries that want one."""

    closed = False

    def __init__(self, store: Store) -> None:
        self._store = store
        self._at = 0

    def read(self, size: int = -1) -> bytes:
        data = self._store.read(self._at, self._store.size if size < 0 else self._at + size)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = min(offset + (0, self._at, self._store.size)[whence], self._store.size)
        return self._at

    def tell(self) -> int:
        return self._at


def open_unpacked(path: str, spool: Spool) -> Store:
    """The bytes of a file, or of what is compressed in it."""
    if path == STANDARD_INPUT:
        store = spool.add(path, iter(partial(sys.stdin.buffer.read, CHUNK), b""))
    else:
        # Opened for each use: there may be more shards than a process may have open files.
        status = os.stat(path)
        store = Store(path, partial(open_unchanged, path, state_of(status)), 0, status.st_size)
    codec = codec_of(store.read(0, MAGIC_BYTES))
    if codec is None:
        return store
    try:
        return spool.add(path, codec.unpack(StoreFile(store), path))  # type: ignore[arg-type]
    except DamagedError as error:
        raise InputError(f"{path}: {error}") from None
