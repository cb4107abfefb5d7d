"""Divide the documents that share buckets into parts that can be checked independently.

Whether a document is kept depends only on the documents that buckets connect it to, so a part is a
run of whole connected components. Oversized buckets are not listed: their members are marked as a
crowd, and get keys from the prefix filter instead.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore, join_components
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.stages.order import KeepOrder

LARGEST_BUCKET = 32


class Part(NamedTuple):
    """Documents by component, and in keep order within each. All but `buckets` are per document."""

    positions: NDArray[np.uint32]
    sizes: NDArray[np.int64]
    protected: NDArray[np.bool_]
    components: NDArray[np.uint32]
    crowds: NDArray[np.uint64]  # a bit for each oversized bucket that it is in; bits are shared
    offsets: NDArray[np.int64]  # document i is in buckets[offsets[i]:offsets[i + 1]]
    buckets: NDArray[np.uint32]


@dataclass(frozen=True)
class Plan:
    whole: Part

    def parts(self, job: Job) -> Iterator[Part]:
        whole = self.whole
        for run in job.cut(whole.sizes, allowed=np.flatnonzero(np.diff(whole.components)) + 1):
            rows = slice(run.start, run.stop)
            offsets = whole.offsets[run.start : run.stop + 1]
            yield Part(
                whole.positions[rows],
                whole.sizes[rows],
                whole.protected[rows],
                whole.components[rows],
                whole.crowds[rows],
                offsets - offsets[0],
                whole.buckets[offsets[0] : offsets[-1]],
            )


def plan_from_bands(stores: Iterable[SortedStore], order: KeepOrder, sizes: NDArray[Any]) -> Plan:
    components = np.arange(len(sizes), dtype=np.uint32)
    crowds = np.zeros(len(sizes), np.uint64)
    involved = np.zeros(len(sizes), bool)
    listed = _ListedBuckets()
    for store in stores:
        join_components(components, store.offsets, store.ids)
        involved[store.ids] = True
        counts = np.diff(store.offsets)
        oversized = counts > LARGEST_BUCKET
        bits = np.uint64(1) << store.keys[oversized] % 64
        crowds[store.ids[np.repeat(oversized, counts)]] |= np.repeat(bits, counts[oversized])
        listed.add(store, counts, ~oversized)

    positions = np.flatnonzero(involved).astype(np.uint32)
    positions = positions[order.argsort(positions, components[positions])]
    described = sizes[positions], positions < order.references, components[positions]
    return Plan(Part(positions, *described, crowds[positions], *listed.of(positions, len(sizes))))


def plan_one_crowd(positions: NDArray[Any], order: KeepOrder, sizes: NDArray[Any]) -> Plan:
    """For containment: bands cannot find a small set in a large one, and prefixes can."""
    positions = positions[order.argsort(positions)].astype(np.uint32)
    count = len(positions)
    described = sizes[positions], positions < order.references, np.zeros(count, np.uint32)
    no_buckets = np.zeros(count + 1, np.int64), np.empty(0, np.uint32)
    return Plan(Part(positions, *described, np.ones(count, np.uint64), *no_buckets))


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
