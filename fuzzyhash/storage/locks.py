"""Keep other processes out of a folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from fuzzyhash.errors import StorageError


@contextmanager
def exclusive(path: str | os.PathLike[str], if_taken: str) -> Iterator[None]:
    """Hold the lock file at `path`, or raise StorageError(if_taken) at once.

    The lock ends with the process, however that ends.
    """
    try:
        lock = FileLock(path, mode=0o600).acquire(blocking=False)
    except Timeout:
        raise StorageError(if_taken) from None
    with lock:
        yield
