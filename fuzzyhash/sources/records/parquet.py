"""Parquet, through Arrow. It cannot be read a row at a time, so the chosen columns are spooled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, BinaryIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError, MissingExtraError
from fuzzyhash.sources.compression import check_unpacked_size
from fuzzyhash.sources.records.dataset import line_spans
from fuzzyhash.sources.records.fields import Selection, column_of, spellings
from fuzzyhash.sources.records.objects import JsonLines
from fuzzyhash.sources.records.store import Spool, Store, StoreFile

try:
    import pyarrow
    import pyarrow.parquet
except ImportError:
    raise MissingExtraError("reading Parquet", "parquet") from None

_BATCH_ROWS = 256
_READ_BUFFER = 1 << 20  # without one, Arrow reads each column of a row group whole
_ROW_GROUP_BYTES = 64 << 20


class Parquet(JsonLines):
    format = "Parquet"

    def __init__(self, original: Store, selection: Selection, spool: Spool) -> None:
        self._original = original
        with self._opened() as file:
            self.schema = self.header = file.schema_arrow
            self.compression = _compression(file.metadata)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            declared = sum(group.total_byte_size for group in groups)
        check_unpacked_size(original.path, declared, original.size)
        columns = list(dict.fromkeys(map(self._column, selection.names)))
        store = spool.add(original.path, self._as_lines(columns) if columns else [])
        super().__init__(store, line_spans(store), selection)

    def field_names(self) -> list[str]:
        return list(self.schema.names)

    def location(self, row: int) -> str:
        return f"{self.path}[{self.indexes[row]}]"

    def _column(self, wanted: str) -> str:
        names = self.field_names()
        outer = wanted.partition(".")[0]
        nested = not spellings(wanted, names) and spellings(outer, names)
        return names[column_of(self._original.path, outer if nested else wanted, names)]

    def _as_lines(self, columns: list[str]) -> Iterator[bytes]:
        encode, size = msgspec.json.Encoder(enc_hook=str).encode_lines, 0
        for batch in self.batches(columns):
            size += batch.nbytes
            check_unpacked_size(self._original.path, size, self._original.size)
            try:
                yield encode(list(map(_with_text, batch.to_pylist())))
            except (ValueError, OverflowError) as error:  # invalid UTF-8, a date past year 9999
                raise self._unreadable(error) from None

    def batches(self, columns: list[str] | None = None) -> Iterator[Any]:
        with self._opened() as file:
            for group in range(file.num_row_groups):
                yield from file.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            yield pyarrow.parquet.ParquetFile(
                StoreFile(self._original), buffer_size=_READ_BUFFER, pre_buffer=False
            )
        except (pyarrow.ArrowException, OSError) as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: Exception) -> InputError:
        cause = " ".join(str(error).split())
        return InputError(f"{self._original.path} cannot be read as Parquet: {cause}")


def _with_text(row: dict[str, Any]) -> dict[str, Any]:
    """Older writers store strings as plain binary."""
    return {
        name: value.decode("utf-8", "backslashreplace") if type(value) is bytes else value
        for name, value in row.items()
    }


def _compression(metadata: Any) -> str:
    name = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
    return name if name in ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4") else "NONE"


def write_parquet(
    file: BinaryIO, datasets: Sequence[Parquet], keeps: Sequence[NDArray[np.bool_]]
) -> None:
    first = datasets[0]
    with pyarrow.parquet.ParquetWriter(file, first.schema, compression=first.compression) as writer:
        group, size = [], 0
        for dataset, keep in zip(datasets, keeps, strict=True):
            row = 0
            for batch in dataset.batches():
                group.append(batch.filter(keep[row : row + len(batch)]))
                row, size = row + len(batch), size + group[-1].nbytes
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group))
                    group, size = [], 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))
