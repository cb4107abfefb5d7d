"""What a search returns: tuples that also know their distance."""

from functools import cached_property
from typing import Any, Literal, NamedTuple, Self


class _Measured:
    similarity: float
    # Only "exact" and "same" say that one may stand in for the other. Digests cannot tell.
    verdict: Literal["exact", "same", "similar"] = "similar"

    @cached_property
    def distance(self) -> float:
        """In the method's own unit, as `Digest.distance` gives it. For Jaccard, 1 − similarity."""
        return 1 - self.similarity

    def at_distance(self, distance: float) -> Self:
        """Record the distance of a method that has its own unit."""
        self.distance = int(distance) if distance == int(distance) else distance
        return self


class Match(NamedTuple("Match", [("id", Any), ("similarity", float)]), _Measured):
    """An id, and how similar its content is to what was sought."""


class Pair(NamedTuple("Pair", [("a", Any), ("b", Any), ("similarity", float)]), _Measured):
    """Two ids, the earlier first, and how similar their contents are."""
