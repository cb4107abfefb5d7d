"""All pairs among packed digests, with keys chosen for the limit in hand."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.digests.hamming import BlockKeys
from fuzzyhash.edges import Edges
from fuzzyhash.parallel import map_threads
from fuzzyhash.search.hits import Hits, Limit
from fuzzyhash.search.key_plans import choose_keys
from fuzzyhash.search.multi_index import BLOCKS, BUCKETS, REACH, WIDTH, BlockJoin
from fuzzyhash.search.outlines import Outliner, SignatureOutliner, choose_outliner
from fuzzyhash.search.sifting import SiftedTable
from fuzzyhash.search.table import DigestTable

STRETCH = 1024  # rows searched for in one call, between which Ctrl-C is heard
SCANNED_PAIRS = 1 << 24  # and the most that such a call scans
SAMPLE, CROWDED = 2048, 1000  # rows; and the entries in one row's buckets that make a sieve pay
JOINED_SHARE = 1 / 4  # a bucket is read in one piece, so even a weak key beats a scan
MOST_BLOCKS = 20  # more make for larger buckets than multi-index hashing has to look in


def find_pairs(
    scheme: Scheme,
    tags: bytes,
    digests: bytes | bytearray,
    limit: Limit,
    *,
    first: int = 0,
    threads: int | None = None,
) -> Edges:
    """Pair each row from `first` on with earlier ones. Sorted by document, then match."""
    keys = choose_keys(scheme, limit, JOINED_SHARE)
    if (
        isinstance(keys, BlockKeys)
        and scheme.width == WIDTH
        and MOST_BLOCKS < keys.most <= REACH + 1
    ):
        joins = (BlockJoin(scheme, limit, tags, digests, block, first) for block in range(BLOCKS))
        edges = Edges.joined(in_stretches(each.search, range(BUCKETS), threads) for each in joins)
    elif isinstance(keys, BlockKeys):
        edges = Edges.joined(_join_buckets(scheme, keys, tags, digests, limit, first, threads))
    elif outliner := choose_outliner(scheme, limit):
        edges = _sifted(scheme, outliner, tags, digests, limit, first, threads)
    elif "agreeing" in keys.plan and _are_crowded(scheme, keys, digests):
        outliner = SignatureOutliner(digests, scheme.width // 4, keys.plan["agreeing"])
        edges = _sifted(scheme, outliner, tags, digests, limit, first, threads)
        edges = _sharing_a_key(edges, keys, digests)  # as a query would find them
    else:
        table = DigestTable(scheme, keys)
        table.extend(tags, digests)
        table.prepare(limit)
        search = partial(table.search_earlier, limit=limit)
        step = STRETCH if limit.is_served_by(keys) else _scanned_at_once(len(tags))
        edges = in_stretches(search, range(first, len(tags)), threads, step)
    return edges.take(np.lexsort((edges.match, edges.document)))


def in_stretches(
    search: Callable[[range], Hits], rows: range, threads: int | None, step: int = STRETCH
) -> Edges:
    stretches = (rows[start : start + step] for start in range(0, len(rows), step))
    return Edges.joined(
        hits.edges() for hits in map_threads(search, stretches, threads) if hits.count
    )


def _scanned_at_once(rows: int) -> int:
    return min(SCANNED_PAIRS // (rows + 1) + 1, STRETCH)


def _sifted(
    scheme: Scheme,
    outliner: Outliner,
    tags: bytes,
    digests: bytes | bytearray,
    limit: Limit,
    first: int,
    threads: int | None,
) -> Edges:
    search = partial(SiftedTable(scheme, outliner, tags, digests).search_earlier, limit=limit)
    return in_stretches(search, range(first, len(tags)), threads)


def _are_crowded(scheme: Scheme, keys: KeyMaker, digests: bytes | bytearray) -> bool:
    """Judged by a sample."""
    packed = np.frombuffer(digests, np.uint8).reshape(-1, scheme.width)
    step = len(packed) // SAMPLE + 1
    sampled = np.frombuffer(keys.of_all(packed[::step].tobytes()), np.uint64)
    counts = np.unique(sampled, return_counts=True)[1]
    return int(counts @ (counts - 1)) * step**2 > CROWDED * len(packed)


def _sharing_a_key(edges: Edges, keys: KeyMaker, digests: bytes | bytearray) -> Edges:
    apart = np.arange(len(edges.match))
    for key in np.frombuffer(keys.of_all(digests), np.uint64).reshape(-1, keys.most).T:
        apart = apart[key[edges.document[apart]] != key[edges.match[apart]]]
    return Edges._make(np.delete(column, apart) for column in edges)


def _join_buckets(
    scheme: Scheme,
    keys: BlockKeys,
    tags: bytes,
    digests: bytes | bytearray,
    limit: Limit,
    first: int,
    threads: int | None,
) -> Iterator[Edges]:
    """For each block of bits, lay the digests out in bucket order and scan within each bucket."""
    tag_of = np.frombuffer(tags, np.uint8)
    packed = np.frombuffer(digests, np.uint8).reshape(-1, scheme.width)
    key_of = np.frombuffer(keys.of_all(digests), np.uint64).reshape(-1, keys.most)
    live = np.flatnonzero(tag_of)
    for block in range(keys.most):
        store = SortedStore.build(key_of[:, block].take(live), live, least=2)
        rows = store.ids
        table = DigestTable(scheme)
        table.extend(tag_of.take(rows).tobytes(), packed.take(rows, axis=0).ravel().data)
        starts = np.repeat(store.offsets[:-1], np.diff(store.offsets))
        if first:
            starts[rows < first] = len(rows)  # an empty run
        scan = partial(table.scan_runs, limit=limit, starts=starts)
        edges = in_stretches(scan, range(len(rows)), threads)
        edges = edges._replace(document=rows[edges.document], match=rows[edges.match])
        for earlier in key_of.T[:block]:  # a pair belongs to the first block that it shares
            edges = edges.take(np.flatnonzero(earlier[edges.document] != earlier[edges.match]))
        yield edges
