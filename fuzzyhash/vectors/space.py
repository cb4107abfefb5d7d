"""From the user's vectors to the float32 rows among which every search is Euclidean.

Doubles that lie far from the origin are first moved to it, or rounding would merge neighbours.

    cosine          unit vectors, since 1 − cos(a, b) = |a − b|² / 2 for those
    inner_product   one more coordinate makes all rows equally long, and is 0 in a query;
                    the nearest row then has the greatest product (Bachrach et al., 2014)
    hamming         a coordinate for each bit, so that the squared distance counts those that differ
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, InputTypeError, OptionError
from fuzzyhash.vectors.columns import Names, in_order_of, names_of
from fuzzyhash.vectors.embeddings import as_array
from fuzzyhash.vectors.scan import first_beyond, scale_to_unit

Floats = NDArray[np.float32]

METRICS = ("euclidean", "cosine", "inner_product", "hamming")
MAX_DIMENSION = 1 << 15  # squared differences of bytes add up within 31 bits
LARGEST, SMALLEST = 1e15, 1e-15  # so that squared distances fit a float32
# What turns a squared distance into the metric's own. 0 stands for taking the root.
SCALES = dict(zip(METRICS, (0, 0.5, 1, 1), strict=True))
_HEADROOM = 1.1  # under inner_product, for longer rows that may be added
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
    length: float = 0  # under inner_product, that of every stored row

    def __post_init__(self) -> None:
        if self.metric not in METRICS:
            raise OptionError(f"metric must be one of {', '.join(METRICS)}, not {self.metric!r}")
        if not 1 <= self.dimension <= MAX_DIMENSION:
            raise InputError(f"a vector has 1 to {MAX_DIMENSION:,} numbers, not {self.dimension:,}")
        if len(self.columns) not in (0, self.dimension // (8 if self.metric == "hamming" else 1)):
            raise OptionError(f"there are {len(self.columns)} names for {self.dimension} columns")

    @classmethod
    def around(cls, vectors: NDArray[Any], metric: str) -> "Space":
        if vectors.ndim != 2 or not len(vectors):
            raise InputError(
                f"an index needs a 2-D array with at least one row, not the shape {vectors.shape}"
            )
        space = cls(metric, vectors.shape[1] * (8 if metric == "hamming" else 1))
        sample = vectors[:: len(vectors) // 256 + 1].astype(np.float64)
        if metric != "euclidean" or not (np.abs(sample) < 1e300).all():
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
        if self.metric == "hamming":
            return self._unpacked(given)
        if given.shape[-1] != self.dimension:
            raise InputError(
                f"row 0 has {given.shape[-1]} numbers, but indexed vectors have {self.dimension}"
            )
        if given.dtype is _FLOAT32 and self.origin is None and self.metric != "cosine":
            rows = np.ascontiguousarray(given)
        else:
            rows = self._converted(given.reshape(-1, self.dimension)).reshape(given.shape)
        position = first_beyond(rows, LARGEST)
        if position >= 0:
            row = position // self.dimension
            raise InputError(f"row {row} {_fault(given.reshape(-1, self.dimension)[row])}")
        return rows

    def _unpacked(self, given: NDArray[Any]) -> Floats:
        if given.dtype not in (np.uint8, np.int8):
            raise InputTypeError(
                f"hamming takes packed bits as uint8, not {given.dtype}: see numpy.packbits"
            )
        if 8 * given.shape[-1] != self.dimension:
            raise InputError(
                f"row 0 has {given.shape[-1]} bytes, but indexed vectors have {self.dimension // 8}"
            )
        return np.unpackbits(given.view(np.uint8), -1, self.width).astype(np.float32, order="C")

    @property
    def width(self) -> int:
        """Of a stored row. Bits are filled up to whole words."""
        if self.metric == "hamming":
            return self.dimension + -self.dimension % 64
        return self.dimension + (self.metric == "inner_product")

    def holding(self, rows: Floats) -> "Space":
        """This space or, if some of `rows` are too long for it, a wider one."""
        if self.metric != "inner_product":
            return self
        longest = float(_lengths(rows).max(initial=SMALLEST))
        return self if longest <= self.length else replace(self, length=_HEADROOM * longest)

    def stored(self, rows: Floats) -> Floats:
        if not self.length:
            return rows
        rest = np.sqrt(self.length**2 - _lengths(rows) ** 2)
        return np.concatenate([rows, rest], axis=-1, dtype=np.float32)

    def given(self, stored: Floats) -> Floats:
        return stored[:, :-1] if self.length else stored

    def sought(self, rows: Floats) -> Floats:
        """Queries, as they are measured against the stored rows."""
        if not self.length:
            return rows
        lengths = _lengths(rows)
        scaled = rows * (self.length / np.maximum(lengths, 1e-60))
        return np.concatenate([scaled, 0 * lengths], axis=-1, dtype=np.float32)

    def negated_products(self, rows: Floats, squared: Floats) -> Floats:
        """Under inner_product, from the squared distances that `sought(rows)` gave."""
        products = (squared / np.float64(2 * self.length) - self.length) * _lengths(rows)
        return products.astype(np.float32)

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
        scale = SCALES[self.metric]
        return squared * np.float32(scale) if scale else np.sqrt(squared)

    def limit(self, radius: float) -> float:
        """A squared distance that no row within `radius` of a query passes."""
        scale = SCALES[self.metric]
        squared = radius / scale if scale else radius * radius
        return 1e38 if self.length else min(squared * (1 + 1e-5) + 1e-37, 1e38)


def _lengths(rows: Floats) -> NDArray[np.float64]:
    squared: NDArray[np.float64] = np.einsum("...j,...j->...", rows, rows, dtype=np.float64)
    return np.sqrt(squared)[..., None]


def widened(rows: NDArray[Any]) -> Floats:
    """From the form in which an index keeps them."""
    if rows.dtype == np.uint64:
        rows = np.unpackbits(rows.view(np.uint8), axis=1)
    return rows.astype(np.float32, copy=False)


def _fault(row: NDArray[Any]) -> str:
    if not np.isfinite(row).all():
        return "holds NaN or an infinite value"
    if not row.any():
        return "is all zeros, which has no direction under the cosine metric"
    return f"holds a value beyond ±{LARGEST:g}: scale the vectors down"
