"""Stretches to cut from the compared text of records."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, AnyStr, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError

Span = tuple[int, int]


class Cuts(NamedTuple):
    """In order, and not overlapping."""

    rows: NDArray[np.int64]
    starts: NDArray[Any]
    ends: NDArray[Any]

    def between(self, start: int, stop: int) -> "Cuts":
        own = slice(*np.searchsorted(self.rows, [start, stop]))
        return Cuts(self.rows[own] - start, self.starts[own], self.ends[own])

    def by_record(self) -> Iterator[tuple[int, list[Span]]]:
        cuts = zip(*(column.tolist() for column in self), strict=True)
        return ((row, [each[1:] for each in own]) for row, own in groupby(cuts, itemgetter(0)))


class UncuttableError(InputError):
    def __init__(self, location: str, cause: str) -> None:
        super().__init__(
            f"{location}: no passage can be cut from this record, since {cause}; "
            "--remove documents drops such records whole"
        )


def cut(content: AnyStr, spans: Iterable[Span]) -> AnyStr:
    edges = [0, *(edge for span in spans for edge in span), len(content)]
    return content[:0].join(map(content.__getitem__, map(slice, edges[::2], edges[1::2])))


def shared_out(texts: Iterable[str], spans: Sequence[Span]) -> Iterator[list[Span]]:
    """For texts that were compared as the lines of one: the part of `spans` that each holds."""
    origin = 0
    for text in texts:
        own = ((max(start - origin, 0), min(end - origin, len(text))) for start, end in spans)
        yield [(start, end) for start, end in own if start < end]
        origin += len(text) + 1


def leaves_of(value: Any, location: str) -> Iterator[Any]:
    """The values whose lines make up a field's text. An empty list is one empty line."""
    if isinstance(value, dict):  # cutting would blank the roles of a chat, for one
        raise UncuttableError(location, "its field holds objects, not text")
    if isinstance(value, list):
        for each in value or [None]:
            yield from leaves_of(each, location)
    else:
        yield value
