"""Fit a run to the machine: how work is divided, where it runs and where its results lie."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fuzzyhash.duplicates.execution.checkpoints import Checkpoints, MemoryCheckpoints
from fuzzyhash.duplicates.execution.job import DOCUMENT_OVERHEAD, Executor, Job
from fuzzyhash.duplicates.execution.memory import memory_budget
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.sketch import sketch_size
from fuzzyhash.parallel import thread_count
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.sources.corpus import Corpus

if TYPE_CHECKING:
    from fuzzyhash.sources.records.scanner import Scanner

SMALLEST_PART, LARGEST_PART = 1 << 20, 1 << 22
# Bytes that a run needs wherever its results lie: once, for each document, and for each thread.
BASE_MEMORY, DOCUMENT_MEMORY, THREAD_MEMORY = 60 << 20, 48, 64 << 20
SURVEY_MEMORY = 32  # bytes of a document's survey, its sketch aside

Identify = Callable[[], tuple[str, str]]  # which inputs these are, and what state they are in


class Resources(ExitStack):
    """Leaving the block without an error removes whatever the run has spilled."""

    def __init__(
        self,
        settings: Settings,
        identify: Identify,
        threads: int | None = None,
        memory: int | str | None = None,
        work_dir: str | os.PathLike[str] | None = None,
        executor: Executor | None = None,
        tell: Callable[[str], None] = lambda message: None,
    ) -> None:
        super().__init__()
        self.threads = thread_count(threads)
        self.memory = memory_budget(memory)
        self.executor = executor
        self._settings, self._identify = settings, identify
        self._work_dir, self._tell = work_dir, tell

    @cached_property
    def folder(self) -> Path:
        from fuzzyhash.duplicates.execution.workspace import default_work_dir, workspace

        name, state = self._identify()
        settings = {**self._settings.describe(), "pairs": self._settings.pairs}
        place = workspace(self._work_dir or default_work_dir(), name, state, settings)
        folder, found = self.enter_context(place)
        if found == "same run":
            self._tell(f"resuming the unfinished run in {folder.parent}")
        elif found != "nothing":
            self._tell(f"starting afresh: the unfinished run in {folder.parent} had {found}")
        return folder

    def connect(self, scheduler: str) -> None:
        from fuzzyhash.duplicates.execution.cluster import dask_executor

        self.executor = self.enter_context(dask_executor(scheduler, self._tell))

    def scanner(self) -> "Scanner":
        from fuzzyhash.sources.records.scanner import Scanner

        if self.executor is None and self._work_dir is None:
            return Scanner()
        return Scanner(str(self.folder), self.executor.submit if self.executor else None)

    def _folder_checkpoints(self) -> Checkpoints:
        from fuzzyhash.duplicates.execution.folder_checkpoints import FolderCheckpoints

        return FolderCheckpoints(self.folder)

    def job(self, corpus: Corpus, progress: Progress = no_progress) -> Job:
        count = len(corpus.sizes)
        spare = self.memory - BASE_MEMORY - DOCUMENT_MEMORY * count
        survey = count * (SURVEY_MEMORY + sketch_size(self._settings))
        spills = self._work_dir is not None or self.executor is not None or 2 * survey > spare
        if spare < THREAD_MEMORY:
            least = (self.memory - spare + THREAD_MEMORY) / 1e6
            self._tell(f"these inputs need about {least:,.0f} MB of memory even when spilled")
        spare = max(spare - (0 if spills else survey), THREAD_MEMORY)

        work = int(corpus.sizes.sum()) + DOCUMENT_OVERHEAD * count
        part_size = min(max(work // 64, SMALLEST_PART), LARGEST_PART)
        threads = min(self.threads, spare // THREAD_MEMORY) if work > part_size else 1
        checkpoints = self._folder_checkpoints() if spills else MemoryCheckpoints()
        # Half, since freed memory does not all go back to the system.
        task_memory = spare // threads // 2
        return Job(
            self._settings, checkpoints, threads, self.executor, task_memory, part_size, progress
        )
