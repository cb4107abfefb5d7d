from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.search.hits import Hits, Limit

@final
class DigestTable:
    count: int
    def __new__(cls, scheme: Scheme, keys: KeyMaker | None = None) -> DigestTable: ...
    def prepare(self, limit: Limit) -> None: ...
    def extend(self, tags: bytes, digests: bytes | bytearray | memoryview) -> None: ...
    def search_earlier(self, rows: range, limit: Limit) -> Hits: ...
    def scan_runs(self, rows: range, limit: Limit, starts: NDArray[np.int64]) -> Hits: ...
