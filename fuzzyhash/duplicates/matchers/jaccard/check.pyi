from typing import final

from fuzzyhash.duplicates.matchers.base import Budget, Part
from fuzzyhash.duplicates.matchers.grouping import Grouping
from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from fuzzyhash.duplicates.matchers.seeker import Seeker

@final
class JaccardGrouping(Grouping):
    def __init__(
        self,
        part: Part,
        goal: int,
        cache: SetCache,
        threshold: float,
        containment: bool,
        budget: Budget,
    ) -> None: ...
    @property
    def admitted(self) -> int: ...
    def seeker(self) -> JaccardSeeker: ...
    def is_full(self) -> bool: ...
    def forget(self, documents: range) -> None: ...
    def leave(self, documents: range, settled: bool) -> None: ...

@final
class JaccardSeeker(Seeker):
    def __init__(self, check: JaccardGrouping) -> None: ...
    def count_shingles(self, documents: range) -> None: ...
