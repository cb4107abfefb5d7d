"""PCA and scalar quantization: short codes that rank a bucket's rows before any is measured.

A row becomes its coordinates along the leading principal axes and, last, the length of what those
leave out, each in one signed byte. A code of 64 bytes is one cache line however long the row is.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.codes import AXIS_LENGTH
from fuzzyhash.vectors.space import Floats

WIDTHS = (64, 128, 192, 256, 384, 512)  # past 512 a dot product of codes could overflow
KEPT_VARIANCE = 0.85
NODE_TAIL = 16  # coordinates that a graph's node leaves out, to make room for two floats
_SAMPLE = 4096
_BLOCK = 4096


class Quantizer(NamedTuple):
    points: Floats  # the coordinates before rounding, with 0 in place of the last
    mean: Floats
    axes: NDArray[np.int16]
    steps: Floats  # what one unit of a code stands for
    codes: NDArray[np.int8]


def train_quantizer(rows: Floats, train_rows: NDArray[np.intp], for_nodes: bool) -> Quantizer:
    """For a graph's nodes, the axes that those cover are turned at random, to share one step."""
    sample = rows[train_rows[:_SAMPLE]]
    mean = sample.mean(axis=0, dtype=np.float64).astype(np.float32)
    sample -= mean
    directions, variances = principal_axes(sample, WIDTHS[-1] - 1)
    enough = KEPT_VARIANCE * squared_lengths(sample).sum(dtype=np.float64)
    covered = {width: width - (NODE_TAIL if for_nodes else 1) for width in WIDTHS}
    widths = [width for width in WIDTHS if width % 128 == 0 or not for_nodes]
    width = next(
        (each for each in widths if variances[: covered[each]].sum() >= enough), widths[-1]
    )
    axes = np.zeros((width, rows.shape[1]), np.float32)
    axes[: min(width - 1, len(directions))] = directions[: width - 1]
    if for_nodes:
        axes[: covered[width]] = turned(axes[: covered[width]], covered[width])

    points = np.empty((len(rows), width), np.float32)
    for start in range(0, len(rows), _BLOCK):
        centred = rows[start : start + _BLOCK] - mean
        block = np.matmul(centred, axes.T, out=points[start : start + _BLOCK])
        block[:, -1] = np.sqrt(np.maximum(squared_lengths(centred) - squared_lengths(block), 0))

    # A few outliers are clipped rather than allowed to coarsen everyone's code.
    usual = np.sort(np.abs(points[train_rows[:_SAMPLE]]).T.copy())[:, len(sample) * 99 // 100]
    reach = np.minimum(
        np.maximum(points.max(axis=0), -points.min(axis=0)), 4 * usual.max() or np.inf
    )
    steps = np.maximum(reach / 127, 1e-30).astype(np.float32)
    codes = encode(points, steps)
    points[:, -1] = 0
    return Quantizer(points, mean, np.rint(axes * AXIS_LENGTH).astype(np.int16), steps, codes)


def principal_axes(centred: Floats, most: int) -> tuple[Floats, NDArray[np.float64]]:
    """Unit directions of greatest spread, as rows, and the sum of squares along each."""
    sample = centred.astype(np.float64)
    wide = sample.shape[1] > len(sample)  # the smaller of the two Gram matrices serves as well
    variances, vectors = np.linalg.eigh(sample @ sample.T if wide else sample.T @ sample)
    count = min(most, int((variances > 1e-12 * max(variances[-1], 1e-300)).sum()))
    variances, directions = variances[::-1][:count], vectors.T[::-1][:count]
    if wide:
        directions = directions @ sample / np.sqrt(variances)[:, None]
    return directions.astype(np.float32), variances


def turned(axes: Floats, count: int) -> Floats:
    """`count` axes that keep the same distances, with the spread shared evenly among them."""
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(count, len(axes))))[0]
    mixed: Floats = turn.astype(np.float32) @ axes
    return mixed


def encode(points: Floats, steps: Floats) -> NDArray[np.int8]:
    with np.errstate(over="ignore"):
        units = points / steps
    np.rint(units.clip(-127, 127, out=units), out=units)
    return units.astype(np.int8)


def squared_lengths(rows: NDArray[Any]) -> Floats:
    lengths: Floats = np.einsum("ij,ij->i", rows, rows)
    return lengths
