"""Answer many queries in one pass over an index file, with a slab of it in memory at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

import numpy as np

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.edges import Edges
from fuzzyhash.matches import Match
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.packer import PackedRows
from fuzzyhash.search.table import DigestTable

SLAB_BYTES = 32 << 20
_KEY_BYTES = 32  # of a table's bucket store, for each key

Blocks = Iterable[tuple[int, bytes, bytes]]  # the number, tags and digests of each


def search_slabs(
    blocks: Blocks,
    scheme: Scheme,
    keys: KeyMaker,
    batch: PackedRows,
    limit: Limit,
    id_of: Callable[[int], Any],
    threads: int | None,
) -> list[list[Match]]:
    best, first = Edges.joined([]), 0
    for table in _slabs(blocks, scheme, keys):
        found = Edges.joined(hits.edges() for hits in table.search_batch(batch, limit, threads))
        best = Edges.joined([best, found._replace(match=found.match + np.uint32(first))])
        best = best.take(np.lexsort((best.distance, best.document)))  # stable, so earlier rows lead
        ranks = np.arange(len(best.document)) - np.searchsorted(best.document, best.document)
        best, first = best.take(ranks < limit.top), first + table.count
    answers: list[list[Match]] = [[] for _ in batch.tags]
    id_of = cache(id_of)
    for query, row, similarity, _, distance in zip(*(each.tolist() for each in best), strict=True):
        match = Match(id_of(row), similarity)
        answers[query].append(match if distance == 1 - similarity else match.at_distance(distance))
    return answers


def _slabs(blocks: Blocks, scheme: Scheme, keys: KeyMaker) -> Iterator[DigestTable]:
    table = DigestTable(scheme, keys)
    for _, tags, digests in blocks:
        if table.count * (scheme.width + _KEY_BYTES * keys.most) >= SLAB_BYTES:
            yield table
            table = DigestTable(scheme, keys)
        table.extend(tags, digests)
    yield table
