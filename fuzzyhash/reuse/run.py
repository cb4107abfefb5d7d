"""The stages of a search for passages, in order. `Job` decides where they run."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.errors import InputError
from fuzzyhash.reuse.candidates import Layout, pair_seeds, pair_windows, sift_hits
from fuzzyhash.reuse.check import STRETCH, Stretches, check
from fuzzyhash.reuse.entries import Entries, read_entries, read_windows, shares_for
from fuzzyhash.reuse.settings import Settings
from fuzzyhash.reuse.shuffle import Rows, documents_at, gathered, places_in, stable_order
from fuzzyhash.sources.corpus import Corpus
from fuzzyhash.sources.inputs import Inputs

LARGEST_DOCUMENT = 1 << 30  # each is held whole
COMMON_SEEDS = 1 << 17  # whose windows, a dozen or two for each, are sorted together


def find_matches(job: Job, inputs: Inputs, settings: Settings) -> tuple[Stretches, Entries]:
    corpus = inputs.corpus
    _refuse_huge(corpus)
    entries = read_entries(job, inputs, settings)
    if not entries.results:
        return np.empty((0, 2), STRETCH), entries
    size = int(corpus.sizes.sum())
    scale = 1 + size // (shares_for(size, settings) * job.part_size)
    starts = np.array([run.start << 32 for run in job.cut(corpus.sizes, scale=scale)], np.uint64)
    layout = Layout(inputs.references, settings.loose, starts)

    paired = _pair(job, "sorting", pair_seeds, entries.results, entries.shares, layout)
    _release(job, entries.results)
    sifted = []
    if settings.loose:
        sifted = _pair(job, "sifting phrases", sift_hits, paired, len(starts), layout)
    if common := int(job.collect(paired, "common_count").sum()):
        shares = 1 + common // COMMON_SEEDS
        tasks = (
            Task(f"windows-{name}", len(seeds), read_windows, (ours, seeds[:, 0], settings, shares))
            for name, ours, seeds in _parts(job, corpus, layout, paired, "common")
        )
        windows = job.run("reading what is common", common, tasks)
        paired += _pair(job, "sorting what is common", pair_windows, windows, shares, layout)
        _release(job, windows)
    paired += sifted

    tasks = (
        Task(f"check-{name}", len(rows), check, (ours, _theirs(corpus, rows), rows, settings))
        for name, ours, rows in _parts(job, corpus, layout, paired, "candidates")
    )
    checked = job.run("checking", int(job.collect(paired, "count").sum()), tasks)
    return job.collect(checked, "matches") if checked else np.empty((0, 2), STRETCH), entries


def _refuse_huge(corpus: Corpus) -> None:
    if corpus.sizes.max(initial=0) > LARGEST_DOCUMENT:
        raise InputError(
            f"{corpus.ids[int(corpus.sizes.argmax())]} is over {LARGEST_DOCUMENT >> 30} GiB, which "
            "is the limit for one document: split it, or read it with --field or --lines"
        )


def _pair(
    job: Job, stage: str, pair: Callable[..., Arrays], results: list[str], shares: int, layout: Any
) -> list[str]:
    tasks = (
        Task(f"{pair.__name__}-{share}", 1, pair, (job.checkpoints, results, share, layout))
        for share in range(shares)
    )
    return job.run(stage, shares, tasks)


def _release(job: Job, results: list[str]) -> None:
    for result in results:
        job.checkpoints.release(result)


def _parts(
    job: Job, corpus: Corpus, layout: Layout, results: list[str], array: str
) -> Iterator[tuple[str, Subset, Rows]]:
    """For each task: a name, its documents, and the rows whose first place lies in those."""
    for group in range(len(layout.group_starts)):
        rows = gathered(job.checkpoints, results, array, group)
        rows = rows.take(stable_order(rows[:, 0]), axis=0)
        positions, places = documents_at(rows[:, 0])
        for run in job.cut(corpus.sizes[positions]):
            own = slice(run.start, run.stop)
            # A copy, since tasks that wait would otherwise hold many groups whole.
            part = rows[places_in(places, own)].copy()
            yield f"{group}-{run.start}", Subset(corpus, positions[own]), part


def _theirs(corpus: Corpus, candidates: Rows) -> Subset:
    return Subset(corpus, documents_at(np.sort(candidates[:, 1]))[0])
