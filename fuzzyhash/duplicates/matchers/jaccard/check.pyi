from typing import final

from fuzzyhash.duplicates.matchers.base import Part
from fuzzyhash.duplicates.matchers.grouping import Grouping
from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache

@final
class JaccardGrouping(Grouping):
    def __init__(
        self, part: Part, goal: int, cache: SetCache, threshold: float, containment: bool
    ) -> None: ...
