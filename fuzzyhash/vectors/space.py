"""From the user's vectors to the float32 rows among which every search is Euclidean.

Under cosine the rows are unit vectors, since 1 − cos(a, b) = |a − b|² / 2 for those. Doubles that
lie far from the origin are first moved to it, or rounding would merge their neighbours.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, InputTypeError, OptionError
from fuzzyhash.vectors.columns import Names, in_order_of, names_of
from fuzzyhash.vectors.embeddings import as_array
from fuzzyhash.vectors.scan import first_beyond, scale_to_unit

Floats = NDArray[np.float32]

METRICS = ("euclidean", "cosine")
MAX_DIMENSION = 1 << 15  # squared differences of bytes add up within 31 bits
LARGEST, SMALLEST = 1e15, 1e-15  # so that squared distances fit a float32
_FLOAT32 = np.dtype(np.float32)
_BLOCK = 1 << 20  # numbers that are worked on in double precision at a time


def as_numbers(vectors: ArrayLike) -> NDArray[Any]:
    is_plain = type(vectors) is np.ndarray and not vectors.dtype.hasobject
    array = np.asarray(vectors) if is_plain else as_array(vectors)
    if array.dtype.kind not in "fiub":
        raise InputTypeError(
            f"vectors must be a dense array of real numbers, not {type(vectors).__name__} of "
            f"{array.dtype}"
        )
    return array


def unit_rows(given: NDArray[Any]) -> Floats:
    """Each row at a length of 1, or NaN if it has no direction."""
    units = np.empty(given.shape, np.float32)
    if given.dtype is _FLOAT32 and given.flags.c_contiguous and given.flags.aligned:
        scale_to_unit(given, units)
        return units
    for start in range(0, len(given), step := _BLOCK // given.shape[1] + 1):
        block = given[start : start + step]
        with np.errstate(all="ignore"):
            if block.dtype.kind == "f" and block.itemsize > 4:  # it may lie beyond float32
                block = block / np.abs(block).max(axis=1, keepdims=True)
            units[start : start + step] = block
    scale_to_unit(units, units)
    return units


@dataclass(frozen=True, slots=True)
class Space:
    metric: str
    dimension: int
    origin: NDArray[np.float64] | None = None
    columns: Names = ()

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise OptionError(f"metric must be {' or '.join(METRICS)}, not {self.metric!r}")
        if not 1 <= self.dimension <= MAX_DIMENSION:
            raise InputError(f"a vector has 1 to {MAX_DIMENSION:,} numbers, not {self.dimension:,}")
        if len(self.columns) not in (0, self.dimension):
            raise OptionError(f"there are {len(self.columns)} names for {self.dimension} columns")

    @classmethod
    def around(cls, vectors: NDArray[Any], metric: str) -> "Space":
        if vectors.ndim != 2 or not len(vectors):
            raise InputError(
                f"an index needs a 2-D array with at least one row, not the shape {vectors.shape}"
            )
        space = cls(metric, vectors.shape[1])
        sample = vectors[:: len(vectors) // 256 + 1].astype(np.float64)
        if metric == "cosine" or not (np.abs(sample) < 1e300).all():
            return space
        if 0 < np.ptp(sample, axis=0).max() < SMALLEST and np.ptp(vectors, axis=0).max() < SMALLEST:
            raise InputError(f"the vectors all differ by less than {SMALLEST:g}: scale them up")
        if np.can_cast(vectors.dtype, np.float32):
            return space
        middle = np.median(sample, axis=0)
        far = np.abs(middle) > 256 * np.median(np.abs(sample - middle), axis=0).max()
        far &= (sample != sample.astype(np.float32)).any(axis=0)  # nothing to lose otherwise
        return cls(metric, space.dimension, np.where(far, middle, 0)) if far.any() else space

    def rows(self, vectors: ArrayLike) -> Floats:
        """Checked, contiguous rows, or one lone vector. They may share the input's memory."""
        given = as_numbers(vectors)
        if self.columns and given is not vectors:
            given = in_order_of(self.columns, names_of(vectors), given)
        if not 1 <= given.ndim <= 2:
            raise InputError(f"expected one vector or rows of them, not the shape {given.shape}")
        if given.shape[-1] != self.dimension:
            raise InputError(
                f"row 0 has {given.shape[-1]} numbers, but indexed vectors have {self.dimension}"
            )
        if given.dtype is _FLOAT32 and self.origin is None and self.metric == "euclidean":
            rows = np.ascontiguousarray(given)
        else:
            rows = self._converted(given.reshape(-1, self.dimension)).reshape(given.shape)
        position = first_beyond(rows, LARGEST)
        if position >= 0:
            row = position // self.dimension
            raise InputError(f"row {row} {_fault(given.reshape(-1, self.dimension)[row])}")
        return rows

    def _converted(self, given: NDArray[Any]) -> Floats:
        if self.metric == "cosine":
            return unit_rows(given)
        rows = np.empty(given.shape, np.float32)
        step = _BLOCK // self.dimension
        with np.errstate(all="ignore"):  # what goes wrong here is reported by row afterwards
            for start in range(0, len(given), step):
                block = given[start : start + step]
                rows[start : start + step] = block if self.origin is None else block - self.origin
        return rows

    def distances(self, squared: Floats) -> Floats:
        return squared / np.float32(2) if self.metric == "cosine" else np.sqrt(squared)

    def squared(self, distance: float) -> float:
        return 2 * distance if self.metric == "cosine" else distance * distance


def _fault(row: NDArray[Any]) -> str:
    if not np.isfinite(row).all():
        return "holds NaN or an infinite value"
    if not row.any():
        return "is all zeros, which has no direction under the cosine metric"
    return f"holds a value beyond ±{LARGEST:g}: scale the vectors down"
