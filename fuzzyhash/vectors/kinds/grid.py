"""Kernel of the projected search, which projected.py describes.

`frame` is the sensor's position and then three unit vectors, the last of them its upward axis.
Columns are equal steps of azimuth round the whole circle, and lines equal steps of the sine of
elevation from `span[0]` to `span[1]`. Cell `line * columns + column` is the bucket with that key.
"""

import cython
import numpy as np
from cython.cimports.fuzzyhash.vectors.scan import Query, measure_rows
from cython.cimports.fuzzyhash.vectors.searcher import Searcher
from cython.cimports.libc.math import INFINITY, M_PI, atan2f, sqrtf
from cython.cimports.libc.stdint import uint32_t, uint64_t

# Where a point falls, in fractions of cells, and its distances from the sensor and from its axis.
Spot = cython.struct(
    column=cython.float, line=cython.float, reach=cython.float, axial_reach=cython.float
)


@cython.final
@cython.cclass
class Grid:
    frame: cython.float[12]
    columns: cython.Py_ssize_t
    lines: cython.Py_ssize_t
    lowest: cython.float
    column_angle: cython.float
    line_height: cython.float

    def __init__(self, frame: object, span: object, shape: object) -> None:
        self.frame = frame.ravel().tolist()
        self.lines, self.columns = shape
        self.lowest, self.line_height = span[0], (span[1] - span[0]) / self.lines
        self.column_angle = 2 * M_PI / self.columns

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def along(self, point: cython.p_const_float, axis: cython.Py_ssize_t) -> cython.float:
        total: cython.float = 0
        i: cython.Py_ssize_t
        for i in range(3):
            total += (point[i] - self.frame[i]) * self.frame[3 * axis + i]
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def locate(self, point: cython.p_const_float) -> Spot:
        x: cython.float = self.along(point, 1)
        y: cython.float = self.along(point, 2)
        z: cython.float = self.along(point, 3)
        reach: cython.float = sqrtf(x * x + y * y + z * z)
        sine: cython.float = z / reach if reach > 0 else 0
        azimuth: cython.float = atan2f(y, x) + cython.cast(cython.float, M_PI)
        return Spot(
            azimuth / self.column_angle,
            (sine - self.lowest) / self.line_height,
            reach,
            sqrtf(x * x + y * y),
        )

    def cells(self, points: cython.const[cython.float][:, ::1]) -> object:
        keys = np.empty(points.shape[0], np.uint64)
        key: uint64_t[::1] = keys
        i: cython.Py_ssize_t
        with cython.nogil:
            for i in range(points.shape[0]):
                spot: Spot = self.locate(cython.address(points[i, 0]))
                line: cython.Py_ssize_t = _step(spot.line, self.lines)
                key[i] = line * self.columns + _step(spot.column, self.columns)
        return keys


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _step(position: cython.float, steps: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """The step that holds `position`. The first and the last reach out for ever."""
    if not position > 0:
        return 0
    return min(cython.cast(cython.Py_ssize_t, position), steps - 1) if position < 1e9 else steps - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _clearance(reach: cython.float, angle: cython.float) -> cython.float:
    """At most the distance from a point at `reach` to any ray that is `angle` or more away."""
    angle -= cython.cast(cython.float, 2e-6)  # what rounding may hide
    angle = min(max(angle, 0), cython.cast(cython.float, 1.4))
    return reach * angle * (1 - angle * angle * cython.cast(cython.float, 1 / 6.0))


@cython.final
@cython.cclass
class GridSearcher(Searcher):
    grid: Grid
    starts: cython.const[uint32_t][::1]  # of every cell, the empty ones too

    def __init__(self, parts: dict) -> None:
        super().__init__(parts)
        self.part("frame", "f4", (4, 3))
        self.part("span", "f4", (2,))
        lines, columns = parts["grid"].tolist()
        self.require(self.rows.dimension == 3 and not self.quantizer.codes.width)
        self.require(min(lines, columns) > 0 and lines * columns <= 16 * self.rows.count + 16)
        self.grid = Grid(parts["frame"], parts["span"], (lines, columns))
        self.starts = self.store.dense_offsets(lines * columns)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_strip(
        self,
        query: cython.pointer[Query],
        line: cython.Py_ssize_t,
        left: cython.Py_ssize_t,
        right: cython.Py_ssize_t,
    ) -> cython.void:
        """Scan columns `left` to `right` of a line. They may run over either end of the circle."""
        columns: cython.Py_ssize_t = self.grid.columns
        starts: cython.pointer[cython.const[uint32_t]] = cython.address(self.starts[line * columns])
        if right < 0 or left >= columns:
            turn: cython.Py_ssize_t = columns if right < 0 else -columns
            left, right = left + turn, right + turn
        self.scan_span(query, starts[max(left, 0)], starts[min(right + 1, columns)])
        if left < 0:
            self.scan_span(query, starts[left + columns], starts[columns])
        if right >= columns:
            self.scan_span(query, starts[0], starts[right + 1 - columns])

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def scan_span(
        self, query: cython.pointer[Query], start: cython.Py_ssize_t, stop: cython.Py_ssize_t
    ) -> cython.void:
        if start < stop:
            query.scanned += stop - start
            measure_rows(query, cython.address(query.rows), start, stop)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def visit(self, query: cython.pointer[Query]) -> cython.void:
        """Grow a window of cells, always on the side where a nearer point could most easily be."""
        spot: Spot = self.grid.locate(query.vector)
        left: cython.Py_ssize_t = _step(spot.column, self.grid.columns)
        low: cython.Py_ssize_t = _step(spot.line, self.grid.lines)
        right: cython.Py_ssize_t = left
        high: cython.Py_ssize_t = low
        line: cython.Py_ssize_t
        self.scan_strip(query, low, left, right)
        steps: cython.Py_ssize_t = 1
        while steps != query.probes:  # which is 0 for no limit
            steps += 1
            to_left: cython.float = spot.column - left
            to_right: cython.float = right + 1 - spot.column
            to_low: cython.float = spot.line - low if low > 0 else INFINITY
            to_high: cython.float = high + 1 - spot.line if high + 1 < self.grid.lines else INFINITY
            across: cython.float = INFINITY
            upright: cython.float = INFINITY
            if right - left + 1 < self.grid.columns:
                across = _clearance(
                    spot.axial_reach, min(to_left, to_right) * self.grid.column_angle
                )
            if high - low + 1 < self.grid.lines:
                upright = _clearance(spot.reach, min(to_low, to_high) * self.grid.line_height)
            if not min(across, upright) * min(across, upright) < query.best.worst:
                return
            if across < upright:
                column: cython.Py_ssize_t = left - 1 if to_left < to_right else right + 1
                left, right = min(left, column), max(right, column)
                for line in range(low, high + 1):
                    self.scan_strip(query, line, column, column)
            else:
                line = low - 1 if to_low < to_high else high + 1
                if not 0 <= line < self.grid.lines:
                    return
                low, high = min(low, line), max(high, line)
                self.scan_strip(query, line, left, right)
