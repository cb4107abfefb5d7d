"""From a column that holds a vector in each row to a 2-D array. A missing one is a row of NaN."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.columns import Column, arrow_column, is_missing


def as_array(vectors: Any) -> NDArray[Any]:
    """What is no such column is left to NumPy."""
    if (column := arrow_column(vectors)) is not None:
        from fuzzyhash.sources.records.arrow import is_list

        if is_list(getattr(column.array.type, "storage_type", column.array.type)):
            return _from_arrow(column)
    try:
        array = np.asarray(vectors)
    except ValueError:
        return _from_rows(list(vectors))
    return _from_rows(list(array)) if array.dtype == object and array.ndim == 1 else array


def _from_arrow(column: Column) -> NDArray[Any]:
    """A lone chunk without nulls is not copied."""
    import pyarrow.compute

    array = column.array.cast(getattr(column.array.type, "storage_type", column.array.type))
    lengths = pyarrow.compute.list_value_length(array).fill_null(0).to_numpy()
    numbers = pyarrow.compute.list_flatten(array).to_numpy()
    if isinstance(column.rows, slice) or not len(numbers):
        return _spread(numbers, lengths)[column.rows]
    # Rows that were filtered out may have any length.
    starts, lengths = (np.cumsum(lengths) - lengths)[column.rows], lengths[column.rows]
    windows = np.lib.stride_tricks.sliding_window_view(numbers, _width(lengths))
    return _spread(windows[starts[lengths > 0]], lengths)


def _from_rows(rows: list[Any]) -> NDArray[Any]:
    if not all(hasattr(row, "__len__") or is_missing(row) for row in rows):
        raise InputError("vectors must be rows of plain numbers")
    lengths = np.array([0 if is_missing(row) else len(row) for row in rows], np.int64)
    _width(lengths)
    try:
        numbers = np.array([row for row, length in zip(rows, lengths, strict=True) if length])
    except ValueError:
        raise InputError("vectors must be rows of plain numbers") from None
    return _spread(numbers, lengths) if numbers.ndim < 3 else numbers


def _spread(numbers: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """Deal the numbers to the rows that have a length."""
    if numbers.dtype.kind not in "fiub":
        return numbers  # for the caller to refuse
    present = numbers.reshape(np.count_nonzero(lengths), _width(lengths))
    if lengths.all():
        return present
    rows = np.full((len(lengths), present.shape[1]), np.nan, np.result_type(numbers, np.float32))
    rows[lengths > 0] = present
    return rows


def _width(lengths: NDArray[Any]) -> int:
    present = np.flatnonzero(lengths)
    if not len(present):
        return 1
    first = present[0]
    for row in present[lengths[present] != lengths[first]]:
        raise InputError(
            f"row {row} has {lengths[row]} numbers, but row {first} has {lengths[first]}"
        )
    return int(lengths[first])
