"""Write a file so that it is either whole or as it was before."""

import os
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str], *, tidy: bool = True) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once the block ends without an error.

    Then what killed attempts at `path` have left is removed, unless `tidy` is off to save listing
    a large folder.
    """
    if os.path.exists(path) and not os.path.isfile(path):  # /dev/stdout, a pipe
        with open(path, "wb") as stream:
            yield stream
        return
    folder, name = os.path.split(os.path.realpath(path))
    scratch = os.path.join(folder, f"{_prefix(name)}.{os.urandom(6).hex()}.part")
    try:
        with open(scratch, "xb") as file:
            with suppress(FileNotFoundError):  # a private file stays private
                os.chmod(scratch, os.stat(path).st_mode & 0o777)
            started = os.fstat(file.fileno()).st_mtime_ns  # by the file system's clock
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(scratch, os.path.join(folder, name))
    except OSError as error:
        if error.filename in (None, scratch):
            raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None
        raise
    finally:
        with suppress(OSError):
            os.unlink(scratch)
    if tidy:
        remove_abandoned([path], started)


def _prefix(name: str) -> str:
    return f".{name[:40]}.{zlib.crc32(os.fsencode(name)):08x}"


def remove_abandoned(paths: Iterable[str | os.PathLike[str]], started: int) -> None:
    """A scratch file that was written to since we `started` is another run's. Should an idle one
    be too, that run fails, and its file stays whole."""
    prefixes = defaultdict(set)
    for folder, name in map(os.path.split, map(os.path.realpath, paths)):
        prefixes[folder].add(_prefix(name))
    for folder, ours in prefixes.items():
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                is_scratch = entry.name.endswith(".part") and entry.name.rsplit(".", 2)[0] in ours
                if is_scratch and entry.stat().st_mtime_ns < started:
                    os.unlink(entry.path)
