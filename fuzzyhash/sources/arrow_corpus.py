"""An Arrow column of text or bytes as a corpus, read where it lies.

Whatever the layout and the chunks, a row comes down to an address and a size. The layouts are those
of "Arrow Columnar Format": variable-size binary, its view, and dictionaries of either.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.features.shingle import Content
from fuzzyhash.notes import Note
from fuzzyhash.sources.arrow_values import fingerprints_at, values_at
from fuzzyhash.sources.columns import Column
from fuzzyhash.sources.corpus import Batch, Corpus, MemoryCorpus
from fuzzyhash.sources.records.arrow import plain

Spans = NDArray[np.int64]  # two rows: the addresses, and the sizes in bytes

_WIDE = (pyarrow.large_string(), pyarrow.large_binary())
_VIEWS = (pyarrow.string_view(), pyarrow.binary_view())
_VIEW = np.dtype([("size", "i4"), ("prefix", "i4"), ("buffer", "i4"), ("offset", "i4")])
_INLINE = 12  # a value of up to so many bytes stands in its view, from the prefix on


def holds_documents(column: Column) -> bool:
    return plain(column.array.type) in (*_WIDE, pyarrow.null())


class ArrowCorpus:
    """A null is an empty text."""

    def __init__(self, column: Column) -> None:
        self._array = column.array  # which owns what the addresses lead to
        self._is_text = plain(column.array.type) != pyarrow.large_binary()
        self._addresses, self.sizes = _spans_of_column(column.array)[:, column.rows]
        self.ids = range(len(self.sizes))

    def read(self, positions: Sequence[int]) -> Batch:
        return Batch(self.contents(positions), fingerprints_at(*self._at(positions)), {})

    def contents(self, positions: Sequence[int]) -> list[Content]:
        try:
            return values_at(*self._at(positions))
        except UnicodeDecodeError as error:
            raise InputError(
                f"the column holds text that is not UTF-8, {error.object[:40]!r}: cast it to binary"
            ) from None

    def changed(self) -> list[Note]:
        return []

    def portable(self, positions: Sequence[int]) -> Corpus:
        contents: list[Any] = self.contents(positions)
        return MemoryCorpus(range(len(positions)), contents)

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process."""
        return MemoryCorpus, (self.ids, self.contents(self.ids))

    def _at(self, positions: Sequence[int]) -> tuple[NDArray[np.int64], NDArray[np.int64], bool]:
        if isinstance(positions, range):
            rows = np.arange(positions.start, positions.stop, positions.step)
        else:
            rows = np.asarray(positions, np.int64)
        return self._addresses[rows], self.sizes[rows], self._is_text


def _spans_of_column(array: Any) -> Spans:
    spans, start = np.zeros((2, len(array)), np.int64), 0
    for chunk in array.iterchunks():
        spans[:, start : start + len(chunk)] = _spans(chunk)
        start += len(chunk)
    return spans


def _spans(array: Any) -> Spans:
    spans = np.zeros((2, len(array)), np.int64)
    if array.null_count == len(array):
        return spans
    # What stands in the place of a null is undefined.
    valid = array.is_valid().to_numpy(zero_copy_only=False) if array.null_count else slice(None)
    if isinstance(array, pyarrow.DictionaryArray):
        spans[:, valid] = _spans(array.dictionary)[:, array.indices.fill_null(0).to_numpy()[valid]]
    else:
        spans[:, valid] = (_by_views if array.type in _VIEWS else _by_offsets)(array, valid)
    return spans


def _by_offsets(array: Any, valid: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    _, offsets, data = array.buffers()
    width = np.dtype(np.int64 if array.type in _WIDE else np.int32)
    bounds = np.frombuffer(offsets, width, len(array) + 1, array.offset * width.itemsize)
    starts, sizes = bounds[:-1][valid].astype(np.int64), np.diff(bounds)[valid]
    address, room = _extent(data)
    _require_inside(starts, sizes, room)
    return address + starts, sizes


def _by_views(array: Any, valid: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    _, own, *others = array.buffers()
    views = np.frombuffer(own, _VIEW, len(array), array.offset * _VIEW.itemsize)[valid]
    places = (array.offset + np.arange(len(array))[valid]) * _VIEW.itemsize
    is_inline = views["size"] <= _INLINE
    starts = np.where(is_inline, places + _VIEW["size"].itemsize, views["offset"])
    extents = np.array([*map(_extent, others), _extent(own)], np.int64)
    addresses, rooms = extents[np.where(is_inline, -1, views["buffer"])].T
    _require_inside(starts, views["size"], rooms)
    return addresses + starts, views["size"]


def _extent(buffer: Any) -> tuple[int, int]:
    return (0, 0) if buffer is None else (buffer.address, buffer.size)


def _require_inside(starts: NDArray[Any], sizes: NDArray[Any], rooms: Any) -> None:
    if ((starts < 0) | (sizes < 0) | (sizes > rooms - starts)).any():
        raise InputError("the Arrow column is damaged: a value lies outside its buffer")
