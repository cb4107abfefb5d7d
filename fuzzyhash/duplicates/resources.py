"""Fit a run to the machine: how work is divided, where it runs and where its results lie."""

from collections.abc import Iterator
from contextlib import contextmanager

from fuzzyhash.duplicates.job import DOCUMENT_OVERHEAD, Job
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.shelf import MemoryShelf
from fuzzyhash.parallel import thread_count
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.sources.corpus import Corpus

SMALLEST_PART, LARGEST_PART = 1 << 20, 1 << 22


@contextmanager
def open_job(
    corpus: Corpus,
    settings: Settings,
    *,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Iterator[Job]:
    threads = thread_count(threads)
    work = int(corpus.sizes.sum()) + DOCUMENT_OVERHEAD * len(corpus.sizes)
    part_size = min(max(work // 64, SMALLEST_PART), LARGEST_PART)
    if work <= part_size:
        threads = 1
    yield Job(settings, MemoryShelf(), threads, None, 1 << 30, part_size, progress)
