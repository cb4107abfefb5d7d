"""The digests of many files. Small ones are read and digested a batch at a time."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.errors import InputError, NoDigestError
from fuzzyhash.features.shingle import Content
from fuzzyhash.notes import Code, Note, unreadable
from fuzzyhash.parallel import map_threads
from fuzzyhash.sources.bulk import read_small
from fuzzyhash.sources.digest import digest_file, reads_documents
from fuzzyhash.sources.walk import File

BATCH_BYTES = 1 << 20
BATCH_FILES = 1024


def digest_files(
    files: Sequence[File], method: str, options: Mapping[str, Any], threads: int | None
) -> Iterator[Digest | Note]:
    """For each file in turn, what `digest_file` gives, or why it gives nothing."""
    scheme = scheme_for(method, str, dict(options))
    as_documents = reads_documents(scheme) and scheme.reads_text

    def digest_batch(batch: Sequence[File]) -> list[Digest | Note]:
        stored = read_small(batch, BATCH_BYTES)
        contents = _documents(batch, stored) if as_documents else stored
        digests = iter(digest_many(filter(None, contents), method=method, threads=1, **options))
        return [
            (next(digests) if content else None) or _digest_alone(file.path, method, options)
            for file, content in zip(batch, contents, strict=True)
        ]

    return chain.from_iterable(map_threads(digest_batch, _batches(files), threads))


def _batches(files: Sequence[File]) -> Iterator[Sequence[File]]:
    ends = list(accumulate((file.size for file in files), initial=0))
    start = 0
    while start < len(files):
        stop = min(bisect_left(ends, ends[start] + BATCH_BYTES), start + BATCH_FILES)
        yield files[start:stop]
        start = stop


def _documents(batch: Sequence[File], stored: list[bytes | None]) -> list[Content | None]:
    """None for what gives trouble, or could take any amount of memory once unpacked."""
    from fuzzyhash.sources.compression import codec_of  # the byte digests start without these
    from fuzzyhash.sources.files import document_from

    contents: list[Content | None] = [None] * len(batch)
    for at, data in enumerate(stored):
        if data and not codec_of(data):
            with suppress(OSError):
                contents[at] = document_from(batch[at].path, data).content
    return contents


def _digest_alone(path: str, method: str, options: Mapping[str, Any]) -> Digest | Note:
    try:
        return digest_file(path, method, **options)
    except NoDigestError as error:
        return Note(path, f"no digest: {error}", Code.NO_DIGEST)
    except InputError as error:  # too long, or no longer a regular file
        return Note(path, str(error), Code.UNREADABLE)
    except OSError as error:
        return unreadable(path, error)
