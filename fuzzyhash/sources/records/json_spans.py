"""Find the records of a JSON document without holding it whole.

They are the items of a list, which is the document or stands under one of its keys, as in
{"data": [...]}; or they are objects that follow one another, as jq prints them.
"""

import json
import re
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from fuzzyhash.errors import InputError
from fuzzyhash.sources.compression import CHUNK
from fuzzyhash.sources.records.dataset import MAX_RECORD, Spans, too_long
from fuzzyhash.sources.records.encoded import Encoded
from fuzzyhash.sources.records.fields import MISSING, Selection, listed, look_up, spellings

_SPACE = re.compile(r"[ \t\r\n\x1a]*")
_OPEN_STRING = re.compile(r'"(?:[^"\\]++|\\.?)*+', re.DOTALL)  # its error lies at its start
_LONGEST_TOKEN = 32  # an error this close to the end of the window may be the window's doing
_decode = json.JSONDecoder(strict=False, parse_int=str).raw_decode


class _Cursor:
    """A moving window on a text, with one character for each code unit."""

    def __init__(self, text: Encoded) -> None:
        self.text, self.region, self._width = text, text.region, text.width
        self._window = ""
        self._origin = self._at = self._counted = 0
        self._line = 1

    @property
    def offset(self) -> int:
        return self._origin + self._at * self._width

    @property
    def line(self) -> int:
        self._line += self._window.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _widen(self) -> bool:
        end = self._origin + len(self._window) * self._width
        if end == self.region.size:
            return False
        line, rest = self.line, self._window[self._at :]
        if len(rest) > MAX_RECORD:
            raise too_long(f"{self.region.path}:{line}")
        more = self.region.read(end, end + max(CHUNK, len(rest)) * self._width)
        self._window = rest + self.text.narrowed(more).decode("latin-1")
        self._origin, self._at, self._counted = self.offset, 0, 0
        return True

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._window) or not self._widen():
                return self._window[self._at : self._at + 1]

    def take(self, allowed: str) -> str:
        if not (found := self.peek()) or found not in allowed:
            raise self._invalid(f"Expecting {' or '.join(map(repr, allowed))}")
        self._at += 1
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            near_end = len(self._window) - _LONGEST_TOKEN
            try:
                value, end = _decode(self._window, self._at)
            except json.JSONDecodeError as error:
                cut = error.pos > near_end or _OPEN_STRING.fullmatch(self._window, error.pos)
                if cut and self._widen():
                    continue
                self._at = error.pos
                raise self._invalid(error.msg) from None
            except RecursionError:
                raise self._invalid("nested too deeply") from None
            if end <= near_end or not self._widen():
                self._at = end
                return value

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each item of a list or an object, for the caller to read it."""
        self.take(opening)
        if self.peek() == closing:
            self.take(closing)
            return
        yield
        while self.take("," + closing) == ",":
            yield

    def _invalid(self, cause: str) -> InputError:
        return InputError(f"{self.region.path}:{self.line}: not valid JSON ({cause})")


def json_spans(text: Encoded, selection: Selection) -> tuple[Spans, bool]:
    """Where the records lie, and whether they are the items of a list."""
    cursor = _Cursor(text)
    if cursor.peek() == "[":
        items = _values(cursor, cursor.items("[", "]"))
        if cursor.peek():
            raise InputError(
                f"{cursor.region.path}:{cursor.line}: more follows the end of the JSON list"
            )
        return items, True
    members = dict(_members(cursor)) if cursor.peek() == "{" else {}
    if not cursor.peek() and (spans := _chosen_list(text, members, selection)):
        return spans, True
    cursor = _Cursor(text)
    return _values(cursor, iter(cursor.peek, "")), False


def _values(cursor: _Cursor, stops: Iterator[object]) -> Spans:
    starts, ends, lines = array("q"), array("q"), array("q")
    for _ in stops:
        cursor.peek()
        starts.append(cursor.offset)
        lines.append(cursor.line)
        cursor.value()
        ends.append(cursor.offset)
    return Spans(*(np.array(column, np.int64) for column in (starts, ends, lines)))


def _members(cursor: _Cursor) -> Iterator[tuple[str, Spans | None]]:
    """Each key of an object, with the spans of its items if it holds a list of objects."""
    for _ in cursor.items("{", "}"):
        [key_start], [key_end], _ = _values(cursor, iter([None]))
        key = str(_value_at(cursor.text, key_start, key_end))
        cursor.take(":")
        if cursor.peek() == "[":
            spans = _values(cursor, cursor.items("[", "]"))
            first = spans.starts[:1]
            openings = map(
                cursor.text.narrowed, cursor.region.slices(first, first + cursor.text.width)
            )
            yield key, spans if b"{" in openings else None
        else:
            cursor.value()
            yield key, None


def _chosen_list(
    text: Encoded, members: dict[str, Spans | None], selection: Selection
) -> Spans | None:
    """The list that holds the records, or None if the object is itself a record."""
    lists = {key: spans for key, spans in members.items() if spans}
    fitting = [key for key, spans in lists.items() if _has_fields(text, spans, selection)]
    is_record = any(spellings(name.partition(".")[0], members) for name in selection.fields)
    if len(fitting) + is_record > 1:
        places = f"under {listed(fitting)}" + (" and at the top" if is_record else "")
        raise InputError(
            f"{text.region.path} has such fields in several places, {places}: "
            "save the records to be compared as a list of their own"
        )
    if is_record or not lists:
        return None
    return lists[max(fitting or lists, key=lambda key: len(lists[key].starts))]


def _has_fields(text: Encoded, spans: Spans, selection: Selection) -> bool:
    record = _value_at(text, spans.starts[0], spans.ends[0])
    return any(look_up(record, name) is not MISSING for name in selection.fields)


def _value_at(text: Encoded, start: int, end: int) -> Any:
    return _decode(text.region.read(start, end).decode(text.encoding, "replace"))[0]
