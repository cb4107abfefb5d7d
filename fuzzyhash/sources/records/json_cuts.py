"""Cut stretches from the strings of a JSON object, and leave its other characters as they are."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from fuzzyhash.sources.records.cuts import Span, cut, leaves_of, shared_out
from fuzzyhash.sources.records.fields import look_up, text_of

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"(?P<key>\s*+:)?', re.DOTALL)
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB]..\\u[dD][c-fC-F]..|u....|.)")


def cut_fields(record: str, fields: Sequence[str], spans: Sequence[Span], location: str) -> str:
    # With each string replaced by where it starts, the usual look-up finds the fields' places.
    outline = _STRING.sub(lambda found: found[0] if found["key"] else f'"{found.start()}"', record)
    parsed = json.loads(outline.removeprefix("\ufeff"), strict=False)
    leaves = [leaf for name in fields for leaf in leaves_of(look_up(parsed, name), location)]
    strings = [_STRING.match(record, int(at)) if isinstance(at, str) else None for at in leaves]
    texts = [
        json.loads(string[0], strict=False) if string else text_of(leaf)
        for leaf, string in zip(leaves, strings, strict=True)
    ]
    found = {
        string.start(): list(_as_escaped(string, own))
        for string, own in zip(strings, shared_out(texts, spans), strict=True)
        if string and own
    }
    return cut(record, (span for start in sorted(found) for span in found[start]))


def _as_escaped(string: re.Match[str], spans: list[Span]) -> Iterator[Span]:
    escapes, extra = [], [0]  # where each stands in the text, and the length that those before add
    for escape in _ESCAPE.finditer(string[0][1:]):
        escapes.append(escape.start() - extra[-1])
        extra.append(extra[-1] + len(escape[0]) - 1)
    for span in spans:
        start, end = (string.start() + 1 + at + extra[bisect_left(escapes, at)] for at in span)
        yield start, end
