"""Sort documents into buckets by one of their keys, and keep the buckets that hold several."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import sort_entries
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job, Task
from fuzzyhash.duplicates.stages.sketches import Sketches

SORTING_BYTES = 36  # for each entry, at the peak
LAYOUT = ("keys", "offsets", "ids")


def shared_buckets(
    job: Job, stage: str, sketches: Sketches, columns: Sequence[str], eligible: NDArray[np.bool_]
) -> list[str]:
    """The names of results in the layout of a `SortedStore`, whose ids are positions.

    A column too large for one task is divided by key, which keeps each bucket whole.
    """
    shares = 1 + len(eligible) * SORTING_BYTES // job.task_memory
    packed = np.packbits(eligible)
    tasks = (
        Task(
            f"{column}-{share}-of-{shares}",
            1,
            sort_share,
            (sketches, column, packed, share, shares),
        )
        for column in columns
        for share in range(shares)
    )
    return job.run(stage, len(columns) * shares, tasks)


def buckets_of(job: Job, name: str, *arrays: str) -> tuple[NDArray[Any], ...]:
    return tuple(job.checkpoints.get(name, array) for array in arrays)


def sort_share(
    sketches: Sketches, column: str, packed: NDArray[np.uint8], share: int, shares: int
) -> Arrays:
    eligible = np.unpackbits(packed).view(bool)
    keys, ids = [], []
    for start, block in sketches.blocks(column):
        wanted = eligible[start : start + len(block)]
        rows = np.flatnonzero(
            wanted if shares == 1 else wanted & ((block & 0xFFFFFF) * shares >> 24 == share)
        )
        keys.append(block[rows])
        ids.append((rows + start).astype(np.uint32))
    entries = np.concatenate(keys), np.concatenate(ids)
    del keys, ids
    return dict(zip(LAYOUT, sort_entries(*entries, 2), strict=True))
