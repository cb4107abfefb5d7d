"""Divide the documents that share buckets into parts that can be checked independently.

Whether a document is kept depends only on the documents that buckets connect it to, so a part is a
run of whole connected components. Oversized buckets are not listed: their members are only
marked, and the matcher's check has to find their candidates. With no keys, all are so marked.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore, join_components
from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.matchers.base import KindMatcher, Matcher, Part
from fuzzyhash.duplicates.stages.members import hash_memberships, mark_members
from fuzzyhash.duplicates.stages.order import KeepOrder
from fuzzyhash.duplicates.stages.shared_buckets import LAYOUT, buckets_of, shared_buckets
from fuzzyhash.duplicates.stages.sketches import Sketches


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

    def part(self, run: range) -> Part:
        bounds = self.whole.offsets[run.start : run.stop + 1]
        buckets = self.whole.buckets[bounds[0] : bounds[-1]]
        part = self.whole.take(slice(run.start, run.stop))
        return part._replace(offsets=bounds - bounds[0] if bounds[0] else bounds, buckets=buckets)


def plan_parts(
    job: Job, matcher: Matcher, sketches: Sketches, order: KeepOrder, eligible: NDArray[np.bool_]
) -> Plan:
    total, keys = len(eligible), matcher.key_arrays
    listed = _ListedBuckets()
    if keys:
        names = shared_buckets(job, "finding candidates", sketches, keys, eligible)
        for name in sketches.names:
            job.checkpoints.release(name, keys)
        stores = (buckets_of(job, name, *LAYOUT) for name in names)
        involved, components, oversized = _connect(stores, total)
        for name in names:
            offsets, ids = buckets_of(job, name, "offsets", "ids")
            listed.add(offsets, ids, oversized)
            job.checkpoints.release(name)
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
    layouts = ((store.keys, store.offsets, store.ids) for store in stores)
    involved, components, oversized = _connect(layouts, len(taken))
    for store in stores:
        listed.add(store.offsets, store.ids, oversized)
    return _plan(job, order, sketch_at, listed, involved, components, oversized)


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
    stores: Iterable[tuple[NDArray[Any], ...]], total: int
) -> tuple[NDArray[np.bool_], NDArray[np.uint32], NDArray[np.uint64]]:
    """For each document: whether it shares a bucket, its component, and its oversized buckets."""
    involved, oversized = np.zeros(total, bool), np.zeros(total, np.uint64)
    components = np.arange(total, dtype=np.uint32)
    for keys, offsets, ids in stores:
        join_components(components, offsets, ids)
        mark_members(keys, offsets, ids, involved.view(np.uint8), oversized)
    return involved, components, oversized


class _ListedBuckets:
    """Buckets with distinct sets of members. Near-copies meet in most bands, and once is enough."""

    def __init__(self) -> None:
        self._memberships = np.zeros(1, np.uint64)  # a hash of each listed set, ascending
        self._counts = [np.empty(0, np.uint8)]
        self._members = [np.empty(0, np.uint32)]

    def add(self, offsets: NDArray[Any], ids: NDArray[Any], oversized: NDArray[np.uint64]) -> None:
        memberships, counts = hash_memberships(offsets, ids, oversized), np.diff(offsets)
        wanted = memberships != 0
        ascending = np.flatnonzero(wanted)[np.argsort(memberships[wanted])]
        places = np.searchsorted(self._memberships, memberships[ascending], "right")
        wanted[ascending] &= self._memberships[places - 1] != memberships[ascending]
        new = wanted[ascending]
        self._memberships = np.insert(self._memberships, places[new], memberships[ascending][new])
        self._counts.append(counts[wanted].astype(np.uint8))
        self._members.append(ids[np.repeat(wanted, counts)])

    def of(self, positions: NDArray[Any], total: int) -> tuple[NDArray[Any], NDArray[Any]]:
        """The offsets and buckets of a `Part` with these positions."""
        rows = np.empty(total, np.uint32)
        rows[positions] = np.arange(len(positions))
        member_rows = rows[np.concatenate(self._members)]
        counts = np.concatenate(self._counts)
        offsets = np.append(0, np.cumsum(np.bincount(member_rows, minlength=len(positions))))
        numbers = np.repeat(np.arange(len(counts), dtype=np.uint32), counts)
        return offsets, SortedStore.build(member_rows, numbers).ids
