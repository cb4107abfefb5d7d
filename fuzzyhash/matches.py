"""What a search returns."""

from typing import Any, NamedTuple


class Match(NamedTuple):
    id: Any
    similarity: float


class Pair(NamedTuple):
    a: Any
    b: Any
    similarity: float
