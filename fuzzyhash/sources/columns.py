"""Find the Arrow arrays behind a column of Arrow, pandas, Polars or Hugging Face `datasets`."""

import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.features.shingle import is_table


class Column(NamedTuple):
    array: Any  # a ChunkedArray that shares the column's memory
    rows: NDArray[Any] | slice = slice(None)  # of the array, in the column's order


def arrow_column(given: Any) -> Column | None:
    """None for what is better iterated over: its values are not held as Arrow holds them."""
    if isinstance(given, getattr(sys.modules.get("datasets"), "Column", ())):
        return _dataset_column(given)
    is_stream = hasattr(given, "__arrow_c_stream__")
    is_array = hasattr(given, "__arrow_c_array__") or hasattr(given, "__arrow_array__")
    if not (is_stream or is_array) or is_table(given) or _would_be_copied(given):
        return None
    if not find_spec("pyarrow"):
        return None
    import pyarrow

    try:
        return Column(pyarrow.chunked_array(given if is_stream else [pyarrow.array(given)]))
    except (pyarrow.ArrowException, UnicodeError):  # such as categories of mixed types
        return None


def _would_be_copied(column: object) -> bool:
    """pandas offers Arrow's interface for NumPy arrays and Python objects too."""
    dtype = getattr(column, "dtype", None)
    return isinstance(dtype, np.dtype) or getattr(dtype, "storage", None) == "python"


def _dataset_column(column: Any) -> Column | None:
    """`datasets` has no C interface. It filters and shuffles through a table of row numbers."""
    dataset = column.source
    if isinstance(dataset, type(column)) or dataset.format["type"] == "custom":
        return None  # a nested field, or values that a transform makes
    array, order = dataset.data.column(column.column_name), dataset._indices
    return Column(array) if order is None else Column(array, order.column(0).to_numpy())


def is_missing(value: object) -> bool:
    """None, NaN or pandas' NA."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or value is getattr(sys.modules.get("pandas"), "NA", None)
