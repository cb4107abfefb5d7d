"""Arrow's types and arrays, however deeply they nest."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

from fuzzyhash.errors import MissingExtraError

try:
    import pyarrow as pyarrow
    import pyarrow.parquet
except ImportError:
    raise MissingExtraError("reading Parquet", "parquet") from None

_TEXT = (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())
_BINARY = (pyarrow.binary(), pyarrow.large_binary(), pyarrow.binary_view())
_LISTS = (pyarrow.ListType, pyarrow.LargeListType, pyarrow.FixedSizeListType)
_LIST_VIEWS = (pyarrow.ListViewType, pyarrow.LargeListViewType)


def is_list(data_type: Any) -> bool:
    return isinstance(data_type, _LISTS + _LIST_VIEWS)


def plain(data_type: Any, leaf: Callable[[Any], Any] = lambda data_type: data_type) -> Any:
    """One type for all that Parquet stores alike, such as `string`, `large_string` and their
    dictionaries. `leaf` may then replace each type that has no children."""

    def child(field: Any) -> Any:
        return field.with_type(plain(field.type, leaf))

    if isinstance(data_type, pyarrow.DictionaryType):
        return plain(data_type.value_type, leaf)
    if isinstance(data_type, pyarrow.StructType):
        return pyarrow.struct(map(child, data_type))
    if isinstance(data_type, pyarrow.MapType):
        return pyarrow.map_(plain(data_type.key_type, leaf), plain(data_type.item_type, leaf))
    if isinstance(data_type, _LISTS):
        return pyarrow.large_list(plain(data_type.value_type, leaf))
    return leaf(
        _TEXT[1] if data_type in _TEXT else _BINARY[1] if data_type in _BINARY else data_type
    )


def without_list_view(array: Any) -> Any:
    """A list view as an ordinary list, whose values Arrow can cast. A null list becomes empty."""
    if not isinstance(array.type, _LIST_VIEWS):
        return array
    offsets = [0, *accumulate(array.value_lengths().fill_null(0).to_pylist())]
    return pyarrow.LargeListArray.from_arrays(offsets, array.flatten())


def leaves(array: Any) -> Iterator[Any]:
    """The arrays of values inside `array`, in the order of Parquet's columns."""
    if isinstance(array, pyarrow.ExtensionArray):
        yield from leaves(array.storage)
    elif isinstance(array, pyarrow.StructArray):
        for field in array.flatten():
            yield from leaves(field)
    elif is_list(array.type) or isinstance(array, pyarrow.MapArray):
        yield from leaves(array.values)
    else:
        yield array
