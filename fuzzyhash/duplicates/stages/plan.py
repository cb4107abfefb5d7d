"""Divide the documents that share buckets into parts that can be checked independently.

Whether a document is kept depends only on the documents that buckets connect it to, so a part is a
run of whole connected components. Oversized buckets are not listed: their members are only
marked, and the matcher's check has to find their candidates. With no keys, all are so marked.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore, join_components
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.matchers.base import KindMatcher, Matcher, Part
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.shared_buckets import shared_buckets
from fuzzyhash.duplicates.stages.sketches import Sketches

LARGEST_BUCKET = 32


@dataclass(frozen=True)
class Plan:
    whole: Part
    runs: list[range]  # of its rows

    def without(self, positions: NDArray[Any]) -> "Plan":
        stays, counts = ~np.isin(self.whole.positions, positions), np.diff(self.whole.offsets)
        whole = self.whole.take(stays)._replace(
            offsets=np.append(0, np.cumsum(counts[stays])),
            buckets=self.whole.buckets[np.repeat(stays, counts)],
        )
        before = np.append(0, np.cumsum(stays))
        runs = (range(before[run.start], before[run.stop]) for run in self.runs)
        return Plan(whole, list(filter(None, runs)))

    def parts(self) -> Iterator[Part]:
        for run in self.runs:
            bounds = self.whole.offsets[run.start : run.stop + 1]
            buckets = self.whole.buckets[bounds[0] : bounds[-1]]
            part = self.whole.take(slice(run.start, run.stop))
            yield part._replace(offsets=bounds - bounds[0], buckets=buckets)


def plan_parts(
    job: Job, matcher: Matcher, sketches: Sketches, order: KeepOrder, eligible: NDArray[np.bool_]
) -> Plan:
    total, keys = len(eligible), matcher.key_arrays
    listed = _ListedBuckets()
    if keys:
        stores = shared_buckets(job, "finding candidates", sketches, keys, eligible)
        for name in sketches.names:
            job.checkpoints.release(name, keys)
        involved, components, oversized = _connect(stores, listed, total)
    else:
        involved, components = eligible, np.zeros(total, np.uint32)
        oversized = np.ones(total, np.uint64)

    def sketch_at(positions: NDArray[Any]) -> Arrays:
        return {name: sketches.at(name, positions) for name in matcher.checked_arrays}

    return _plan(job, order, sketch_at, listed, involved, components, oversized)


def plan_kind(
    job: Job,
    matcher: KindMatcher,
    sketches: Sketches,
    order: KeepOrder,
    eligible: NDArray[np.bool_],
    taken: NDArray[np.bool_],
) -> Plan:
    """`taken` marks the documents of which the matcher has a sketch."""
    arrays = {name: sketches.whole(name) for name in matcher.checked_arrays}

    def sketch_at(positions: NDArray[Any]) -> Arrays:
        rows = np.searchsorted(np.flatnonzero(taken), positions)
        return {name: array[rows] for name, array in arrays.items()}

    own, listed = np.flatnonzero(eligible & taken), _ListedBuckets()
    stores = [matcher.buckets(own, sketch_at(own))] if len(own) > 1 else []
    return _plan(job, order, sketch_at, listed, *_connect(stores, listed, len(taken)))


def _plan(
    job: Job,
    order: KeepOrder,
    sketch_at: Callable[[NDArray[Any]], Arrays],
    listed: "_ListedBuckets",
    involved: NDArray[np.bool_],
    components: NDArray[np.uint32],
    oversized: NDArray[np.uint64],
) -> Plan:
    positions = np.flatnonzero(involved).astype(np.uint32)
    positions = positions[order.argsort(positions, components[positions])]
    whole = Part(
        positions,
        order.inputs.corpus.sizes[positions],
        positions < order.inputs.references,
        order.sketches.enclosure_keys(positions),
        components[positions],
        oversized[positions],
        *listed.of(positions, len(involved)),
        sketch_at(positions),
    )
    return Plan(whole, job.cut(whole.sizes, allowed=np.flatnonzero(np.diff(whole.components)) + 1))


def _connect(
    stores: Iterable[SortedStore], listed: "_ListedBuckets", total: int
) -> tuple[NDArray[np.bool_], NDArray[np.uint32], NDArray[np.uint64]]:
    """For each document: whether it shares a bucket, its component, and its oversized buckets."""
    involved, oversized = np.zeros(total, bool), np.zeros(total, np.uint64)
    components = np.arange(total, dtype=np.uint32)
    for store in stores:
        join_components(components, store.offsets, store.ids)
        involved[store.ids] = True
        counts = np.diff(store.offsets)
        large = counts > LARGEST_BUCKET
        bits = np.uint64(1) << store.keys[large] % 64
        oversized[store.ids[np.repeat(large, counts)]] |= np.repeat(bits, counts[large])
        listed.add(store, counts, ~large)
    return involved, components, oversized


class _ListedBuckets:
    """Buckets with distinct sets of members. Near-copies meet in most bands, and once is enough."""

    def __init__(self) -> None:
        self._memberships = np.zeros(1, np.uint64)  # a hash of each listed set, ascending
        self._counts = [np.empty(0, np.uint8)]
        self._members = [np.empty(0, np.uint32)]

    def add(self, store: SortedStore, counts: NDArray[Any], wanted: NDArray[np.bool_]) -> None:
        memberships = np.add.reduceat(_scrambled(store.ids), store.offsets[:-1])
        ascending = np.argsort(memberships)
        places = np.searchsorted(self._memberships, memberships[ascending], "right")
        wanted[ascending] &= self._memberships[places - 1] != memberships[ascending]
        new = wanted[ascending]
        self._memberships = np.insert(self._memberships, places[new], memberships[ascending][new])
        self._counts.append(counts[wanted].astype(np.uint8))
        self._members.append(store.ids[np.repeat(wanted, counts)])

    def of(self, positions: NDArray[Any], total: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The offsets and buckets of a `Part` with these positions."""
        rows = np.empty(total, np.uint32)
        rows[positions] = np.arange(len(positions))
        member_rows = rows[np.concatenate(self._members)]
        counts = np.concatenate(self._counts)
        offsets = np.append(0, np.cumsum(np.bincount(member_rows, minlength=len(positions))))
        numbers = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        return offsets, SortedStore.build(member_rows, numbers).ids


def _scrambled(ids: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Values so unrelated that the sums of two different sets of them differ."""
    values = ids.astype(np.uint64) + np.uint64(1)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        values *= np.uint64(multiplier)
        values ^= values >> np.uint64(31)
    return values
