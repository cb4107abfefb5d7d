"""Read many files from several threads, each file in the way that keeps the cores busiest.

Plain files are read in bulk. Formats whose extractors hold the GIL go to worker processes, once
there is enough of them to pay for starting one. The documents are the same either way.
"""

import os
from collections.abc import Iterator, Sequence
from itertools import compress
from threading import current_thread, main_thread
from typing import Any

from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources.bulk import read_small
from fuzzyhash.sources.compression import SUFFIXES
from fuzzyhash.sources.documents.enclosures import Enclosures
from fuzzyhash.sources.documents.extract import ARCHIVES, FORMATS
from fuzzyhash.sources.files import Document, document_from, read_document
from fuzzyhash.sources.opener import LARGE
from fuzzyhash.sources.walk import File

WORTH_WORKERS = 2 << 20  # bytes on disk
_MOST_SENT = LARGE // 8  # a larger file may unpack to a stream, which a worker would read in vain
_COSTLY = (*FORMATS, *SUFFIXES, *ARCHIVES)

Outcome = Document | OSError


class Reader:
    def __init__(self, files: Sequence[File], *, raw: bool = False) -> None:
        self._files = files
        self._raw = raw
        self.costly = [not raw and file.path.lower().endswith(_COSTLY) for file in files]
        costly_size = sum(file.size for file in compress(files, self.costly))
        self.plain_size = sum(file.size for file in files) - costly_size
        self._uses_workers = costly_size >= WORTH_WORKERS

    def read(self, positions: Sequence[int]) -> list[Outcome]:
        """A document for each position, or the error that reading it gave."""
        files = self._files
        # The main thread reads only when it works alone, and then nothing waits for the GIL.
        if not self._uses_workers or current_thread() is main_thread():
            return list(read_batch([files[at] for at in positions], self._raw))
        costly = [at for at in positions if self.costly[at] and files[at].size <= _MOST_SENT]
        answers = _ask_worker([files[at] for at in costly]) if costly else []
        apart = {at: each for at, each in zip(costly, answers, strict=False) if each}
        here = read_batch([files[at] for at in positions if at not in apart], self._raw)
        return [apart[at] if at in apart else next(here) for at in positions]


def read_batch(
    files: Sequence[File], raw: bool = False, digested: bool = False
) -> Iterator[Outcome]:
    """In this thread. The small files are read at once, and each is unpacked when it is reached."""
    for (path, _, _, _), data in zip(files, read_small(files, LARGE), strict=True):
        try:
            if data:
                yield document_from(path, data, raw=raw, digested=digested)
            else:
                yield read_document(path, raw=raw, digested=digested)
        except OSError as error:
            yield error.with_traceback(None)  # its frames may hold much data


def _ask_worker(files: list[File]) -> list[Outcome | None]:
    """None, or no answers at all, for what has to be read here after all."""
    from fuzzyhash.sources.workers import WorkerDiedError, call_apart

    try:
        answers = call_apart(_answer, os.getcwd(), list(map(tuple, files)))
    except (WorkerDiedError, OSError):
        return []  # each risky file then gets a call of its own, which finds the culprit
    return [
        OSError(0, answer) if isinstance(answer, str) else answer and _document(*answer)
        for answer in answers
    ]


def _document(enclosures: tuple[Any, ...], *others: Any) -> Document:
    return Document._make([*others, Enclosures(*enclosures)])


def _answer(folder: str, files: list[tuple[str, int, int, int]]) -> list[Any]:
    """In a worker: each document as a plain tuple, or a failure's reason, or None for a stream."""
    os.chdir(folder)
    return [
        (outcome.strerror or str(outcome))
        if isinstance(outcome, OSError)
        else (
            None
            if isinstance(outcome.content, Chunked)
            else (tuple(outcome.enclosures), *outcome[:-1])
        )
        for outcome in read_batch([File(*file) for file in files])
    ]
