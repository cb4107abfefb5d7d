"""The digest of a file."""

import os
import stat
from contextlib import nullcontext
from typing import Any, BinaryIO

from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.digests.methods import DATA_METHODS, scheme_for
from fuzzyhash.digests.stream import digest_content
from fuzzyhash.errors import InputError, InputTypeError, OptionError, options_of
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources.bulk import read_small
from fuzzyhash.sources.opener import chunks_in, copied, is_pipe, open_stream
from fuzzyhash.sources.walk import File

CHUNK = 1 << 16  # small enough for malloc to reuse, and to stay in cache


def digest_file(path: str | os.PathLike[str], method: str = "minhash", **options: Any) -> Digest:
    """Digest a file in bounded memory; `-` is standard input. Raises OSError if it is unreadable.

    MinHash and SimHash read the file as text, whatever its encoding or format, if it holds text.
    TLSH, Nilsimsa and ssdeep read the bytes on disk, as their reference tools do. PDQ reads a
    picture, which it holds whole.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise InputTypeError(
            f"expected a path, not {type(path).__name__}; for content, call {method}(data)"
        )
    with options_of("digest_file"):
        scheme = scheme_for(method, str, options)
    name = os.fsdecode(path)
    if not (piped := is_pipe(name)):
        status = os.stat(name)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name} is not a regular file")
        scheme.require_length(status.st_size)

    if reads_documents(scheme):
        from fuzzyhash.sources.files import read_document  # the byte digests start without it

        with copied(name) if piped else nullcontext():
            content = read_document(name, raw=not scheme.reads_text, digested=True).content
            return digest_content(content, method, options)
    if not piped and (data := read_small([File(name, status.st_size, 0)], CHUNK)[0]):
        return scheme.digest(data)
    with open_stream(name) as file:
        if method not in DATA_METHODS:
            return scheme.digest(Chunked(False, lambda: chunks_in(file)))
        return _digest_bytes(file, scheme)


def reads_documents(scheme: Scheme) -> bool:
    """Whether a file is shingled. Refuses shingles that no file has, such as a user's tokens."""
    shingle = scheme.settings.get("shingle")
    if shingle and not scheme.reads_text and not shingle.startswith("bytes:"):
        raise OptionError(f"a file holds text or bytes, so it has no digest of {shingle}")
    return bool(shingle)


def _digest_bytes(file: BinaryIO, scheme: Scheme) -> Digest:
    state, last = scheme.new_state(), file.read(CHUNK)
    while chunk := file.read(CHUNK):  # one ahead, because a file in one piece is quicker
        scheme.update(state, last)
        last = chunk
    return scheme.digest_so_far(state, last)
