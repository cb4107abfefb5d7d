"""A file that may be compressed, for readers that want a plain one."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BufferedReader
from typing import BinaryIO, cast

from fuzzyhash.sources.compression import MAGIC_BYTES, codec_of


@contextmanager
def unpacked(file: BinaryIO, path: str) -> Iterator[BinaryIO]:
    """`file`, or a temporary one with what is packed in it. Raises DamagedError, RefusedError."""
    codec = codec_of(_peek(file))
    if codec is None:
        yield file
        return

    from shutil import copyfileobj  # a check of one plain message starts without these
    from tempfile import TemporaryFile

    with ExitStack() as stack:
        packed, plain = file, stack.enter_context(TemporaryFile())
        if not file.seekable():  # the limit on unpacking needs a position
            packed = stack.enter_context(TemporaryFile())
            copyfileobj(file, packed)
            packed.seek(0)
        plain.writelines(codec.unpack(packed, path))
        plain.seek(0)
        yield plain


def _peek(file: BinaryIO) -> bytes:
    if not file.seekable():
        return cast(BufferedReader, file).peek(MAGIC_BYTES)
    start, top = file.tell(), file.read(MAGIC_BYTES)
    file.seek(start)
    return top
