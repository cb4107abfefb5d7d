"""Choose, from samples, how wide the codes are and how many cells each row goes into."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.matchers.cosine.search import (
    MOST_CANDIDATES,
    Search,
    code_limit,
    radius_at,
    tiles_of,
)
from fuzzyhash.vectors.cells import Coder, Codes, Rows, k_means, nearest_cells, numbers
from fuzzyhash.vectors.kind import first_copies
from fuzzyhash.vectors.products import MOST_NEAREST, close_pairs
from fuzzyhash.vectors.quantizer import WIDTHS, principal_axes
from fuzzyhash.vectors.space import Floats

EXACT_ROWS = 20_000  # so few are compared in all pairs sooner than cells could be learned
RECALL = 0.998  # on the samples, so that the whole stays above 0.995
SAMPLE = 4000
_MOST_CHECKED = 10_000
_CHECK_COST = 5000  # of reading and measuring a pair, in comparisons of 64 bytes of code


class Cells(NamedTuple):
    centroids: Codes
    per_row: int
    recall: float


def choose_coder(sample: Floats, count: int, threshold: float) -> tuple[Coder, float]:
    """The coder that costs least in all, and the share of the variance that it keeps."""
    sample = sample[first_copies(sample) == np.arange(len(sample))]
    centred = sample - sample.mean(axis=0)
    axes, variances = principal_axes(centred, WIDTHS[-1])
    if not len(axes):  # the sample is one point
        axes, variances = np.eye(1, sample.shape[1], dtype=np.float32), np.ones(1)
    # No code rules out a match, and a crowd of near-copies is checked against one of them alone.
    some = sample[:2048]
    some = some[~np.tril(some @ some.T >= threshold, -1).any(axis=1)]
    rows, compared = numbers(len(some)), min(count / 2, 32 * count**0.5)
    costs, coders = [], []
    for width in WIDTHS:
        coder = Coder.along(axes[:width], sample, width, radius_at(threshold) / 100)
        limit = code_limit(threshold, coder.step, width)
        passing = len(close_pairs(coder.encode(some), rows, rows, rows, limit, True))
        checking = passing / len(rows) ** 2 * count * _CHECK_COST
        costs.append(checking + (compared + 4 * sample.shape[1]) * width / 64)
        coders.append((coder, float(variances[:width].sum() / variances.sum())))
        if width >= len(axes) or costs[-1] > min(costs) or 2 * checking < costs[-1] * 64 / width:
            break
    return coders[int(np.argmin(costs))]


def choose_cells(search: Search, kept_radius: float) -> Cells | None:
    """None if comparing all pairs is about as quick. `kept_radius` is in steps of the codes.

    Two samples must reach the recall: all the matches of some rows, and pairs that are planted at
    the radius itself, which speak for the matches that are too rare to be sampled.
    """
    codes, random = search.codes, np.random.default_rng(0)
    shuffled = random.permutation(numbers(len(codes)))
    centroids = k_means(codes, shuffled, round(2 * len(codes) ** 0.5))
    sample = shuffled[-SAMPLE:]  # which took no part in training

    def cells_of(some: Codes) -> Rows:
        return nearest_cells(some, centroids, MOST_NEAREST, search.threads)

    homes = cells_of(codes[sample])
    planted = _needed(homes, cells_of(_moved(codes[sample], kept_radius)))
    real = _needed(*(cells_of(codes[end]) for end in _true_pairs(search, sample, random)))
    samples = [each for each in (planted, real) if len(each)]
    per_row = int(max(np.quantile(each, RECALL, method="higher") for each in samples))
    shares = np.bincount(homes[:, :per_row].ravel()) / len(sample)
    if per_row > MOST_NEAREST or (shares**2).sum() > 0.6:
        return None
    return Cells(centroids, per_row, float((samples[-1] <= per_row).mean()))


def _moved(codes: Codes, distance: float) -> Codes:
    """Each a step of this length towards its neighbour in the sample."""
    ways = np.roll(codes, 1, axis=0) - codes.astype(np.float32)
    ways *= np.minimum(distance / np.maximum(np.linalg.norm(ways, axis=1, keepdims=True), 1), 1)
    moved: Codes = np.rint(codes + ways).astype(np.int8)
    return moved


def _true_pairs(search: Search, sample: Rows, random: np.random.Generator) -> list[Rows]:
    everyone = numbers(len(search.codes))
    while True:
        most = MOST_CANDIDATES if len(sample) > 1 else np.inf
        pairs = search.candidates(tiles_of(sample, everyone, False), everyone, False, most)
        if pairs is not None:
            break
        sample = sample[: len(sample) // 4 or 1]
    pairs = np.sort(random.permutation(pairs)[:_MOST_CHECKED])
    found = [search.checked(*step)[:2] for step in search.steps(pairs)]
    return [np.concatenate([everyone[:0], *(each[end] for each in found)]) for end in (0, 1)]


def _needed(ours: Rows, theirs: Rows) -> NDArray[np.intp]:
    """For each pair, how many of their nearest cells the two must go into so as to meet."""
    needed = np.full(len(ours), MOST_NEAREST + 1)
    apart = np.arange(len(ours))
    for count in range(1, MOST_NEAREST + 1):
        a, b = ours[apart, :count], theirs[apart, :count]
        meet = ((a == b[:, -1:]) | (b == a[:, -1:])).any(axis=1)
        needed[apart[meet]], apart = count, apart[~meet]
    return needed
