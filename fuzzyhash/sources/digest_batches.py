"""The digests of many files. Small ones are read and digested a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.errors import InputError, NoDigestError
from fuzzyhash.features.shingle import Content
from fuzzyhash.parallel import map_threads
from fuzzyhash.sources.bulk import read_exactly
from fuzzyhash.sources.digest import digest_file, reads_documents
from fuzzyhash.sources.walk import STANDARD_INPUT, Skipped, unreadable

BATCH_BYTES = 1 << 20
BATCH_FILES = 256

Sized = tuple[str, int]  # a path, and the size that the file had a moment ago


def digest_files(
    files: Iterable[Sized], method: str, options: Mapping[str, Any], threads: int | None
) -> Iterator[Digest | Skipped]:
    """For each file in turn, what `digest_file` gives, or why it gives nothing."""
    scheme = scheme_for(method, str, dict(options))
    as_documents = reads_documents(scheme) and scheme.reads_text

    def digest_batch(batch: list[Sized]) -> list[Digest | Skipped]:
        contents = _read_small(batch, as_documents)
        digests = digest_many(list(contents.values()), method=method, threads=1, **options)
        done = dict(zip(contents, digests, strict=True))
        return [
            _digest_alone(path, method, options) if (digest := done.get(at)) is None else digest
            for at, (path, _) in enumerate(batch)
        ]

    for digests in map_threads(digest_batch, _batches(files), threads):
        yield from digests


def _batches(files: Iterable[Sized]) -> Iterator[list[Sized]]:
    batch, total = [], 0
    for path, size in files:
        batch.append((path, size))
        total += size
        if total >= BATCH_BYTES or len(batch) == BATCH_FILES:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _read_small(batch: list[Sized], as_documents: bool) -> dict[int, Content]:
    """Contents by position. What is large or gives trouble is left out, to be read alone."""
    sizes = [size if size <= BATCH_BYTES and path != STANDARD_INPUT else 0 for path, size in batch]
    stored = read_exactly([path for path, _ in batch], sizes)
    if not as_documents:
        return {at: data for at, data in enumerate(stored) if data}

    from fuzzyhash.sources.compression import codec_of  # the byte digests start without these
    from fuzzyhash.sources.files import document_from

    contents: dict[int, Content] = {}
    for at, data in enumerate(stored):
        if data and not codec_of(data):  # unpacked, a batch could take any amount of memory
            with suppress(OSError):
                contents[at] = document_from(batch[at][0], data).content
    return contents


def _digest_alone(path: str, method: str, options: Mapping[str, Any]) -> Digest | Skipped:
    try:
        return digest_file(path, method, **options)
    except NoDigestError as error:
        return Skipped(path, f"no digest: {error}")
    except InputError as error:  # too long, or no longer a regular file
        return Skipped(path, str(error), failed=True)
    except OSError as error:
        return unreadable(path, error)
