"""Overlapping k-means cells, which bring close rows together without comparing all pairs.

Each row goes into the few cells whose centroids are nearest, so two close rows seldom miss each
other. All the arithmetic is on codes whose plain distance stands for the rows' own (products.py).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.parallel import map_threads
from fuzzyhash.vectors.products import nearest
from fuzzyhash.vectors.quantizer import turned
from fuzzyhash.vectors.space import Floats

Codes = NDArray[np.int8]
Rows = NDArray[np.uint32]  # row numbers

LARGEST_CODE = 63
ROUNDS = 5
TRAINING_ROWS_PER_CELL = 32
_SPREAD = 3.2  # standard deviations that a code spans on each side
_BLOCK = 4096


class Coder(NamedTuple):
    """Projects rows onto some axes, which are turned at random so that one step suits them all.

    But for rounding, no two codes are further apart than their rows, measured in steps.
    """

    matrix: Floats
    centre: Floats  # in steps
    step: float

    @classmethod
    def along(cls, axes: Floats, sample: Floats, width: int, least_step: float = 1e-30) -> "Coder":
        """`axes` are up to `width` rows, of length 1 and at right angles."""
        matrix = turned(axes, width).T
        points = (sample @ matrix).astype(np.float64)
        centre = points.mean(axis=0)
        step = max(float(np.std(points - centre)) * _SPREAD / LARGEST_CODE, least_step)
        return cls(matrix / np.float32(step), (centre / step).astype(np.float32), step)

    def decode(self, codes: Codes) -> Floats:
        points: Floats = (codes + self.centre) @ (self.matrix.T * np.float32(self.step) * self.step)
        return points

    def encode(self, rows: Floats) -> Codes:
        codes = np.empty((len(rows), len(self.centre)), np.int8)
        for start in range(0, len(rows), _BLOCK):
            points = rows[start : start + _BLOCK] @ self.matrix
            points -= self.centre
            points.clip(-LARGEST_CODE, LARGEST_CODE, out=points)
            codes[start : start + _BLOCK] = np.rint(points, out=points)
        return codes


def numbers(count: int) -> Rows:
    return np.arange(count, dtype=np.uint32)


def k_means(codes: Codes, shuffled: NDArray[np.integer], cells: int) -> Codes:
    """The centroids, by Lloyd's algorithm on the first of the rows `shuffled`."""
    sample = codes[shuffled[: TRAINING_ROWS_PER_CELL * cells]]
    centroids: Codes = sample[:cells].copy()
    for _ in range(ROUNDS):
        store = members_of(nearest_cells(sample, centroids, 1))
        for cell, members in zip(store.keys, np.split(store.ids, store.offsets[1:-1]), strict=True):
            centroids[cell] = np.rint(sample[members].sum(axis=0, dtype=np.int32) / len(members))
    return centroids


def nearest_cells(codes: Codes, centroids: Codes, count: int, threads: int = 1) -> Rows:
    """For each code, its `count` nearest cells, nearest first."""
    cells = np.empty((len(codes), count), np.uint32)

    def fill(start: int) -> None:
        block = codes[start : start + _BLOCK]
        found = nearest(block, numbers(len(block)), centroids, numbers(len(centroids)), count)
        cells[start : start + _BLOCK] = found

    list(map_threads(fill, range(0, len(codes), _BLOCK), threads))
    return cells


def members_of(cells: Rows) -> SortedStore:
    """From the cells of each row to the rows of each cell, which ascend."""
    return SortedStore.build(cells, np.broadcast_to(numbers(len(cells))[:, None], cells.shape))
