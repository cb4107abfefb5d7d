"""Find the least work at which an approximate index reaches a recall.

The trial queries are stored rows that took no part in learning. They and their copies are hidden
from the trial searches, so that they fare as unseen queries will. Two knobs are raised from their
least values, each time the one that buys recall cheapest.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.exact import blocks_of, nearest_exactly
from fuzzyhash.vectors.kind import Kind, first_copies
from fuzzyhash.vectors.searcher import Searcher
from fuzzyhash.vectors.space import Floats, Space, widened


class Tuning(NamedTuple):
    """How hard a search for `k` neighbours works, and what was measured there, if anything."""

    k: int
    probes: int  # buckets visited
    rerank: int  # rows measured
    recall: float | None = None
    scanned: float | None = None  # codes ranked, for each query

    def effort(self, k: int) -> tuple[int, int]:
        """`probes` and `rerank` for another k."""
        if k <= self.k:
            return self.probes, self.rerank
        return ceil(self.probes * (k / self.k) ** 0.75), ceil(self.rerank * k / self.k)


class _Trial(NamedTuple):
    tuning: Tuning
    assured: float  # the recall less its standard error
    cost: float  # in bytes read


class _Trials:
    def __init__(
        self,
        searcher: Searcher,
        queries: Floats,
        hidden: NDArray[np.bool_],
        k: int,
    ) -> None:
        rows, ids = searcher.parts["rows"], searcher.parts["ids"]
        self.searcher, self.queries, self.k = searcher, queries, k
        self.wanted = min(k, len(rows) - len(searcher.parts["trials"]))
        squared, _ = nearest_exactly(queries, blocks_of(rows, ids, hidden), self.wanted)
        self.reach = np.sqrt(squared[:, -1:]) * (1 + 1e-6)  # a tie with the k-th counts as found

    def run(self, probes: int, rerank: int) -> _Trial:
        distances, _, total = self.searcher.search(
            self.queries, self.wanted, np.inf, probes, rerank, 0, None, True
        )
        recalls = (distances <= self.reach).mean(axis=1)
        recall, scanned = float(recalls.mean()), total / len(recalls)
        parts = self.searcher.parts
        cost = (scanned + 8 * probes) * parts["codes"][0].nbytes + rerank * (
            parts["rows"][0].nbytes + 512
        )
        error = float(recalls.std()) / len(recalls) ** 0.5
        return _Trial(Tuning(self.k, probes, rerank, recall, scanned), recall - error, cost)


def tune(searcher: Searcher, space: Space, recall: float, k: int) -> Tuning:
    """`searcher` has no changes, and nothing else is using it."""
    rows = searcher.parts["rows"]
    held_out = rows[searcher.parts["trials"]]
    distinct = held_out[first_copies(held_out) == np.arange(len(held_out))]
    queries = space.sought(space.given(widened(distinct)))
    if recall == 1 or len(queries) < 30:  # too few to measure on, or to matter
        return Tuning(k, searcher.most_probes, len(rows), 1.0, float(len(rows)))
    with _hiding_trials(searcher) as hidden:
        trials = _Trials(searcher, queries, hidden, k)
        return _eased(trials, _raised(trials, recall), recall).tuning


@contextmanager
def _hiding_trials(searcher: Searcher) -> Iterator[NDArray[np.bool_]]:
    ids = searcher.parts["ids"]
    hidden = np.zeros(int(ids.max()) + 1, bool)
    hidden[ids[searcher.parts["trials"]]] = True
    nothing_added = np.empty(0, np.float32), ids[:0]
    searcher.set_changes(*nothing_added, hidden)
    yield hidden
    searcher.set_changes(*nothing_added, None)


def _raised(trials: _Trials, recall: float) -> _Trial:
    k, count, buckets = trials.k, len(trials.searcher.parts["rows"]), trials.searcher.most_probes
    now = trials.run(min(2, buckets), min(k + k // 2 + 2, count))
    while now.assured < recall and (now.tuning.probes < buckets or now.tuning.rerank < count):
        growth = min(max(((1 - now.assured) / (1 - recall)) ** 0.6, 1.2), 2)
        probes = min(ceil(now.tuning.probes * growth), buckets)
        rerank = min(ceil(now.tuning.rerank * growth), count)
        steps = trials.run(probes, now.tuning.rerank), trials.run(now.tuning.probes, rerank)
        gains = [(step.assured - now.assured) / max(step.cost - now.cost, 1) for step in steps]
        now = steps[gains[1] > gains[0]] if max(gains) > 0 else trials.run(probes, rerank)
    return now


def _eased(trials: _Trials, now: _Trial, recall: float) -> _Trial:
    """The last step may have gone far past the aim: take back what is to spare, by bisection."""
    for knob, too_few in ("probes", now.tuning.probes // 2), ("rerank", trials.wanted - 1):
        while now.assured > recall + (1 - recall) / 20:
            effort = {"probes": now.tuning.probes, "rerank": now.tuning.rerank}
            if effort[knob] - too_few <= 1 + too_few // 20:
                break
            effort[knob] = (effort[knob] + too_few) // 2
            if (step := trials.run(**effort)).assured >= recall:
                now = step
            else:
                too_few = effort[knob]
    return now


def share_of_linear(kind: Kind, searcher: Searcher, tuning: Tuning) -> float:
    """About what a search costs, where a matrix product over all rows does 8 numbers a cycle."""
    if not kind.quantized:
        return 1
    rows, width = searcher.parts["rows"], len(searcher.parts["steps"])
    measuring = rows.shape[1] * (4 if rows.dtype == np.uint64 else 1)
    ranking = width / 4 + 32 * kind.has_nodes  # which lie anywhere in memory
    cycles = (tuning.scanned or 0) * ranking + tuning.rerank * measuring
    return float(cycles / (len(rows) * (measuring / 8 + 1)))
