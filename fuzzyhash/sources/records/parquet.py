"""Parquet, through Arrow. It cannot be read a row at a time, so the chosen columns are spooled."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.parallel import read_ahead
from fuzzyhash.sources.compression import check_unpacked_size
from fuzzyhash.sources.records.arrow import is_list, plain, pyarrow, without_list_view
from fuzzyhash.sources.records.dataset import Dataset, Malformed, Offsets, Spans
from fuzzyhash.sources.records.encoded import Encoded
from fuzzyhash.sources.records.fields import (
    SHORTEST_VECTOR,
    Selection,
    column_labels,
    column_of,
    spellings,
    text_of,
)
from fuzzyhash.sources.records.spans import taken
from fuzzyhash.sources.spool import Region, Spool

_BATCH_BYTES, _MOST_BATCH_ROWS = 4 << 20, 1024
_READ_BUFFER = 1 << 20  # without one, Arrow reads each column of a row group whole
_BEFORE_ID = b"\xff"  # in the spool, an id follows its text. UTF-8 lacks this byte
_BYTES = pyarrow.large_binary()
_NARROW = (pyarrow.string(), pyarrow.binary())  # whose offsets have 32 bits


class Parquet(Dataset):
    format = "Parquet"

    def __init__(self, original: Region, selection: Selection, spool: Spool) -> None:
        self._original = original
        with self.opened() as file:
            self.schema = file.schema_arrow
            groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
            if groups and groups[0].num_columns and groups[0].column(0).file_path:
                raise InputError(f"{original.path} only describes other Parquet files")
            declared = sum(group.total_byte_size for group in groups)
            fitting = _BATCH_BYTES * file.metadata.num_rows // (declared + 1)
            self._batch_rows = min(max(fitting, 1), _MOST_BATCH_ROWS)
        check_unpacked_size(original.path, declared, original.size)
        self.routes = list(map(self._route, selection.names))
        self._has_numbered_ids = False
        lengths = [np.zeros(1, np.int64)]
        records = self._spooled(selection, lengths) if self.routes else []
        region = spool.add(original.path, read_ahead(records, spool.threads))
        bounds = np.concatenate(lengths).cumsum()
        spans = Spans(bounds[:-1], bounds[1:], range(len(bounds) - 1))
        super().__init__(Encoded(region), spans, selection)

    def read_by(self, field: str, spool: Spool) -> Dataset:
        return Parquet(self._original, Selection((field,)), spool)

    def layout(self) -> dict[str, object]:
        return {"format": self.format}

    def field_names(self) -> list[str]:
        return list(self.schema.names)

    def location(self, row: int) -> str:
        return f"{self.path}[{self.indexes[row]}]"

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        # Older writers store strings as plain binary, which may hold anything.
        return [record.decode("utf-8", "backslashreplace") for record in self._without_ids(rows)]

    def vectors(self, rows: Offsets) -> list[NDArray[Any] | Malformed]:
        dtype = np.dtype(f"f{self._numbers}")
        return [np.frombuffer(record, dtype) for record in self._without_ids(rows)]

    def _without_ids(self, rows: Offsets) -> list[bytes]:
        records = self.raw(rows)
        if self.selection.id_field is None:
            return records
        return [record[: record.rindex(_BEFORE_ID)] for record in records]

    def id_values(self, rows: Offsets) -> list[object]:
        ids = (record.rpartition(_BEFORE_ID)[2].decode() for record in self.raw(rows))
        return [int(id) if id and self._has_numbered_ids else id for id in ids]

    def other_fields(self, rows: Offsets) -> Iterator[dict[str, Any]]:
        """One pass over the other columns, in the row groups that hold any of the rows."""
        wanted = taken(self.indexes, rows)
        if not (columns := self.selection.others(dict.fromkeys(self.schema.names))):
            yield from super().other_fields(rows)
            return
        with self.opened() as file:
            end = 0
            for group in range(file.num_row_groups):
                start, end = end, end + file.metadata.row_group(group).num_rows
                if not len(_within(wanted, start, end)):
                    continue
                for batch in file.iter_batches(
                    self._batch_rows, [group], columns, use_threads=False
                ):
                    places = _within(wanted, start, start + len(batch)) - start
                    start += len(batch)
                    labels = column_labels(batch.schema.names)
                    values = [_values_at(column, places) for column in batch.columns]
                    for record in zip(*values, strict=True):
                        yield dict(zip(labels, record, strict=True))

    def _route(self, wanted: str) -> list[str]:
        """The names that lead to a field: a column's, and then those in nested structures."""
        route: list[str] = []
        parent = self.schema
        while True:
            names = parent.names if isinstance(parent, pyarrow.Schema | pyarrow.StructType) else []
            outer, _, inner = wanted.partition(".")
            if spellings(wanted, names) or not spellings(outer, names):
                return [*route, names[column_of(self._original.path, wanted, names)]]
            route.append(names[column_of(self._original.path, outer, names)])
            parent, wanted = parent.field(route[-1]).type, inner

    def _spooled(self, selection: Selection, lengths: list[Offsets]) -> Iterator[Any]:
        """The records of each batch, back to back. Their lengths are added to `lengths`."""
        size = 0
        for batch in self.batches(list(dict.fromkeys(route[0] for route in self.routes))):
            arrays = [field_at(batch, route) for route in self.routes]
            for name, array in zip(selection.fields, arrays, strict=False):
                if not self.dimension and (dimension := _dimension_of(array)):
                    selection.require_vectors(self._original.path, name)
                    self.dimension, self._numbers = dimension, array.type.value_type.byte_width
            try:
                convert = _as_packed if self.dimension else _as_text
                records = _joined(list(map(convert, arrays[: len(selection.fields)])), b"\n")
                if selection.id_field is not None:
                    self._has_numbered_ids = pyarrow.types.is_integer(plain(arrays[-1].type))
                    records = _joined([records, _as_utf8(arrays[-1])], _BEFORE_ID)
            except (pyarrow.ArrowException, ValueError) as error:
                raise self._unreadable(error) from None
            _, offsets, data = records.buffers()
            width = np.int32 if records.type in _NARROW else np.int64
            bounds = np.frombuffer(offsets, width)[records.offset :][: len(records) + 1]
            lengths.append(np.diff(bounds))
            size += int(bounds[-1] - bounds[0])
            check_unpacked_size(self._original.path, size, self._original.size)
            yield memoryview(data or b"")[bounds[0] : bounds[-1]]

    def batches(self, columns: list[str] | None = None, int96_unit: str = "us") -> Iterator[Any]:
        with self.opened(int96_unit) as file:
            for group in range(file.num_row_groups):
                yield from file.iter_batches(self._batch_rows, [group], columns, use_threads=False)

    @contextmanager
    def opened(self, int96_unit: str = "us") -> Iterator[Any]:
        try:
            yield pyarrow.parquet.ParquetFile(
                self._original.open(),
                buffer_size=_READ_BUFFER,
                pre_buffer=False,
                coerce_int96_timestamp_unit=int96_unit,
                page_checksum_verification=True,
            )
        except (pyarrow.ArrowException, OSError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        cause = " ".join(str(error).split())
        return InputError(f"{self._original.path} cannot be read as Parquet: {cause}")


def _within(ascending: Any, start: int, end: int) -> Any:
    return ascending[slice(*np.searchsorted(ascending, [start, end]))]


def _values_at(array: Any, places: Offsets) -> list[Any]:
    if not len(places):
        return []
    # Slices work on every type, and `take` does not.
    values = pyarrow.concat_arrays([array.slice(place, 1) for place in places.tolist()])
    try:
        return _as_python(values)
    except ValueError as error:  # such as a string that is not UTF-8
        return [f"(cannot be shown: {error})"] * len(places)


def _as_python(array: Any) -> list[Any]:
    """Arrow spells dates and times, which Python may be unable to hold."""
    data_type = plain(array.type)
    spelled = plain(data_type, _string_if_temporal)
    return list((array if spelled == data_type else array.cast(spelled)).to_pylist())


def field_at(batch: Any, route: list[str]) -> Any:
    array = batch.column(route[0])
    for name in route[1:]:
        array = array.flatten()[array.type.get_field_index(name)]
    return array


def _dimension_of(array: Any) -> int:
    """The length of the first list of floats that is not empty, or 0 if that is no vector."""
    if not (is_list(array.type) and pyarrow.types.is_floating(array.type.value_type)):
        return 0
    length = int(next(filter(None, _lengths(array)), 0))
    return length if length >= SHORTEST_VECTOR else 0


def _lengths(lists: Any) -> Offsets:
    lengths: Offsets = np.nan_to_num(lists.value_lengths().to_numpy(False)).astype(np.int64)
    return lengths


def _as_packed(array: Any) -> Any:
    """The bytes of each list of floats. A null list has none, and a null number is NaN."""
    numbers = array.flatten()
    if numbers.null_count:
        numbers = pyarrow.array(numbers.to_numpy(zero_copy_only=False))
    size = numbers.type.byte_width
    offsets = (np.append(0, _lengths(array).cumsum()) + numbers.offset) * size
    buffers = [None, pyarrow.py_buffer(offsets), numbers.buffers()[1] or pyarrow.py_buffer(b"")]
    return pyarrow.Array.from_buffers(_BYTES, len(array), buffers)


def _joined(arrays: list[Any], separator: bytes) -> Any:
    if len(arrays) == 1:
        return arrays[0]
    from pyarrow.compute import binary_join_element_wise

    # Not `pyarrow.scalar`, which imports pandas if that is installed.
    buffers = [None, *map(pyarrow.py_buffer, (np.array([0, len(separator)], np.int64), separator))]
    between = pyarrow.Array.from_buffers(_BYTES, 1, buffers)[0]
    return binary_join_element_wise(*(array.cast(_BYTES) for array in arrays), between)


def _as_text(array: Any) -> Any:
    """Strings or bytes, with no nulls. Most need no cast, and so spare us a slow import."""
    if array.type in (*_NARROW, _BYTES, pyarrow.large_string()) and not array.null_count:
        return array
    return _filled(array.cast(_BYTES)) if plain(array.type) == _BYTES else _as_utf8(array)


def _filled(array: Any) -> Any:
    return array.fill_null(b"") if array.null_count else array


def _as_utf8(array: Any) -> Any:
    """The text of each value."""
    array = without_list_view(array)
    data_type = plain(array.type)
    if data_type == pyarrow.large_string() or pyarrow.types.is_integer(data_type):
        texts = array.cast(data_type).cast(pyarrow.large_string())
        texts.validate(full=True)
    else:
        texts = pyarrow.array(map(text_of, _as_python(array)), pyarrow.large_string())
    return _filled(texts.cast(_BYTES))


def _string_if_temporal(data_type: Any) -> Any:
    return pyarrow.large_string() if pyarrow.types.is_temporal(data_type) else data_type
