"""Write the kept rows of Parquet files, with the values and the types that they had.

Rows cannot be copied out of Parquet's pages, so they pass through Arrow. Where that would change
what a column holds or means, the output is refused.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np

from fuzzyhash.errors import OptionError
from fuzzyhash.parallel import read_ahead
from fuzzyhash.sources.failures import UnjoinableError
from fuzzyhash.sources.records.arrow import leaves, plain, pyarrow
from fuzzyhash.sources.records.cuts import Cuts
from fuzzyhash.sources.records.dataset import Offsets
from fuzzyhash.sources.records.parquet import Parquet
from fuzzyhash.sources.writers.annotations import NAMES, Annotations
from fuzzyhash.sources.writers.parquet_cuts import with_cuts
from fuzzyhash.sources.writers.partitions import Partition

Runs = tuple[Offsets, Offsets]  # where each run of kept rows starts, and where it stops

_ROW_GROUP_BYTES = 64 << 20
_CODECS = ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4")
_SMALL_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,8}").fullmatch


class ParquetOutput:
    """Raises OptionError, before anything is written, if `datasets` do not fit one file."""

    def __init__(self, datasets: Sequence[Parquet], partitions: Sequence[Partition]) -> None:
        self._datasets, self._partitions = datasets, partitions
        self._int96_unit = _int96_unit(datasets)
        schemas, columns = [], []
        for dataset in datasets:
            with dataset.opened(self._int96_unit) as file:
                schemas.append(file.schema_arrow)
                columns.append(file.schema)
                if len(schemas) == 1:
                    self._options = _options_like(file.metadata)
        self._stored = _common_schema(datasets, schemas)
        for dataset, schema, stored in zip(datasets, schemas, columns, strict=True):
            self._check_meanings(dataset, schema, stored)
        self._partition_fields = _partition_fields(partitions, self._stored.names)

    def _check_meanings(self, dataset: Parquet, schema: Any, stored: Any) -> None:
        """Write an empty file, and see that it describes each column as `stored` does."""
        sink = pyarrow.BufferOutputStream()
        pyarrow.parquet.ParquetWriter(sink, schema, **self._options).close()
        written = pyarrow.parquet.read_metadata(pyarrow.BufferReader(sink.getvalue())).schema
        lost = [
            f"{old.path!r} ({'INT96' if old.physical_type == 'INT96' else old.logical_type})"
            for old, new in zip(stored, written, strict=True)
            if _meaning(old) != _meaning(new)
        ]
        if " (Variant(" not in str(written):  # only the printed schema tells the type of a group
            lost += re.findall(r"\S+ \(Variant\(\d+\)\)", str(stored))
        if lost:
            raise OptionError(
                f"--output would change the type of the column {lost[0]} of {dataset.path}, which "
                "Arrow cannot write: list the duplicates with --format csv, and drop them with "
                "the program that wrote the file"
            )

    def write(
        self,
        file: BinaryIO,
        kept: Sequence[Runs],
        annotations: Sequence[Annotations | None],
        cuts: Sequence[Cuts | None],
        threads: int,
    ) -> None:
        fields = [*self._stored, *self._partition_fields, *_annotation_fields(annotations[0])]
        schema = pyarrow.schema(fields, self._stored.metadata)
        with pyarrow.parquet.ParquetWriter(file, schema, **self._options) as writer:
            group, size = [], 0
            for batch in read_ahead(self._kept_batches(kept, annotations, cuts), threads):
                group.append(batch)
                size += batch.get_total_buffer_size()
                if size >= _ROW_GROUP_BYTES:
                    writer.write_table(pyarrow.Table.from_batches(group, schema))
                    group, size = [], 0
            if group:
                writer.write_table(pyarrow.Table.from_batches(group, schema))

    def _kept_batches(
        self,
        kept: Sequence[Runs],
        annotations: Sequence[Annotations | None],
        cuts: Sequence[Cuts | None],
    ) -> Iterator[Any]:
        shards = zip(self._datasets, self._partitions, kept, annotations, cuts, strict=True)
        for dataset, partition, runs, added, cut in shards:
            row = 0
            for batch in _within(dataset.batches(int96_unit=self._int96_unit), *runs):
                rows = row, (row := row + len(batch))
                if cut:
                    batch = with_cuts(batch, cut.between(*rows), dataset, rows[0])
                if batch.schema != self._stored:
                    batch = batch.select(self._stored.names).cast(self._stored)
                for field in self._partition_fields:
                    value = pyarrow.scalar(partition.get(field.name), pyarrow.string())
                    column = pyarrow.repeat(value.cast(field.type), len(batch))
                    batch = batch.append_column(field, column)
                if added:
                    columns = added.between(*rows).columns()
                    for field, values in zip(_annotation_fields(added), columns, strict=True):
                        batch = batch.append_column(field, _column(values, field.type))
                yield batch


def _annotation_fields(annotations: Annotations | None) -> list[Any]:
    if annotations is None:
        return []
    id_type = pyarrow.int64() if annotations.numbered else pyarrow.string()
    return list(map(pyarrow.field, NAMES, [id_type, pyarrow.float64(), pyarrow.int64()]))


def _column(values: list[Any], data_type: Any) -> Any:
    if data_type == pyarrow.string():  # a file's name need not be UTF-8
        values = [None if each is None else str(each).encode(errors="replace") for each in values]
    return pyarrow.array(values, data_type)


def _within(batches: Iterator[Any], starts: Offsets, stops: Offsets) -> Iterator[Any]:
    """By slices, since Arrow cannot filter every type."""
    row = 0
    for batch in batches:
        runs = slice(
            np.searchsorted(stops, row, "right"), np.searchsorted(starts, row + len(batch))
        )
        begins = np.maximum(starts[runs] - row, 0)
        lengths = stops[runs] - row - begins
        if pieces := list(map(batch.slice, begins.tolist(), lengths.tolist())):
            yield pyarrow.concat_batches(pieces)
        row += len(batch)


def _meaning(column: Any) -> object:
    logical = json.loads(column.logical_type.to_json())
    if logical["Type"] == "Int" and logical["isSigned"] and logical["bitWidth"] >= 32:
        logical = {"Type": "None"}  # the physical type says as much
    aspects = ("Type", "isAdjustedToUTC", "timeUnit", "isSigned", "precision", "scale")
    return column.physical_type == "INT96", *map(logical.get, aspects)


def _options_like(metadata: Any) -> dict[str, Any]:
    codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
    logical = [json.loads(column.logical_type.to_json()) for column in metadata.schema]
    return {
        "compression": codec if codec in _CODECS else "NONE",
        "use_deprecated_int96_timestamps": any(map(_is_int96, metadata.schema)),
        "write_time_adjusted_to_utc": any(
            each["Type"] == "Time" and each["isAdjustedToUTC"] for each in logical
        ),
    }


def _is_int96(column: Any) -> bool:
    return bool(column.physical_type == "INT96")


def _int96_unit(datasets: Sequence[Parquet]) -> str:
    """The unit in which Arrow holds these timestamps whole. In nanoseconds it wraps round
    silently outside the years 1677 to 2262, and in microseconds it drops digits."""
    fine = far = None
    for dataset in datasets:
        with dataset.opened() as file:
            paths = [column.path for column in file.schema if _is_int96(column)]
        for path in paths:
            readings = (_ticks(dataset, path, unit) for unit in ("us", "ns"))
            for micro, nano in zip(*readings, strict=True):
                fine = fine or ((micro * 1000 != nano).any() and dataset.path)
                far = far or ((micro != nano // 1000).any() and dataset.path)
    if fine and far:
        raise OptionError(
            f"--output cannot keep both the nanoseconds of {fine} and the dates outside the years "
            f"1677 to 2262 of {far}: Arrow reads INT96 timestamps as one or the other"
        )
    return "us" if far else "ns"


def _ticks(dataset: Parquet, path: str, unit: str) -> Iterator[Offsets]:
    for batch in dataset.batches([path], unit):
        for leaf in leaves(batch.column(0)):
            if pyarrow.types.is_timestamp(leaf.type):
                yield leaf.drop_null().cast(pyarrow.int64()).to_numpy()


def _common_schema(datasets: Sequence[Parquet], schemas: list[Any]) -> Any:
    """Columns may differ in order, in how Arrow holds them, and in having only nulls."""
    common = schemas[0]
    for dataset, schema in zip(datasets, schemas, strict=True):
        if schema == common:
            continue
        if odd := set(schema.names) ^ set(common.names):
            raise UnjoinableError(datasets[0].path, dataset.path, f"the column {min(odd)!r}")
        try:
            common = pyarrow.unify_schemas([_plain_schema(common), _plain_schema(schema)])
        except pyarrow.ArrowException as error:
            raise UnjoinableError(datasets[0].path, dataset.path, f"a column ({error})") from None
    return pyarrow.schema(map(_writable, common), common.metadata)


def _writable(field: Any) -> Any:
    """Arrow's writer fails on views inside a struct, once they take more than one page."""
    has_view = re.search("struct<.*(string|binary)_view", str(field.type))
    return field.with_type(plain(field.type)) if has_view else field


def _plain_schema(schema: Any) -> Any:
    return pyarrow.schema([each.with_type(plain(each.type)) for each in schema], schema.metadata)


def _partition_fields(partitions: Sequence[Partition], taken: list[str]) -> list[Any]:
    """Numbers where every value is one, as readers of the folders would have them."""
    fields = []
    for key in dict.fromkeys(key for each in partitions for key in each if key not in taken):
        values = [value for each in partitions if (value := each.get(key)) is not None]
        is_number = values and all(map(_SMALL_NUMBER, values))
        fields.append(pyarrow.field(key, pyarrow.int32() if is_number else pyarrow.string()))
    return fields
