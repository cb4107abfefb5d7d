"""The 8-bit matrix products against NumPy. CI runs these at every level of processor."""

import numpy as np
import pytest

from fuzzyhash.vectors.cells import numbers
from fuzzyhash.vectors.products import close_pairs, nearest


def codes_and_distances(count, width):
    codes = np.random.default_rng(count).integers(-63, 64, (count, width)).astype(np.int8)
    codes[0], codes[-1] = -63, 63
    wide = codes.astype(np.int64)
    squares = (wide**2).sum(axis=1)
    return codes, squares[:, None] + squares - 2 * wide @ wide.T


@pytest.mark.parametrize("width", [64, 192, 512])
@pytest.mark.parametrize(("count", "k"), [(2, 2), (33, 32), (64, 1), (203, 9)])
def test_nearest(width, count, k):
    codes, distances = codes_and_distances(count, width)
    others = numbers(count)[::-1].copy()
    found = others[nearest(codes, numbers(count), codes, others, k)]
    assert all(len(set(row)) == k for row in found.tolist())
    got = np.take_along_axis(distances, found, axis=1)
    assert np.abs(got - np.sort(distances)[:, :k]).max() <= 1  # half a length is rounded


@pytest.mark.parametrize("later", [False, True])
@pytest.mark.parametrize("width", [64, 256])
def test_close_pairs(later, width):
    codes, distances = codes_and_distances(203, width)
    rows, labels, limit = numbers(203), numbers(203) // 2, int(np.quantile(distances, 0.1))
    found = np.zeros_like(distances, bool)
    pairs = close_pairs(codes, rows, rows, labels, limit, later)
    found[pairs >> 32, pairs.astype(np.uint32)] = True
    allowed = (labels[:, None] != labels) & ((rows[:, None] < rows) | (not later))
    assert found[allowed & (distances <= limit)].all()
    assert not found[~allowed | (distances > limit + 2)].any()
