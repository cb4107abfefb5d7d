from typing import final

from fuzzyhash.digests.digest import Scheme
from fuzzyhash.duplicates.matchers.base import Part
from fuzzyhash.duplicates.matchers.grouping import Grouping
from fuzzyhash.search.hits import Limit

@final
class DigestGrouping(Grouping):
    def __init__(
        self,
        part: Part,
        goal: int,
        scheme: Scheme,
        tags: bytes,
        digests: bytes,
        limit: Limit,
    ) -> None: ...
