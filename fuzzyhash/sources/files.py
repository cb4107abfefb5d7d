"""Read a file as the text or bytes that get compared, in bounded memory."""

import codecs
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from io import BytesIO
from itertools import chain
from typing import BinaryIO, NamedTuple

from xxhash import xxh3_128, xxh3_128_digest

from fuzzyhash.features.pictures import is_picture
from fuzzyhash.features.shingle import Chunked, Content
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.compression import CHUNK, Codec, codec_of
from fuzzyhash.sources.documents.enclosures import NONE, Enclosures
from fuzzyhash.sources.documents.extract import MAX_EXTRACTED, archive_kind, extract, format_of
from fuzzyhash.sources.failures import DamagedError
from fuzzyhash.sources.opener import LARGE, chunks_in, open_file, open_unchanged, size_and_state
from fuzzyhash.sources.text import encoding_of_stream, is_text, text_and_encoding, warning_about

_ALWAYS_HELD, _HELD_RATIO = 256 << 10, 64
_AS_BYTES = "compared as bytes: {}"


class Document(NamedTuple):
    content: Content
    fingerprint: bytes  # as `fingerprint_file` gives
    warning: str | None = None
    enclosures: Enclosures = NONE

    def note(self, path: str) -> Note | None:
        is_text = (
            self.content.is_text if type(self.content) is Chunked else type(self.content) is str
        )
        code = Code.GUESSED_ENCODING if is_text else Code.COMPARED_AS_BYTES
        return Note(path, self.warning, code) if self.warning else None


def fingerprint_file(path: str) -> bytes:
    """A hash of the bytes on disk, which tells identical files and changed ones."""
    with open_file(path) as file:
        return _fingerprint(chunks_in(file))


def _fingerprint(chunks: Iterator[bytes]) -> bytes:
    hasher = xxh3_128()
    for chunk in chunks:
        hasher.update(chunk)
    return hasher.digest()


def read_document(path: str, *, raw: bool = False, digested: bool = False) -> Document:
    """The text that a file holds, or else its bytes; always bytes if `raw`. Raises OSError.

    If it is to be `digested`, the text is that of `DigestView`.
    """
    with open_file(path) as file:
        size, state = size_and_state(path, file)
        data = file.read(-1 if size <= LARGE else CHUNK)
    if size <= LARGE:
        return document_from(path, data, raw=raw, digested=digested)

    def stored() -> Iterator[bytes]:
        with open_unchanged(path, state) as file:
            yield from chunks_in(file)

    identity = _fingerprint(stored())
    if raw:
        return Document(Chunked(False, stored), identity)
    opened = partial(open_unchanged, path, state)
    source = _Stored(path, size, opened, Document(Chunked(False, stored), identity))
    if codec := codec_of(data):
        return _unpacked(source, codec, digested)
    if not digested and archive_kind(path, data):
        return _archive(source)
    return _streamed(path, stored, identity, digested)


def document_from(path: str, data: bytes, *, raw: bool = False, digested: bool = False) -> Document:
    """As `read_document`, of a file whose bytes are at hand."""
    identity = xxh3_128_digest(data)
    if raw:
        return Document(data, identity)
    codec = codec_of(data)
    if codec is None and (digested or not archive_kind(path, data)):
        return _held(path, data, identity, digested)
    source = _Stored(path, len(data), partial(BytesIO, data), Document(data, identity))
    return _unpacked(source, codec, digested) if codec else _archive(source)


class _Stored(NamedTuple):
    """A file that is yet to be unpacked."""

    path: str
    size: int
    opened: Callable[[], AbstractContextManager[BinaryIO]]
    as_bytes: Document

    @property
    def most_held(self) -> int:
        """Batches are measured by size on disk, so one of tiny files must not swell unbounded."""
        return min(LARGE, max(_ALWAYS_HELD, _HELD_RATIO * self.size))


def _unpacked(source: _Stored, codec: Codec, digested: bool) -> Document:
    def chunks() -> Iterator[bytes]:
        with source.opened() as file:
            yield from codec.unpack(file, path)

    path, stream = source.path, chunks()
    try:
        head = next(stream, b"")
        if not digested and archive_kind(path, head):
            is_whole = len(head) < CHUNK  # and then it need not be unpacked again
            return _archive(source._replace(opened=partial(BytesIO, head)) if is_whole else source)
        content = _gather(chain([head], stream), source.most_held)
        deque(stream, maxlen=0)  # damage and excess are to show now, not in a later stage
    except DamagedError as error:
        return source.as_bytes._replace(warning=_AS_BYTES.format(error))
    if content is None:
        return _streamed(path, chunks, source.as_bytes.fingerprint, digested)
    return _held(path, content, source.as_bytes.fingerprint, digested)


def _archive(source: _Stored) -> Document:
    from fuzzyhash.sources.archives import read_archive

    try:
        found = read_archive(source.path, source.size, source.opened, source.most_held)
    except DamagedError as error:
        return source.as_bytes._replace(warning=_AS_BYTES.format(error))
    if found is None:
        return source.as_bytes
    return source.as_bytes._replace(content=found[0], enclosures=found[1])


def _gather(chunks: Iterator[bytes], most: int) -> bytes | None:
    whole = BytesIO()
    for chunk in chunks:
        if whole.tell() + len(chunk) > most:
            return None
        whole.write(chunk)
    return whole.getvalue()


def _held(path: str, data: bytes, identity: bytes, digested: bool) -> Document:
    format = format_of(path, data)
    if format is None:
        if not is_text(data) or (not digested and is_picture(data)):
            return Document(data, identity)
        text, encoding = text_and_encoding(data)
        return Document(text, identity, warning_about(encoding))
    try:
        text, enclosures = extract(format, path, data, digested)
        return Document(text, identity, None, enclosures)
    except DamagedError as error:
        return Document(data, identity, _AS_BYTES.format(error))


def _streamed(
    path: str, chunks: Callable[[], Iterator[bytes]], identity: bytes, digested: bool
) -> Document:
    head = next(chunks(), b"")
    if format := format_of(path, head):
        if (data := _gather(chunks(), MAX_EXTRACTED)) is None:
            cause = (
                f"{format} of over {MAX_EXTRACTED >> 20} MiB is past the limit for extracting text"
            )
            return Document(Chunked(False, chunks), identity, _AS_BYTES.format(cause))
        document = _held(path, data, identity, digested)
        return document._replace(content=Chunked(False, chunks)) if document.warning else document
    # NULs at the end of the head are no padding.
    if not is_text(head + b"\n") or (not digested and is_picture(head)):
        return Document(Chunked(False, chunks), identity)
    encoding = encoding_of_stream(chunks)
    text = Chunked(True, lambda: codecs.iterdecode(chunks(), encoding, "replace"))
    return Document(text, identity, warning_about(encoding))
