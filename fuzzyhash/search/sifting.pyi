from typing import final

from fuzzyhash.digests.digest import Scheme
from fuzzyhash.search.hits import Hits, Limit
from fuzzyhash.search.outlines import Outliner

@final
class SiftedTable:
    def __init__(
        self, scheme: Scheme, outliner: Outliner, tags: bytes, digests: bytes | bytearray
    ) -> None: ...
    def search_earlier(self, rows: range, limit: Limit) -> Hits: ...
