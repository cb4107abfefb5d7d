"""Arrow's types and arrays, however deeply they nest."""

from collections.abc import Callable, Iterator
from typing import Any

from fuzzyhash.errors import MissingExtraError

try:
    import pyarrow as pyarrow
    import pyarrow.compute
    import pyarrow.parquet
except ImportError:
    raise MissingExtraError("reading Parquet", "parquet") from None

_TEXT = (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())
_BINARY = (pyarrow.binary(), pyarrow.large_binary(), pyarrow.binary_view())
_LISTS = (pyarrow.ListType, pyarrow.LargeListType, pyarrow.FixedSizeListType)
_LIST_VIEWS = (pyarrow.ListViewType, pyarrow.LargeListViewType)


def is_list(kind: Any) -> bool:
    return isinstance(kind, _LISTS + _LIST_VIEWS)


def plain(kind: Any, leaf: Callable[[Any], Any] = lambda kind: kind) -> Any:
    """One type for all that Parquet stores alike, such as `string`, `large_string` and their
    dictionaries. `leaf` may then replace each type that has no children."""

    def child(field: Any) -> Any:
        return field.with_type(plain(field.type, leaf))

    if isinstance(kind, pyarrow.DictionaryType):
        return plain(kind.value_type, leaf)
    if isinstance(kind, pyarrow.StructType):
        return pyarrow.struct(map(child, kind))
    if isinstance(kind, pyarrow.MapType):
        return pyarrow.map_(plain(kind.key_type, leaf), plain(kind.item_type, leaf))
    if isinstance(kind, _LISTS):
        return pyarrow.large_list(plain(kind.value_type, leaf))
    return leaf(_TEXT[1] if kind in _TEXT else _BINARY[1] if kind in _BINARY else kind)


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
