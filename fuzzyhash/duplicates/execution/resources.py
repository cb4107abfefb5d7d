"""Fit a run to the machine: how work is divided, where it runs and where its results lie."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from fuzzyhash.duplicates.execution.checkpoints import Checkpoints, MemoryCheckpoints
from fuzzyhash.duplicates.execution.job import DOCUMENT_OVERHEAD, Executor, Job
from fuzzyhash.duplicates.execution.memory import Needs, memory_budget
from fuzzyhash.parallel import thread_count
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.sources.corpus import Corpus

if TYPE_CHECKING:
    from fuzzyhash.sources.records.scanner import Scanner

SMALLEST_PART, LARGEST_PART = 1 << 20, 1 << 22
# Bytes that a run needs wherever its results lie: once, for each document, and for each thread.
BASE_MEMORY, DOCUMENT_MEMORY, THREAD_MEMORY = 60 << 20, 48, 64 << 20
NO_MORE = Needs()
SKETCH_MEMORY = 32  # bytes of a document's sketch, beside what its matcher adds

Identify = Callable[[], tuple[str, str]]  # which inputs these are, and what state they are in


class Limits(TypedDict, total=False):
    """How a run is carried out. None of this changes its result; docs/scale.md describes it."""

    threads: int | None
    memory: int | str | None
    work_dir: str | os.PathLike[str] | None
    executor: Executor | None
    scheduler: str | None
    progress: Progress
    tell: Callable[[str], None]


class Resources(ExitStack):
    """Leaving the block without an error removes whatever the run has spilled.

    A killed run is resumed if it had the same `settings`, and `identify` says the same.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        identify: Identify,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: str | os.PathLike[str] | None = None,
        executor: Executor | None = None,
        scheduler: str | None = None,
        progress: Progress = no_progress,
        tell: Callable[[str], None] = lambda message: None,
    ) -> None:
        super().__init__()
        self.threads = thread_count(threads)
        self.memory, self._is_limited = memory_budget(memory), memory is not None
        self.executor = executor
        self._settings, self._identify, self._work_dir = settings, identify, work_dir
        self._progress, self._tell = progress, tell
        if scheduler is not None:
            from fuzzyhash.duplicates.execution.cluster import dask_executor

            self.executor = self.enter_context(dask_executor(scheduler, tell))

    @cached_property
    def folder(self) -> Path:
        from fuzzyhash.duplicates.execution.workspace import default_work_dir, workspace

        name, state = self._identify()
        place = workspace(self._work_dir or default_work_dir(), name, state, self._settings)
        folder, found = self.enter_context(place)
        if found == "same run":
            self._tell(f"resuming the unfinished run in {folder.parent}")
        elif found != "nothing":
            self._tell(f"starting afresh: the unfinished run in {folder.parent} had {found}")
        return folder

    def scanner(self) -> "Scanner":
        from fuzzyhash.sources.records.scanner import Scanner

        if self.executor is not None:
            return Scanner(str(self.folder), self.executor.submit)
        threads = min(self.threads, max((self.memory - BASE_MEMORY) // THREAD_MEMORY, 1))
        return Scanner(None if self._work_dir is None else str(self.folder), None, threads)

    def _folder_checkpoints(self) -> Checkpoints:
        from fuzzyhash.duplicates.execution.folder_checkpoints import FolderCheckpoints

        return FolderCheckpoints(self.folder)

    def job(self, corpus: Corpus, sketch_size: int, needs: Needs = NO_MORE) -> Job:
        """`sketch_size` is the bytes that the run keeps of each document."""
        count = len(corpus.sizes)
        spare = self.memory - BASE_MEMORY - DOCUMENT_MEMORY * count - needs.held
        self._tell_needs(count, spare, needs)
        sketches = count * (SKETCH_MEMORY + sketch_size)
        is_tight = 2 * sketches + needs.task + needs.if_alike > spare
        spills = self._work_dir is not None or self.executor is not None or is_tight
        thread_memory = max(THREAD_MEMORY, needs.task)
        spare = max(spare - (0 if spills else sketches), THREAD_MEMORY)

        work = int(corpus.sizes.sum()) + DOCUMENT_OVERHEAD * count
        part_size = min(max(work // 64, SMALLEST_PART), LARGEST_PART)
        threads = min(self.threads, spare // thread_memory or 1) if work > part_size else 1
        checkpoints = self._folder_checkpoints() if spills else MemoryCheckpoints()
        # Half, since freed memory does not all go back to the system.
        task_memory = spare // threads // 2
        limits = self.threads, threads, self.executor, task_memory, part_size
        return Job(checkpoints, *limits, self._progress, self._tell)

    def _tell_needs(self, count: int, spare: int, needs: Needs) -> None:
        """At the start, since a run that is killed for its memory has wasted its time."""
        fixed = self.memory - spare
        least = fixed + max(THREAD_MEMORY, needs.task, THREAD_MEMORY // 2 + needs.check)
        most = max(least, fixed + THREAD_MEMORY // 2 + needs.check + needs.if_alike)
        at_most = f"up to {most / 1e6:,.0f} MB of memory if nearly all of them are alike"
        if least > self.memory:
            more = f", and {at_most}" if most > 1.1 * least else ""
            self._tell(f"these inputs need about {least / 1e6:,.0f} MB of memory{more}")
        elif most > self.memory:
            self._tell(f"these inputs may need {at_most}")
        if needs.pair and self._is_limited:
            room = max(self.memory - least, 0) // needs.pair
            if room < count * (count - 1) // 2:
                self._tell(
                    f"pairs are held in memory, and each million need {needs.pair:,} MB"
                    + f": --memory has room for about {round(room, -3):,}" * (room > 1000)
                )
