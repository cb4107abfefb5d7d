"""The digests of many files. Small ones are read and digested a batch at a time."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, chain
from operator import length_hint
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
        runs = _contents(batch) if as_documents else [read_small(batch, BATCH_BYTES)]
        found: list[Digest | None] = []
        for run in runs:
            digests = iter(digest_many(filter(None, run), method=method, threads=1, **options))
            found += [next(digests) if content else None for content in run]
        return [
            digest or _digest_alone(file.path, method, options)
            for file, digest in zip(batch, found, strict=True)
        ]

    return chain.from_iterable(map_threads(digest_batch, _batches(files), threads))


def _batches(files: Sequence[File]) -> Iterator[Sequence[File]]:
    ends = list(accumulate((file.size for file in files), initial=0))
    start = 0
    while start < len(files):
        stop = min(bisect_left(ends, ends[start] + BATCH_BYTES), start + BATCH_FILES)
        yield files[start:stop]
        start = stop


def _contents(batch: Sequence[File]) -> Iterator[list[Content | None]]:
    """In runs of bounded size, since files swell when unpacked. None for one that is unreadable."""
    from fuzzyhash.sources.reader import read_batch  # the byte digests start without it

    run: list[Content | None] = []
    held = 0
    for outcome in read_batch(batch, digested=True):
        run.append(content := None if isinstance(outcome, OSError) else outcome.content)
        if (held := held + length_hint(content)) > BATCH_BYTES:
            yield run
            run, held = [], 0
    yield run


def _digest_alone(path: str, method: str, options: Mapping[str, Any]) -> Digest | Note:
    try:
        return digest_file(path, method, **options)
    except NoDigestError as error:
        return Note(path, f"no digest: {error}", Code.NO_DIGEST)
    except InputError as error:  # too long, or no longer a regular file
        return Note(path, str(error), Code.UNREADABLE)
    except OSError as error:
        return unreadable(path, error)
