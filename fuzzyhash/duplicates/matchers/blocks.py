"""Check one part on all threads and within a memory limit, with the result of going one by one.

Documents come a block at a time. First the threads, each with a share of the block, look among the
documents that were admitted before it. Then one thread settles the block in keep order, which
leaves it only the matches within the block to find.

Once the admitted fill the memory, the remaining documents only look among them. They are then
forgotten, and another round starts from the first document that was not settled.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import DOCUMENT_OVERHEAD
from fuzzyhash.duplicates.matchers.base import Budget
from fuzzyhash.duplicates.matchers.seeker import Seeker
from fuzzyhash.edges import Edges
from fuzzyhash.parallel import map_threads

SMALLEST_SHARE, USUAL_SHARE = 1 << 16, 1 << 20  # bytes of content
FEWEST_BLOCKS = 32  # so that few matches lie within a block
GROWTH = 64  # the limit is this many times a block's content, whose sets and keys are larger


class Check(Protocol):
    @property
    def admitted(self) -> int:
        """How many rows a search goes through."""

    def seeker(self) -> Seeker: ...

    def is_full(self) -> bool: ...

    def forget(self, documents: range) -> None:
        """Start a round afresh, after one that settled these documents."""

    def leave(self, documents: range, settled: bool) -> None:
        """Their block is over."""

    def found(self) -> Edges: ...


def check_in_blocks(check: Check, sizes: NDArray[np.int64], budget: Budget) -> Edges:
    blocks = list(cut_blocks(sizes, budget))
    seekers = [check.seeker() for _ in range(max(map(len, blocks), default=0))]
    while blocks:
        start = blocks[0][0].start
        unsettled: list[list[range]] = []
        for shares in blocks:
            documents, first = range(shares[0].start, shares[-1].stop), check.admitted
            in_threads(Seeker.search, seekers, shares)
            for seeker in seekers:
                seeker.hand_over()
            if unsettled or (first and check.is_full()):
                unsettled.append(shares)
            else:
                for seeker in seekers[: len(shares)]:
                    seeker.settle(first)
                if budget.advance:
                    budget.advance(documents.stop)
            check.leave(documents, not unsettled)
        blocks = unsettled
        check.forget(range(start, blocks[0][0].start if blocks else len(sizes)))
    return check.found()


def in_threads(
    function: Callable[[Any, range], None], seekers: Sequence[Seeker], shares: list[range]
) -> None:
    try:
        work = zip(seekers, shares, strict=False)
        list(map_threads(lambda pair: function(*pair), work, len(shares)))
    except BaseException:
        for seeker in seekers:
            seeker.cancelled = True
        raise


def cut_blocks(sizes: NDArray[np.int64], budget: Budget) -> Iterator[list[range]]:
    """Each block as its shares, of which there is at most one for a thread."""
    ends = sizes + DOCUMENT_OVERHEAD
    np.cumsum(ends, out=ends)
    total = int(ends[-1]) if len(ends) else 0
    usual = max(USUAL_SHARE, 2 * total // max(len(ends), 1))
    if budget.threads > 1:
        usual = min(usual, total // FEWEST_BLOCKS // budget.threads)
    share = max(min(usual, budget.memory // GROWTH // budget.threads), SMALLEST_SHARE)
    cuts = np.searchsorted(ends, np.arange(share, total, share), "right")
    block: list[range] = []
    size = 0
    for start, stop in pairwise(sorted({0, *cuts.tolist(), len(sizes)})):
        more = int(sizes[start:stop].sum())
        if len(block) == budget.threads or (block and GROWTH * (size + more) > budget.memory):
            yield block
            block, size = [], 0
        block.append(range(start, stop))
        size += more
    if block:
        yield block
