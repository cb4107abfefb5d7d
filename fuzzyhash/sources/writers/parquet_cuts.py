"""Cut stretches from the text in a batch of Parquet rows."""

from collections.abc import Iterator
from typing import Any

from fuzzyhash.sources.records.arrow import is_list, plain, pyarrow
from fuzzyhash.sources.records.cuts import Cuts, Span, UncuttableError, cut, leaves_of, shared_out
from fuzzyhash.sources.records.parquet import Parquet, field_at


def with_cuts(batch: Any, cuts: Cuts, dataset: Parquet, origin: int) -> Any:
    """`origin` is the batch's first row."""
    if not len(cuts.rows):
        return batch
    routes = dataset.routes[: len(dataset.selection.fields)]
    arrays = [field_at(batch, route) for route in routes]
    for route, array in zip(routes, arrays, strict=True):
        if not _holds_text(plain(array.type)):
            cause = f"the column {'.'.join(route)!r} holds {array.type}, not text"
            raise UncuttableError(dataset.location(origin + int(cuts.rows[0])), cause)
    columns = [array.to_pylist() for array in arrays]
    for row, spans in cuts.by_record():
        values = [column[row] for column in columns]
        texts = map(_text, leaves_of(values, dataset.location(origin + row)))
        for column, value in zip(columns, _cut(values, shared_out(texts, spans)), strict=True):
            column[row] = value
    for route, array, column in zip(routes, arrays, columns, strict=True):
        number = batch.schema.get_field_index(route[0])
        field = pyarrow.array(column, plain(array.type)).cast(array.type)
        replaced = _replaced(batch.column(number), route[1:], field)
        batch = batch.set_column(number, batch.field(number), replaced)
    return batch


def _holds_text(data_type: Any) -> bool:
    if is_list(data_type):
        return _holds_text(data_type.value_type)
    return data_type in (pyarrow.large_string(), pyarrow.large_binary(), pyarrow.null())


def _text(value: str | bytes | None) -> str:
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else value or ""


def _cut(value: Any, shares: Iterator[list[Span]]) -> Any:
    if isinstance(value, list) and value:
        return [_cut(each, shares) for each in value]
    if not (spans := next(shares)):
        return value
    if isinstance(value, str):
        return cut(value, spans)
    # A byte that is not UTF-8 was compared as the four characters of its escape.
    sizes = [
        size
        for character in value.decode("utf-8", "surrogateescape")
        for size in (
            (1, 0, 0, 0) if "\udc80" <= character <= "\udcff" else (len(character.encode()),)
        )
    ]
    return cut(value, ((sum(sizes[:start]), sum(sizes[:end])) for start, end in spans))


def _replaced(array: Any, route: list[str], field: Any) -> Any:
    if not route:
        return field
    children = [array.field(number) for number in range(array.type.num_fields)]
    number = array.type.get_field_index(route[0])
    children[number] = _replaced(children[number], route[1:], field)
    return pyarrow.StructArray.from_arrays(children, fields=list(array.type), mask=array.is_null())
