"""Find the shingles that occur in more than a given share of the documents, exactly.

Counting every shingle would take as much memory as the corpus. So a first pass counts them in a
fixed number of shared counters, which can only overcount, and a second counts one by one the few
whose counter passed the limit.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import DOCUMENT_OVERHEAD, Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.sources.corpus import Corpus

MOST_COUNTERS = 1 << 22
_READ_AT_ONCE = 1 << 20


def counters_for(sizes: NDArray[np.int64], share: float) -> int:
    """So many that rare shingles alone fill a counter to at most a quarter of the limit."""
    return min(MOST_COUNTERS, 4 * int(sizes.sum()) // int(share * len(sizes) + 1) + 1)


def common_shingles(job: Job, corpus: Corpus, shingling: Shingling, share: float) -> bytes:
    """Their packed hashes."""
    count = len(corpus.sizes)
    if not count:
        return b""
    limit = int(share * count + 1e-9)  # the documents in which a shingle may stand
    if limit < 2 <= count:
        job.tell(
            f"--ignore-common {share:g} leaves out all that any two of these {count} documents "
            "share, so only exact copies can match: raise it"
        )
    counters = counters_for(corpus.sizes, share)

    def tally(stage: str, function: Callable[..., Arrays], *arguments: Any) -> list[str]:
        # Few and large tasks, since each result may be as large as the counters.
        name, options = function.__name__, (shingling, *arguments)
        most = min(max(job.task_memory // (8 * counters), 1), 32)
        return job.run_over(stage, name, corpus, range(count), function, *options, most_tasks=most)

    totals = np.zeros(counters, np.int64)
    for name in tally("counting shingles", count_roughly, counters):
        totals += job.collect([name], "counts")
    suspects = np.packbits(totals > limit)
    hashes, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for name in tally("counting common shingles", count_exactly, counters, suspects):
        more = job.collect([name], "hashes"), job.collect([name], "counts")
        hashes, counts = _added(hashes, counts, *more)
    return hashes[counts > limit].tobytes()


def count_roughly(subset: Subset, shingling: Shingling, counters: int) -> Arrays:
    counts = np.zeros(counters, np.uint32)
    for hashes in _sets(subset, shingling):
        np.add.at(counts, (hashes % counters).view(np.int64), np.uint32(1))
    return {"counts": counts.astype(np.min_scalar_type(counts.max()))}


def count_exactly(
    subset: Subset, shingling: Shingling, counters: int, suspects: NDArray[np.uint8]
) -> Arrays:
    suspected = np.unpackbits(suspects).view(bool)
    hashes, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for found in _sets(subset, shingling):
        more = np.unique(found[suspected[found % counters]], return_counts=True)
        hashes, counts = _added(hashes, counts, *more)
    return {"hashes": hashes, "counts": counts}


def _added(
    hashes: NDArray[Any], counts: NDArray[Any], others: NDArray[Any], more: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any]]:
    both = np.append(hashes, others)
    order = np.argsort(both, kind="stable")  # which merges two ascending runs in one pass
    both = both[order]
    firsts = np.flatnonzero(np.diff(both, prepend=~both[:1]))
    return both[firsts], np.add.reduceat(np.append(counts, more)[order], firsts)


def _sets(subset: Subset, shingling: Shingling) -> Iterator[NDArray[np.uint64]]:
    """The sets of a few documents at a time, one after another."""
    maker = SetMaker()
    steps = np.cumsum(subset.sizes() + DOCUMENT_OVERHEAD) // _READ_AT_ONCE
    for rows in pairwise([0, *(np.flatnonzero(np.diff(steps)) + 1).tolist(), len(subset)]):
        contents = subset.read(slice(*rows)).contents
        sets = (maker.packed(content, shingling.of(content)) for content in contents)
        yield np.frombuffer(b"".join(sets), np.uint64)
