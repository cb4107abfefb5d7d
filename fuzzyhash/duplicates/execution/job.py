"""A run's context, and the one place that decides what runs a stage's tasks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays, Checkpoints
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.parallel import map_threads
from fuzzyhash.progress import Progress
from fuzzyhash.sources.corpus import Corpus
from fuzzyhash.sources.inputs import Inputs

DOCUMENT_OVERHEAD = 256  # what a document costs beyond its size, in bytes of memory or of work
CHECKED_MEMORY = 64  # bytes for each document that has candidates
TASKS_AHEAD = 1024  # given to an executor before the first of them is awaited

Answer = TypeVar("Answer")


class Executor(Protocol):
    """A `concurrent.futures` executor or a Dask client."""

    def submit(self, function: Callable[..., Any], /) -> Any: ...


class Task(NamedTuple):
    name: str  # of its checkpoint
    size: int  # for progress
    function: Callable[..., Arrays]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Job:
    checkpoints: Checkpoints
    cores: int  # threads that the run may use
    threads: int  # tasks that fit in memory at a time
    executor: Executor | None
    task_memory: int  # bytes that one task may fill
    part_size: int  # bytes of content in one task
    progress: Progress
    tell: Callable[[str], None]  # a remark for the person who waits

    def run(self, stage: str, total: int, tasks: Iterable[Task]) -> list[str]:
        """Run each task that has no checkpoint yet, and return the names of all their results."""
        names, done = [], 0
        self.progress(stage, done, total)
        for name, size in self._finish(tasks):
            names.append(name)
            done += size
            self.progress(stage, done, total)
        return names

    def run_over(
        self,
        stage: str,
        name: str,
        corpus: Corpus,
        positions: range | NDArray[Any],
        function: Callable[..., Arrays],
        *arguments: Any,
        most_tasks: int | None = None,
    ) -> list[str]:
        """`run`, with a task for each run of the documents, which `function` gets as a Subset."""
        sizes = corpus.sizes[positions]
        scale = 1 + int(sizes.sum()) // (most_tasks * self.part_size) if most_tasks else 1
        tasks = (
            Task(
                f"{name}-{run.start}-{run.stop}",
                len(run),
                function,
                (Subset(corpus, positions[run.start : run.stop]), *arguments),
            )
            for run in self.cut(sizes, scale=scale)
        )
        return self.run(stage, len(positions), tasks)

    def collect(self, names: list[str], array: str) -> NDArray[Any]:
        """Join an array of some results, which is not read again."""
        pieces = [self.checkpoints.get(name, array) for name in names]
        for name in names:
            self.checkpoints.release(name, [array])
        return np.concatenate(pieces)

    def call(self, function: Callable[[], Answer]) -> Answer:
        """For other work that reads documents, which are not to pass through a cluster's driver."""
        return (
            function()
            if self.executor is None
            else cast(Answer, self.executor.submit(function).result())
        )

    def ids(self, inputs: Inputs, positions: NDArray[Any]) -> list[Any]:
        documents = Subset(inputs.corpus, positions)
        return (
            self.call(documents.ids) if inputs.ids_are_read and len(positions) else documents.ids()
        )

    def _finish(self, tasks: Iterable[Task]) -> Iterator[tuple[str, int]]:
        if self.executor is None:
            yield from map_threads(
                lambda task: perform(self.checkpoints, task), tasks, self.threads
            )
            return
        running: deque[Any] = deque()
        try:
            for task in tasks:
                running.append(self.executor.submit(partial(perform, self.checkpoints, task)))
                if len(running) > TASKS_AHEAD:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            for future in running:
                future.cancel()

    def cut(
        self, sizes: NDArray[np.int64], *, scale: int = 1, allowed: NDArray[Any] | None = None
    ) -> list[range]:
        """Divide documents into runs of about `scale` parts, cutting only at `allowed` places."""
        size = scale * self.part_size
        if not len(sizes):
            return []
        ends = sizes + DOCUMENT_OVERHEAD
        np.cumsum(ends, out=ends)
        cuts = np.searchsorted(ends, np.arange(size, ends[-1], size)) + 1
        if allowed is not None:
            cuts = np.append(allowed, len(sizes))[np.searchsorted(allowed, cuts)]
        return [range(*pair) for pair in pairwise(sorted({0, *cuts.tolist(), len(sizes)}))]


def perform(checkpoints: Checkpoints, task: Task) -> tuple[str, int]:
    if task.name not in checkpoints:
        checkpoints.put(task.name, task.function(*task.arguments))
    return task.name, task.size
