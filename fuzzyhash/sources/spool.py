"""Bytes that can be read at any offset: those of a plain file, or of a working copy."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from io import RawIOBase
from typing import TYPE_CHECKING, BinaryIO, TypeVar, cast

from xxhash import xxh3_64_hexdigest

from fuzzyhash.errors import StorageError
from fuzzyhash.parallel import map_threads
from fuzzyhash.sources.bulk import read_spans
from fuzzyhash.sources.compression import CHUNK

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Found = TypeVar("Found")


class Spool:
    """One nameless temporary file for many working copies, so that no death leaves it behind."""

    threads = 1  # that the scan of one data set may use

    def __init__(self, folder: str | None = None, threads: int = 1) -> None:
        self._folder, self.threads = folder, threads
        self._file: BinaryIO | None = None
        self._size = 0
        self._lock = threading.Lock()

    def add(self, path: str, chunks: Iterable[bytes]) -> "Region":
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
                    "choose another folder with TMPDIR, or with dedupe's --work-dir"
                ) from None
        return Region(path, self._opened, start, self._size - start, self.threads)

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
        self.name = os.path.join(folder, f"{xxh3_64_hexdigest(os.fsencode(path))}.spool")
        self._size = 0

    @contextmanager
    def _opened(self) -> Iterator[BinaryIO]:
        with open(os.open(self.name, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            yield file


class Region:
    """`size` bytes that lie from `base` on in the file that `opened` gives. Safe for threads."""

    def __init__(
        self,
        path: str,
        opened: Callable[[], AbstractContextManager[BinaryIO]],
        base: int,
        size: int,
        threads: int = 1,
    ) -> None:
        self.path = path
        self.size = size
        self._threads = threads
        self._opened = opened
        self._base = base

    def read(self, start: int, end: int) -> bytes:
        with self._opened() as file:
            file.seek(self._base + start)
            return file.read(min(end, self.size) - start)

    def chunks(self, start: int = 0, end: int | None = None) -> Iterator[bytes]:
        end = self.size if end is None else end
        return (self.read(at, min(at + CHUNK, end)) for at in range(start, end, CHUNK))

    def map_chunks(self, function: Callable[[int, bytes], Found]) -> Iterator[Found]:
        """What `function` makes of each chunk's offset and bytes, in order."""
        starts = range(0, self.size, CHUNK)
        return map_threads(
            lambda at: function(at, self.read(at, at + CHUNK)), starts, self._threads
        )

    def slices(self, starts: "NDArray[np.int64]", ends: "NDArray[np.int64]") -> list[bytes]:
        with self._opened() as file:
            return read_spans(file.fileno(), starts + self._base, ends + self._base)

    def open(self) -> BinaryIO:
        """As a file, with a position of its own."""
        return cast(BinaryIO, _RegionFile(self))

    def after(self, skipped: int) -> "Region":
        base, size = self._base + skipped, self.size - skipped
        return Region(self.path, self._opened, base, size, self._threads)


class _RegionFile(RawIOBase):
    def __init__(self, region: Region) -> None:
        self._region = region
        self._at = 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def read(self, size: int = -1) -> bytes:
        data = self._region.read(self._at, self._region.size if size < 0 else self._at + size)
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = min(offset + (0, self._at, self._region.size)[whence], self._region.size)
        return self._at
