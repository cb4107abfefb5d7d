"""All pairs among packed digests, with keys chosen for the limit in hand."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.parallel import map_threads
from fuzzyhash.search.hits import HIT_FIELDS, Hits, Limit
from fuzzyhash.search.keys import BlockKeys, Keys, choose_keys
from fuzzyhash.search.table import Table

HitArray = NDArray[Any]  # of HIT_FIELDS
STRETCH = 1024  # rows searched for in one call, between which Ctrl-C is heard
JOINED_SHARE = 1 / 4  # a bucket is read in one piece, so even a weak key beats a scan


def find_pairs(
    scheme: Scheme,
    kinds: bytes,
    digests: bytes | bytearray,
    limit: Limit,
    *,
    first: int = 0,
    threads: int | None = None,
) -> HitArray:
    """Pair each row from `first` on, as `query`, with earlier ones. Sorted by query, then row."""
    keys = choose_keys(scheme, limit, JOINED_SHARE)
    if isinstance(keys, BlockKeys):
        hits = joined(_join_buckets(scheme, keys, kinds, digests, limit, first, threads))
    else:
        table = Table(scheme, keys)
        table.extend(kinds, digests)
        table.prepare(limit)
        search = partial(table.search_earlier, limit=limit)
        hits = in_stretches(search, range(first, len(kinds)), threads)
    return hits[np.lexsort((hits["row"], hits["query"]))]


def in_stretches(search: Callable[[range], Hits], rows: range, threads: int | None) -> HitArray:
    stretches = (rows[start : start + STRETCH] for start in range(0, len(rows), STRETCH))
    return joined(hits.as_array() for hits in map_threads(search, stretches, threads) if hits.count)


def joined(parts: Iterable[HitArray]) -> HitArray:
    return np.concatenate([np.empty(0, HIT_FIELDS), *parts])


def _join_buckets(
    scheme: Scheme,
    keys: BlockKeys,
    kinds: bytes,
    digests: bytes | bytearray,
    limit: Limit,
    first: int,
    threads: int | None,
) -> Iterator[HitArray]:
    """For each block of bits, lay the digests out in bucket order and scan within each bucket."""
    kind_of = np.frombuffer(kinds, np.uint8)
    packed = np.frombuffer(digests, np.uint8).reshape(-1, scheme.width)
    key_of = np.frombuffer(keys.of_all(digests), np.uint64).reshape(-1, keys.most)
    live = np.flatnonzero(kind_of)
    for block in range(keys.most):
        store = SortedStore.build(key_of[:, block].take(live), live, least=2)
        rows = store.ids
        table = Table(scheme, Keys(scheme))
        table.extend(kind_of.take(rows).tobytes(), packed.take(rows, axis=0).ravel().data)
        starts = np.repeat(store.offsets[:-1], np.diff(store.offsets))
        if first:
            starts[rows < first] = len(rows)  # an empty run
        scan = partial(table.scan_runs, limit=limit, starts=starts)
        hits = in_stretches(scan, range(len(rows)), threads)
        hits["query"], hits["row"] = rows[hits["query"]], rows[hits["row"]]
        for earlier in key_of.T[:block]:  # a pair belongs to the first block that it shares
            hits = hits[earlier[hits["query"]] != earlier[hits["row"]]]
        yield hits
