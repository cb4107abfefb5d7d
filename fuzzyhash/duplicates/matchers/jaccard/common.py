"""Find the shingles that occur in more than a given share of the documents, exactly.

Counting every shingle would take as much memory as the corpus. So a first pass counts them in a
fixed number of shared counters, which can only overcount, and a second counts one by one the few
whose counter passed the limit.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.sources.corpus import Corpus

MOST_COUNTERS = 1 << 22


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
    counters = min(MOST_COUNTERS, int(corpus.sizes.sum()) + 1)

    def tally(stage: str, function: Callable[..., Arrays], *arguments: Any) -> list[str]:
        # Few and large tasks, since each result may be as large as the counters.
        name, options = function.__name__, (shingling, *arguments)
        return job.run_over(stage, name, corpus, range(count), function, *options, most_tasks=32)

    totals = np.zeros(counters, np.int64)
    for name in tally("counting shingles", count_roughly, counters):
        totals += job.collect([name], "counts")
    suspects = np.packbits(totals > limit)
    hashes, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for name in tally("counting common shingles", count_exactly, counters, suspects):
        hashes, places = np.unique(
            np.append(hashes, job.collect([name], "hashes")), return_inverse=True
        )
        counts = np.bincount(places, np.append(counts, job.collect([name], "counts")))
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
    kept = [hashes[suspected[hashes % counters]] for hashes in _sets(subset, shingling)]
    hashes, counts = np.unique(np.concatenate(kept), return_counts=True)
    return {"hashes": hashes, "counts": counts}


def _sets(subset: Subset, shingling: Shingling) -> Iterator[NDArray[np.uint64]]:
    """The sets of a few documents at a time, one after another."""
    maker = SetMaker()
    step = max(1, len(subset) // 32)
    for start in range(0, len(subset), step):
        contents = subset.read(slice(start, start + step)).contents
        sets = (maker.packed(content, shingling.of(content)) for content in contents)
        yield np.frombuffer(b"".join(sets), np.uint64)
