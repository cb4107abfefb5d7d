"""Records that are JSON objects: one on each line, or listed in one JSON document."""

import json
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.sources.records.cuts import Span
from fuzzyhash.sources.records.dataset import Dataset, Malformed, Offsets, Spans, line_spans
from fuzzyhash.sources.records.encoded import Encoded
from fuzzyhash.sources.records.fields import (
    MISSING,
    SHORTEST_VECTOR,
    NoFieldError,
    Selection,
    joined,
    look_up,
    text_of,
)
from fuzzyhash.sources.records.json_cuts import cut_fields
from fuzzyhash.sources.records.json_field import field_values
from fuzzyhash.sources.records.json_spans import json_spans


class JsonLines(Dataset):
    """Two decoders read a record.

    The kernel takes a string or a whole number under the field's exact name. The standard decoder
    gets the rest: other types and spellings, nested fields, UTF-16, and the NaN and lone surrogates
    that Python itself writes.
    """

    format = "JSONL"

    def __init__(self, text: Encoded, spans: Spans, selection: Selection) -> None:
        super().__init__(text, spans, selection)
        for name in selection.names if len(self) else ():
            if all(look_up(record, name) is MISSING for record in self._sampled()):
                raise NoFieldError(self.path, name, self.field_names())
            values = (look_up(record, name) for record in self._sampled())
            self._take_note_of(
                name, next(filter(lambda each: each and each is not MISSING, values), None)
            )

    def _take_note_of(self, name: str, first: object) -> None:
        is_numbered = isinstance(first, dict) and len(first) > 1 and all(map(str.isdigit, first))
        if is_numbered and len(self) == 1:
            raise InputError(
                f"{self.path} is laid out by column: save it as records, in pandas with "
                "to_json(orient='records')"
            )
        if (
            isinstance(first, list)
            and len(first) >= SHORTEST_VECTOR
            and {float} <= set(map(type, first)) <= {float, int}
        ):
            self.selection.require_vectors(self.path, name)
            self.dimension = len(first)

    def field_names(self) -> list[str]:
        return list({name: None for record in self._sampled() for name in record})

    def _sampled(self) -> Iterator[dict[str, Any]]:
        # Names can be read even if every record is malformed by a legacy encoding.
        encoding = self.text.encoding
        sample = (data.decode(encoding, "replace").encode(encoding) for data in self.sample())
        return (record for record in map(self._parse, sample) if isinstance(record, dict))

    def texts(self, rows: Offsets) -> list[str | Malformed]:
        records = self.raw(rows)
        columns: list[Any] = [field_values(records, _utf8(name)) for name in self.selection.fields]
        if len(columns) == 1 and set(map(type, columns[0])) == {str}:
            return list(columns[0])
        return [
            self._text(data) if None in values else joined(map(str, values))
            for data, *values in zip(records, *columns, strict=True)
        ]

    def _text(self, data: bytes) -> str | Malformed:
        record = self._parse(data)
        if isinstance(record, Malformed):
            return record
        values = [look_up(record, name) for name in self.selection.fields]
        if all(value is MISSING for value in values):
            return Malformed(f"has no field {' or '.join(map(repr, self.selection.fields))}")
        try:
            return text_of(values)
        except RecursionError:
            return Malformed("is nested too deeply")

    def vectors(self, rows: Offsets) -> list[NDArray[Any] | Malformed]:
        return list(map(self._vector, self.raw(rows)))

    def _vector(self, data: bytes) -> NDArray[Any] | Malformed:
        if isinstance(record := self._parse(data), Malformed):
            return record
        value = look_up(record, name := self.selection.fields[0])
        if value is MISSING:
            return Malformed(f"has no field {name!r}")
        with suppress(TypeError, OverflowError):
            return np.asarray(array("d", [] if value is None else value))
        return Malformed(f"has no list of numbers in {name!r}")

    def id_values(self, rows: Offsets) -> list[object]:
        records = self.raw(rows)
        ids: list[object] = list(field_values(records, _utf8(self.selection.names[-1])))
        for place in [place for place, id in enumerate(ids) if id is None]:
            value = look_up(self._parse(records[place]), self.selection.names[-1])
            try:
                ids[place] = value if type(value) is int else text_of(value)
            except RecursionError:
                raise InputError(
                    f"{self.location(rows[place])}: its id is nested too deeply"
                ) from None
        return ids

    def other_fields(self, rows: Offsets) -> Iterator[dict[str, Any]]:
        for parsed in map(self._parse, self.raw_in_turn(rows)):
            record = {} if isinstance(parsed, Malformed) else parsed
            yield {name: record[name] for name in self.selection.others(record)}

    def with_values(
        self, row: int, record: bytes, names: Sequence[str], values: Sequence[object]
    ) -> bytes:
        outline = self.text.narrowed(record).rstrip(b" \t\r\n\x1a")
        if not outline.endswith(b"}"):
            return record
        if _mention_of(tuple(names))(outline) and isinstance(parsed := self._parse(record), dict):
            for name in parsed.keys() & names:
                raise InputError(f"{self.location(row)} has a field {name!r} already")
        comma = "" if outline[:-1].rstrip().endswith(b"{") else ", "
        added = comma + json.dumps(dict(zip(names, values, strict=True)))[1:-1]
        brace = (len(outline) - 1) * self.text.width
        return record[:brace] + added.encode(self.text.encoding) + record[brace:]

    def _cut(self, row: int, record: str, spans: Sequence[Span]) -> str:
        return cut_fields(record, self.selection.fields, spans, self.location(row))

    def _parse(self, data: bytes) -> dict[str, Any] | Malformed:
        if isinstance(line := self.decoded(data), Malformed):
            return line
        try:
            # Files that were joined with `cat` have byte order marks inside.
            record = json.loads(line.removeprefix("\ufeff"), strict=False)
        except json.JSONDecodeError as error:
            return Malformed(f"is not valid JSON ({error.msg}: character {error.pos + 1})")
        except (ValueError, RecursionError):
            return Malformed("is nested too deeply, or holds a number of thousands of digits")
        return record if isinstance(record, dict) else Malformed("is not a JSON object")


class JsonList(JsonLines):
    """The items of a list. Many may share a line, so they are named by their index."""

    format = "JSON"

    def location(self, row: int) -> str:
        return f"{self.path}[{self.indexes[row]}]"

    def layout(self) -> dict[str, object]:
        region, spans = self.text.region, self.spans
        around = region.read(0, spans.starts[0]) + region.read(spans.ends[-1], region.size)
        values = "".join(around.decode(self.text.encoding, "replace").split())
        return {"format": self.format, "what stands around their lists": values}


def _utf8(name: str) -> bytes:
    return name.encode(errors="replace")


@cache
def _mention_of(names: tuple[str, ...]) -> Callable[[bytes], object]:
    return re.compile('"(?:{})"'.format("|".join(map(re.escape, names))).encode()).search


def open_json(text: Encoded, selection: Selection, *, named_lines: bool) -> JsonLines:
    """The content decides, since many a `.json` file holds lines, and some `.jsonl` a list."""
    lines = [line for line in text.head().splitlines() if line.strip()][:20]
    first = lines[0].strip() if lines else b"{}"
    is_list = first.startswith(b"[") and not (first.endswith(b"]") and len(lines) > 1)
    starts_objects = len(lines) > 1 and lines[0][:1] == lines[1][:1] == b"{" and first[-1:] == b"}"
    if not is_list and first != b"{" and (named_lines or starts_objects):
        return JsonLines(text, line_spans(text), selection)
    spans, listed = json_spans(text, selection)
    return (JsonList if listed else JsonLines)(text, spans, selection)
