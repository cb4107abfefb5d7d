"""Write a run's records again: those that it keeps or, with annotations, all."""

import os
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise

import numpy as np
from xxhash import xxh3_64_hexdigest

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.sources.inputs import Inputs, Sources
from fuzzyhash.sources.records.corpus import RecordCorpus
from fuzzyhash.sources.records.dataset import Dataset
from fuzzyhash.sources.writers.annotations import Annotations, check_annotatable
from fuzzyhash.sources.writers.output import STANDARD_OUTPUT, Edit, check_output, write_edited
from fuzzyhash.sources.writers.shards import is_folder, shard_targets, write_shard
from fuzzyhash.storage.atomic import remove_abandoned


class Output:
    """A file, or a folder of shards. Raises OptionError at once if it could not be written."""

    def __init__(
        self, path: str, sources: Sources, inputs: Inputs, annotates: bool = False
    ) -> None:
        assert isinstance(inputs.new, RecordCorpus)
        self._records, self._named = inputs.new, sources.paths
        self._path = path if path == STANDARD_OUTPUT else os.path.abspath(path)
        self._targets = None
        references = [file.path for file in sources.reference_files]
        if is_folder(path):
            others = [*sources.against, *references]
            self._targets = shard_targets(inputs.new, path, self._named, others, annotates)
            return
        check_output(inputs.new, path, references, self._named)
        for dataset in inputs.new.datasets if annotates else ():
            check_annotatable(dataset)

    def write(self, job: Job, edit: Edit) -> int:
        """Returns the number of records."""
        if self._targets is None:
            datasets = self._records.datasets
            job.call(partial(write_edited, datasets, edit, self._path, self._named, job.threads))
        else:
            self._write_shards(job, edit, self._targets)
        return len(self._records.sizes) - len(edit.dropped)

    def _write_shards(self, job: Job, edit: Edit, targets: Sequence[str | None]) -> None:
        datasets, started = self._records.datasets, time.time_ns()
        bounds = pairwise(accumulate(map(len, datasets), initial=0))
        shards = {
            target: (dataset, os.path.abspath(dataset.path), edit.between(*rows), target)
            for dataset, target, rows in zip(datasets, targets, bounds, strict=True)
            if target is not None
        }

        def tasks(chosen: list[str], attempt: object) -> Iterator[Task]:
            for target in chosen:
                name = xxh3_64_hexdigest(ascii((target, attempt)).encode())
                yield Task(f"shard-{name}", 1, _write_shard, shards[target])

        names = job.run("writing", len(shards), tasks(list(shards), None))
        # What a killed run wrote may since have been removed or replaced.
        stale = [
            target
            for target, name in zip(shards, names, strict=True)
            if job.collect([name], "state").tolist() != _state(target)
        ]
        if stale:
            job.run("writing", len(stale), tasks(stale, started))
        remove_abandoned(shards, started)


def _write_shard(dataset: Dataset, source: str, edit: Edit, target: str) -> Arrays:
    write_shard(dataset, source, edit, target)
    return {"state": np.array(_state(target))}


def _state(path: str) -> list[int]:
    status = os.stat(path) if os.path.exists(path) else None
    return [status.st_size, status.st_mtime_ns] if status else []


def edit_for(findings: Findings) -> Edit:
    edges = findings.edges.take(np.argsort(findings.edges.document))
    rows = edges.document.astype(np.int64) - findings.references
    if findings.clusters is None:
        return Edit(rows)
    # The first record's id gives the column its type even if there is no duplicate.
    first = np.arange(findings.references, len(findings.sizes))[:1]
    ids = findings.name(np.append(edges.match, first))
    numbered = set(map(type, ids)) == {int}
    annotations = findings.clusters, rows, ids[: len(rows)], edges.similarity, numbered
    return Edit(rows[:0], Annotations(*annotations))
