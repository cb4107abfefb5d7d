"""From matches between two documents to passages, each with all its places."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import join_components
from fuzzyhash.reuse.check import Stretches
from fuzzyhash.reuse.leaders import leaders_of
from fuzzyhash.reuse.settings import Settings

WHOLE = 0.8  # two documents that share this much of each are near-duplicates
BYTES_IN_WORD = 8  # for ranking binary data among text

Numbers = NDArray[np.int64]


class Passages(NamedTuple):
    """Those that repeat the most come first. Passage i has places[bounds[i] : bounds[i + 1]]."""

    places: Stretches
    bounds: Numbers
    words: Numbers  # of its shortest place; bytes in binary data
    whole: NDArray[np.bool_]  # whether it only joins documents that are near-duplicates
    of_matches: Numbers  # the passage that each match belongs to


def lengths(stretches: Stretches) -> Numbers:
    return stretches["stop"].astype(np.int64) - stretches["first"]  # type: ignore[no-any-return]


def _span(owners: NDArray[Any], stretches: Stretches) -> tuple[Numbers, Numbers]:
    """Their ends on one line, where those of different owners lie far apart."""
    origins = owners.astype(np.int64) << 31
    return origins + stretches["first"], origins + stretches["stop"]


def _reached(stops: Numbers) -> Numbers:
    """How far the stretches before each one go."""
    return np.append(-1, np.maximum.accumulate(stops))[:-1]


def united(owners: NDArray[Any], stretches: Stretches) -> tuple[NDArray[Any], Stretches]:
    """In order, with the overlapping stretches of one owner and one document made one."""
    if not len(stretches):
        return owners, stretches
    keys = owners.astype(np.int64) << 32 | stretches["position"]
    firsts, stops = _span(np.unique(keys, return_inverse=True)[1], stretches)
    order = np.argsort(firsts)
    stretches = stretches.take(order)
    heads = np.flatnonzero(firsts[order] >= _reached(stops[order]))
    result = stretches.take(heads)
    for field in ("stop", "end"):
        result[field] = np.maximum.reduceat(stretches[field], heads)
    return owners[order[heads]], result


def without_nested(matches: Stretches) -> tuple[Stretches, NDArray[np.bool_]]:
    """Drop each match that others of its two documents cover in both, as when a document and its
    copy each say a thing twice. Tell of the rest whether their documents are near-duplicates."""
    positions = matches["position"].astype(np.int64)
    pairs = np.unique(positions[:, 0] << 32 | positions[:, 1], return_inverse=True)[1]
    nested, whole = np.ones((2, len(matches)), bool)
    size = lengths(matches).sum(axis=1)
    for side in matches.T:
        firsts, stops = _span(pairs, side)
        order = np.lexsort((-size, -stops, firsts))
        added = np.empty(len(matches), np.int64)
        added[order] = stops[order] - np.maximum(firsts[order], _reached(stops[order]))
        nested &= added <= 0
        whole &= np.bincount(pairs, added.clip(0))[pairs] >= WHOLE * side["total"]
    return matches[~nested], whole[~nested]


def group(matches: Stretches, whole: NDArray[np.bool_], settings: Settings) -> Passages:
    if not len(matches):
        none = np.zeros(0, np.int64)
        return Passages(matches.ravel(), np.zeros(1, np.int64), none, whole, none)
    components = _components(matches, settings)
    owners, places = united(components.repeat(2), matches.ravel())
    heads = np.flatnonzero(np.diff(owners, prepend=-1))
    counts = np.diff(heads, append=len(places))
    words = np.minimum.reduceat(lengths(places), heads)
    first = places.take(heads)
    repeated = words * (counts - 1) * np.where(first["line"], BYTES_IN_WORD, 1)
    order = np.lexsort((first["first"], first["position"], -repeated))
    ranks = np.argsort(order)
    return Passages(
        places.take(np.argsort(ranks.repeat(counts), kind="stable")),
        np.append(0, np.cumsum(counts[order])),
        words[order],
        (np.bincount(components, ~whole)[owners[heads]] == 0)[order],
        ranks[np.searchsorted(owners[heads], components)],
    )


def _components(matches: Stretches, settings: Settings) -> Numbers:
    """A number for each match, which those that have a place in common share."""
    stretches = matches.ravel()
    firsts, stops = _span(stretches["position"], stretches)
    order = np.lexsort((stops, firsts))
    firsts, stops = firsts[order], stops[order]
    distinct = (np.diff(firsts, prepend=-1) != 0) | (np.diff(stops, prepend=-1) != 0)
    firsts, stops = firsts[distinct], stops[distinct]
    windows = np.where(stretches["line"][order[distinct]], *settings.windows)
    slack = np.maximum(np.minimum(windows, stops - firsts) // 2, (stops - firsts) // 10)
    places = np.empty(len(order), np.uint32)
    places[order] = leaders_of(firsts, stops, slack)[np.cumsum(distinct) - 1]
    parents = np.arange(len(firsts), dtype=np.uint32)
    join_components(parents, np.arange(0, len(places) + 1, 2), places)
    return parents[places[::2]].astype(np.int64)
