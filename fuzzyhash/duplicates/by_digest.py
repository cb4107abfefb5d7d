"""Pairs and groups by the digests' own measure, for methods other than MinHash.

Rows are in keep order. The first `protected` are a reference set: they are always keepers, and are
never paired with each other. With neither `threshold` nor `max_distance`, the method's default
holds. Rows without a digest, or with a degenerate one, match nothing.
"""

from functools import partial

import numpy as np

from fuzzyhash.digests.batch import Digests
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.edges import Edges
from fuzzyhash.errors import whole_number
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.key_plans import choose_keys
from fuzzyhash.search.pairing import find_pairs, in_stretches
from fuzzyhash.search.table import DigestTable


def all_pairs(
    digests: Digests,
    *,
    threshold: float | None = None,
    max_distance: float | None = None,
    protected: int = 0,
    threads: int | None = None,
) -> Edges:
    """Every row with every earlier row that it matches."""
    scheme, kinds = _kinds(digests)
    limit = _limit(scheme, threshold, max_distance, None)
    first = whole_number("protected", protected, 0, len(digests))
    if scheme is None:
        return Edges.joined([])
    return find_pairs(scheme, kinds, digests.packed, limit, first=first, threads=threads)


def group_around_keepers(
    digests: Digests,
    *,
    threshold: float | None = None,
    max_distance: float | None = None,
    protected: int = 0,
) -> Edges:
    """Every row that matches an earlier keeper, with the nearest one; the other rows are keepers.

    Only keepers are searched, so many copies of a few documents take linear time.
    """
    scheme, kinds = _kinds(digests)
    limit = _limit(scheme, threshold, max_distance, 1)
    first = whole_number("protected", protected, 0, len(digests))
    if scheme is None:
        return Edges.joined([])
    source, keepers = DigestTable(scheme), DigestTable(scheme, choose_keys(scheme, limit))
    source.extend(kinds, digests.packed)
    keepers.extend(kinds[:first], digests.packed[: first * digests.width])
    hits = in_stretches(partial(keepers.admit, source, limit=limit), range(first, len(kinds)), 1)
    keeper_rows = np.delete(np.arange(len(kinds), dtype=np.uint32), hits.document)
    return hits._replace(match=keeper_rows[hits.match])


def _kinds(digests: Digests) -> tuple[Scheme | None, bytes]:
    """A scheme to measure with, and a number for each row's own, so that text meets only text."""
    schemes = [scheme for scheme in dict.fromkeys(digests.schemes) if scheme is not None]
    numbers = {scheme: number for number, scheme in enumerate([None, *schemes])}
    return next(iter(schemes), None), bytes(map(numbers.__getitem__, digests.schemes))


def _limit(
    scheme: Scheme | None, threshold: float | None, max_distance: float | None, top: int | None
) -> Limit:
    if scheme is not None and threshold is None and max_distance is None:
        threshold = scheme.threshold
    return Limit(threshold, max_distance, top)
