from typing import final

from fuzzyhash.digests.digest import Scheme
from fuzzyhash.search.hits import Hits, Limit

WIDTH: int
BLOCKS: int
REACH: int
BUCKETS: int

@final
class BlockJoin:
    def __init__(
        self,
        scheme: Scheme,
        limit: Limit,
        tags: bytes,
        digests: bytes | bytearray,
        block: int,
        first: int,
    ) -> None: ...
    def search(self, buckets: range) -> Hits: ...
