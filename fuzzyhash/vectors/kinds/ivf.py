"""The inverted file (Jégou, Douze and Schmid, 2011): a bucket is a k-means cell.

A query ranks the cells by their centroids, ranks the rows of the nearest `probes` cells by their
codes, and measures the best `rerank`. With about √n cells both rankings cost O(√n).
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Kind, Parts, Training, store_by_key
from fuzzyhash.vectors.kinds.probing import CellSearcher
from fuzzyhash.vectors.quantizer import encode, squared_lengths
from fuzzyhash.vectors.space import Floats

ROUNDS = 10
TRAINING_ROWS_PER_CELL = 64


@dataclass(frozen=True)
class Ivf(Kind):
    name = "ivf"
    searcher = CellSearcher
    quantized: ClassVar[bool] = True
    limits: ClassVar = {"cells": (1, 1 << 20)}

    cells: int | None = None  # by default 2√n

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        quantizer = training.quantizer
        cells = min(self.cells or round(2 * len(training.rows) ** 0.5), len(training.train_rows))
        sample = quantizer.points[training.train_rows[: TRAINING_ROWS_PER_CELL * cells]]
        codes = encode(k_means(sample, cells), quantizer.steps)
        centroids = codes * quantizer.steps  # rows choose among the rounded ones, as queries will
        store = store_by_key(nearest_centroids(quantizer.points, centroids))
        used = store.keys
        return store, {
            "centroids": codes[used],
            "centroid_lengths": squared_lengths(centroids[used]),
        }


def k_means(shuffled: Floats, cells: int) -> Floats:
    """Lloyd's algorithm, started from the first rows."""
    centroids = shuffled[:cells].copy()
    for _ in range(ROUNDS):
        store = store_by_key(nearest_centroids(shuffled, centroids))
        sums = np.add.reduceat(shuffled[store.ids], store.offsets[:-1])
        centroids[store.keys] = sums / np.diff(store.offsets)[:, None]
    return centroids


def nearest_centroids(points: Floats, centroids: Floats) -> NDArray[np.intp]:
    half_lengths = squared_lengths(centroids) / 2
    nearest = np.empty(len(points), np.intp)
    for start in range(0, len(points), 256):
        closeness = points[start : start + 256] @ centroids.T
        closeness -= half_lengths
        nearest[start : start + 256] = closeness.argmax(axis=1)
    return nearest
