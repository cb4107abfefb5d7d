"""Read a file as the text or bytes that get compared, in bounded memory."""

import codecs
import os
import sys
from collections.abc import Iterator
from functools import cache, partial
from io import BytesIO
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_128, xxh3_128_digest

from fuzzyhash.features.shingle import Chunked, Content
from fuzzyhash.sources.text import decode, encoding_of, is_text
from fuzzyhash.sources.walk import STANDARD_INPUT

LARGE = 32 << 20  # a file past this size is never held whole
CHUNK = 1 << 20


class Document(NamedTuple):
    content: Content
    fingerprint: bytes  # as `fingerprint_file` gives
    warning: str | None = None


def open_file(path: str) -> BinaryIO:
    if path == STANDARD_INPUT:
        return BytesIO(_standard_input())
    # Not blocking, in case a FIFO has taken the file's place since the walk.
    return open(path, "rb", opener=_open_without_blocking)


def _open_without_blocking(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


@cache
def _standard_input() -> bytes:
    return sys.stdin.buffer.read()


def chunks_of(path: str) -> Iterator[bytes]:
    with open_file(path) as file:
        yield from iter(partial(file.read, CHUNK), b"")


def fingerprint_file(path: str) -> bytes:
    """A hash of the bytes on disk, which tells identical files and changed ones."""
    hasher = xxh3_128()
    for chunk in chunks_of(path):
        hasher.update(chunk)
    return hasher.digest()


def read_document(path: str, *, raw: bool = False) -> Document:
    """Text if the file holds text, else bytes; always bytes if `raw`. Raises OSError."""
    with open_file(path) as file:
        large = file.seek(0, os.SEEK_END) > LARGE
        file.seek(0)
        data = file.read(CHUNK if large else -1)
    text = not raw and is_text(data)
    if large:
        chunks = partial(_text_chunks, path) if text else partial(chunks_of, path)
        return Document(Chunked(text, chunks), fingerprint_file(path))
    return Document(decode(data) if text else data, xxh3_128_digest(data))


def _text_chunks(path: str) -> Iterator[str]:
    # A long file may be plain ASCII at first, which says nothing about the rest.
    telling = next((chunk for chunk in chunks_of(path) if not chunk.isascii()), b"")
    whole_lines = telling[: telling.rfind(b"\n") + 1]
    encoding = encoding_of(telling if whole_lines.isascii() else whole_lines)
    return codecs.iterdecode(chunks_of(path), encoding, "replace")
