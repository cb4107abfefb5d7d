"""Lower bounds on the squared distances from many queries to many rows, by one matrix product.

As |q − x|² = |q|² + |x|² − 2q·x, any upper bound on q·x gives one. `Bounds` takes q·x itself, with
room for rounding. `NarrowBounds` takes it along a few axes only, and for the rest the product of
the lengths that remain: a fraction of the work, and close enough where the data have structure.
"""

import numpy as np

from fuzzyhash.vectors.quantizer import squared_lengths
from fuzzyhash.vectors.space import Floats

_SAMPLE = 512  # queries that choose the axes


class Bounds:
    """`left @ right(rows).T` holds a bound for each query and row."""

    def __init__(self, queries: Floats) -> None:
        self._centre = queries.mean(axis=0)  # rounding errors grow with the lengths
        # The most that a product can be off, as a share of the squared lengths.
        self._rounding = 2 * (queries.shape[1] + 8) * float(np.finfo(np.float32).eps)
        self.left = self._extended(queries, -2)
        self.left[:, :-2] *= -2

    def right(self, rows: Floats) -> Floats:
        return self._extended(rows, -1)

    def _extended(self, rows: Floats, length_column: int) -> Floats:
        """With two more columns, 1 and the squared length, so that one product adds it all."""
        extended, lengths = self._coordinates(rows)
        extended[:, -2:] = 1
        extended[:, length_column] = (1 - self._rounding) * lengths
        return extended

    def _coordinates(self, rows: Floats) -> tuple[Floats, Floats]:
        """The coordinates followed by two spare columns, and the rows' squared lengths."""
        room = np.empty((len(rows), rows.shape[1] + 2), np.float32)
        return room, squared_lengths(np.subtract(rows, self._centre, out=room[:, :-2]))


class NarrowBounds(Bounds):
    def __init__(self, queries: Floats, width: int) -> None:
        sample = queries[:: len(queries) // _SAMPLE + 1].astype(np.float64)
        sample -= sample.mean(axis=0)
        # One round of power iteration. Any axes at right angles are correct; good ones are quick.
        self._axes = np.linalg.qr(sample.T @ (sample @ sample[:width].T))[0].astype(np.float32)
        super().__init__(queries)

    def _coordinates(self, rows: Floats) -> tuple[Floats, Floats]:
        centred, width = rows - self._centre, self._axes.shape[1]
        lengths, room = squared_lengths(centred), np.empty((len(rows), width + 3), np.float32)
        along = np.matmul(centred, self._axes, out=room[:, :width])
        # Lengthening the rest makes up for rounding along every axis.
        rest = (1 + 2 * width**0.5 * self._rounding) * lengths - squared_lengths(along)
        room[:, width] = np.sqrt(np.maximum(rest, 0))
        return room, lengths
