"""Open a file or standard input, as it is stored or unpacked.

A pipe gives its bytes only once. `open_stream` passes them on as they come, and the other
functions read a copy, which is in memory if it is small and else in a nameless temporary file.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from io import BufferedReader, BytesIO
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO, cast

from fuzzyhash.errors import InputError
from fuzzyhash.sources.failures import CHANGED, DamagedError, RefusedError
from fuzzyhash.sources.walk import STANDARD_INPUT

if TYPE_CHECKING:  # `hash` and `spam check` start without it
    from fuzzyhash.sources.spool import Region, Spool

_CHUNK = 1 << 20
LARGE = 32 << 20  # plain content past this size is never held whole

_copies: dict[object, "bytes | Region"] = {}


def is_pipe(path: str) -> bool:
    """Whether this is standard input, or a pipe that is being `copied`."""
    return path == STANDARD_INPUT or path in _copies


def open_stream(path: str) -> AbstractContextManager[BinaryIO]:
    """To be read once, from start to end."""
    if path == STANDARD_INPUT and _pipe(path) not in _copies:
        return nullcontext(sys.stdin.buffer)
    return open_file(path)


def open_file(path: str) -> BinaryIO:
    """To be read in any order, and as often as it is opened."""
    if is_pipe(path):
        copy = _copy_of(path)
        return BytesIO(copy) if isinstance(copy, bytes) else copy.open()
    # Not blocking, in case a FIFO has taken the file's place since the walk.
    return open(path, "rb", opener=_open_without_blocking)


def _open_without_blocking(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


@contextmanager
def copied(path: str) -> Iterator[None]:
    """Meanwhile the pipe at `path` opens as a file does. Afterwards its copy is gone."""
    was_copied = _pipe(path) in _copies
    _copy_of(path)
    try:
        yield
    finally:
        if not was_copied:
            del _copies[_pipe(path)]


def _pipe(path: str) -> object:
    return sys.stdin if path == STANDARD_INPUT else path  # a program may replace sys.stdin


def _copy_of(path: str) -> "bytes | Region":
    if (key := _pipe(path)) not in _copies:
        with open_stream(path) if path == STANDARD_INPUT else open(path, "rb") as pipe:
            if len(top := pipe.read(LARGE + 1)) <= LARGE:
                _copies[key] = top
            else:
                from fuzzyhash.sources.spool import Spool

                _copies[key] = Spool().add(path, chain([top], chunks_in(pipe)))
    return _copies[key]


def chunks_in(file: BinaryIO) -> Iterator[bytes]:
    return iter(partial(file.read, _CHUNK), b"")


def size_and_state(path: str, file: BinaryIO) -> tuple[int, object]:
    """Of what `open_file` gave. The state is another once the file has been written to."""
    if is_pipe(path):
        copy = _copy_of(path)
        return len(copy) if isinstance(copy, bytes) else copy.size, None
    status = os.fstat(file.fileno())
    return status.st_size, (status.st_ino, status.st_size, status.st_mtime_ns)


@contextmanager
def open_unchanged(path: str, state: object) -> Iterator[BinaryIO]:
    """Raises RefusedError on leaving, if what was read is not from the file that had `state`."""
    with open_file(path) as file:
        yield file
        if size_and_state(path, file)[1] != state:
            raise RefusedError(path, CHANGED)


@contextmanager
def unpacked(file: BinaryIO, path: str) -> Iterator[BinaryIO]:
    """`file`, or a temporary one with what is packed in it. Raises DamagedError, RefusedError."""
    from fuzzyhash.sources.compression import MAGIC_BYTES, codec_of  # byte digests need neither

    codec = codec_of(_peek(file, MAGIC_BYTES))
    if codec is None:
        yield file
        return

    from tempfile import TemporaryFile  # a check of one plain message starts without it

    with TemporaryFile() as plain:
        plain.writelines(codec.unpack(file, path))
        plain.seek(0)
        yield plain


def _peek(file: BinaryIO, size: int) -> bytes:
    if not file.seekable():
        return cast(BufferedReader, file).peek(size)
    start, top = file.tell(), file.read(size)
    file.seek(start)
    return top


def unpacked_region(path: str, spool: "Spool") -> "Region":
    """A plain file in place, and any other as a copy in `spool`, unpacked."""
    from fuzzyhash.parallel import read_ahead
    from fuzzyhash.sources.compression import MAGIC_BYTES, codec_of
    from fuzzyhash.sources.spool import Region

    with open_stream(path) as file:
        if is_pipe(path):
            region = spool.add(path, chunks_in(file))
        else:
            # Opened for each use: there may be more shards than a process may have open files.
            size, state = size_and_state(path, file)
            region = Region(path, partial(open_unchanged, path, state), 0, size, spool.threads)
    codec = codec_of(region.read(0, MAGIC_BYTES))
    if codec is None:
        return region
    try:
        return spool.add(path, read_ahead(codec.unpack(region.open(), path), spool.threads))
    except DamagedError as error:
        raise InputError(f"{path}: {error}") from None
