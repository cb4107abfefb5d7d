"""A fingerprint of what a plain text file says, however it was saved."""

import codecs
import unicodedata
from collections.abc import Callable, Iterator
from io import IncrementalNewlineDecoder
from typing import Any

from xxhash import xxh3_128

from fuzzyhash.errors import InputError
from fuzzyhash.features.pictures import is_picture
from fuzzyhash.features.shingle import Chunked, TextJoiner
from fuzzyhash.sources.bulk import count_controls
from fuzzyhash.sources.compression import codec_of
from fuzzyhash.sources.documents.extract import format_of
from fuzzyhash.sources.text import encoding_of_stream, is_text

Chunks = Callable[[], Iterator[bytes]]


def canonical_fingerprint(stored: bytes | Chunked) -> bytes | None:
    """Equal for files that differ only in compression, encoding, byte order mark, line ends or
    Unicode composition. None for all but plain text of which every byte is understood."""
    chunks: Any = stored.chunks if isinstance(stored, Chunked) else lambda: iter([stored])
    try:
        if codec := codec_of(next(chunks(), b"")):
            return _of_text(lambda: codec.unpack_blocks(chunks(), ""))
        return _of_text(chunks)
    except (InputError, OSError, UnicodeError):
        return None


def _of_text(chunks: Chunks) -> bytes | None:
    head = next(chunks(), b"")
    if not is_text(head) or format_of("", head) or is_picture(head):
        return None
    hasher = xxh3_128()
    for number, text in enumerate(_pieces(codecs.iterdecode(chunks(), encoding_of_stream(chunks)))):
        data = unicodedata.normalize(
            "NFC", text if number else text.removeprefix("\ufeff")
        ).encode()
        if count_controls(data):  # where binary data follows text, a CR may be no line end
            return None
        hasher.update(data)
    return hasher.digest()


def _pieces(texts: Iterator[str]) -> Iterator[str]:
    """With one kind of line end, and cut only where that cannot change how they compose."""
    newlines, joiner = IncrementalNewlineDecoder(None, translate=True), TextJoiner()
    settled = (joiner.push(newlines.decode(text)) for text in texts)
    yield from filter(None, settled)
    yield joiner.rest() + newlines.decode("", final=True)
