"""Write a file so that it is either whole or as it was before."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once the block ends without an error."""
    if os.path.exists(path) and not os.path.isfile(path):  # /dev/stdout, a pipe
        with open(path, "wb") as stream:
            yield stream
        return
    folder, name = os.path.split(os.path.realpath(path))
    scratch = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.part")
    try:
        with open(scratch, "xb") as file:
            with suppress(FileNotFoundError):  # a private file stays private
                os.chmod(scratch, os.stat(path).st_mode & 0o777)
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
