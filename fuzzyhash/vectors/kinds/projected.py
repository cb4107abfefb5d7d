"""Projected radial search, for 3-D clouds that one depth camera or lidar has seen.

Such points lie one deep on the sensor's 2-D grid of directions, so a bucket is a cell of that grid
and building is one pass. A query searches outward from its own cell, and stops once every ray that
it has not reached passes further away than its k-th neighbour. That makes it exact for any cloud,
and O(1) for queries near the scanned surface.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.errors import OptionError
from fuzzyhash.vectors.kind import Kind, Parts, Training, store_by_key
from fuzzyhash.vectors.kinds.grid import Grid, GridSearcher
from fuzzyhash.vectors.space import LARGEST, Floats

_SURVEY = (16, 256)  # a coarse grid, on which a sample shows how much of the circle is in view


@dataclass(frozen=True)
class Projected(Kind):
    name = "projected"
    searcher = GridSearcher
    limits: ClassVar = {"cell_size": (1, 1 << 20)}

    sensor: tuple[float, ...] = (0.0, 0.0, 0.0)
    cell_size: int = 8  # the points that a cell in view should hold

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            x, y, z = map(float, self.sensor)
        except (TypeError, ValueError):
            x = y = z = np.nan
        if not abs(x) + abs(y) + abs(z) < LARGEST:
            raise OptionError(f"sensor must be a position such as (0, 0, 1.8), not {self.sensor!r}")
        object.__setattr__(self, "sensor", (x, y, z))

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        points, space = training.rows, training.space
        if space.width != 3:
            raise OptionError(
                f"kind 'projected' is for 3-D points, and these have {space.width} numbers"
            )
        sensor = np.subtract(self.sensor, 0 if space.origin is None else space.origin)
        sample = points[training.random.integers(len(points), size=8192)]
        rays = sample - sensor
        rays /= np.maximum(np.linalg.norm(rays, axis=1, keepdims=True), 1e-30)
        # Upward is the direction that the rays least follow, which keeps them off the poles.
        frame = np.vstack([sensor, np.linalg.eigh(rays.T @ rays)[1].T[::-1]]).astype(
            np.float32, "C"
        )
        sines = rays @ frame[3]
        span = np.array([sines.min(), sines.max() + 1e-4], np.float32)
        shape = self._shape(len(points), sample, frame, span)
        store = store_by_key(Grid(frame, span, shape).cells(points))
        return store, {"frame": frame, "span": span, "grid": np.array(shape, np.int64)}

    def _shape(self, count: int, sample: Floats, frame: Floats, span: Floats) -> tuple[int, int]:
        """Lines and columns for square cells of `cell_size` points, within a bound on memory."""
        in_view = len(np.unique(Grid(frame, span, _SURVEY).cells(sample))) / np.prod(_SURVEY)
        cells = max(min(count / self.cell_size / in_view, 16 * count), 1)
        lines = max(int(np.sqrt(cells * (span[1] - span[0]) / (2 * np.pi))), 1)
        return lines, min(int(cells / lines), 1 << 16)
