"""The digest of a file."""

import os
import stat
import sys
from typing import Any, BinaryIO

from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.digests.stream import digest_content
from fuzzyhash.errors import InputError, InputTypeError, OptionError
from fuzzyhash.sources.walk import STANDARD_INPUT

CHUNK = 1 << 16  # small enough for malloc to reuse, and to stay in cache


def digest_file(path: str | os.PathLike[str], method: str = "minhash", **options: Any) -> Digest:
    """Digest a file in bounded memory; `-` is standard input. Raises OSError if it is unreadable.

    MinHash and SimHash read the file as `dedupe` does: as text, whatever its encoding, if it holds
    text. TLSH, Nilsimsa and ssdeep read the bytes on disk, as their reference tools do.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise InputTypeError(
            f"expected a path, not {type(path).__name__}; for content, call {method}(data)"
        )
    scheme = scheme_for(method, str, options)
    name = os.fspath(path)
    if name != STANDARD_INPUT:
        status = os.stat(name)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{name} is not a regular file")
        scheme.require_length(status.st_size)

    if shingle := scheme.settings.get("shingle"):
        if not scheme.reads_text and not shingle.startswith("bytes:"):
            raise OptionError(f"a file holds text or bytes, so it has no digest of {shingle}")
        from fuzzyhash.sources.files import read_document  # the byte digests start without it

        document = read_document(name, raw=not scheme.reads_text)
        return digest_content(document.content, method, options)
    if name == STANDARD_INPUT:
        return _digest_bytes(sys.stdin.buffer, scheme)
    with open(name, "rb", buffering=0) as file:
        return _digest_bytes(file, scheme)


def _digest_bytes(file: BinaryIO, scheme: Scheme) -> Digest:
    state, last = scheme.new_state(), file.read(CHUNK)
    while chunk := file.read(CHUNK):  # one ahead, because a file in one piece is quicker
        scheme.update(state, last)
        last = chunk
    return scheme.digest_so_far(state, last)
