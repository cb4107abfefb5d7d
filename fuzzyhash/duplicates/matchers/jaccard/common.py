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
from fuzzyhash.duplicates.execution.job import Job, Task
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
    # Few and large parts, since each result may be as large as the counters.
    parts = job.cut(corpus.sizes, scale=16)

    def tally(stage: str, count: Callable[..., Arrays], *arguments: Any) -> Iterator[str]:
        tasks = (
            Task(
                f"{count.__name__}-{part.start}-{part.stop}",
                len(part),
                count,
                (Subset(corpus, part), shingling, *arguments),
            )
            for part in parts
        )
        for name in job.run(stage, len(corpus.sizes), tasks):
            yield name
            job.checkpoints.release(name)

    totals = np.zeros(counters, np.int64)
    for name in tally("counting shingles", count_roughly, counters):
        totals += job.checkpoints.get(name, "counts")
    suspects = np.packbits(totals > limit)
    hashes, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for name in tally("counting common shingles", count_exactly, counters, suspects):
        hashes, places = np.unique(
            np.append(hashes, job.checkpoints.get(name, "hashes")), return_inverse=True
        )
        counts = np.bincount(places, np.append(counts, job.checkpoints.get(name, "counts")))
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
