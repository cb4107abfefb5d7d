from collections.abc import Callable
from typing import Any, final

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.edges import Edges
from fuzzyhash.matches import Match

@final
class Limit:
    threshold: float
    max_distance: float
    top: int
    def __init__(
        self,
        threshold: float | None = None,
        max_distance: float | None = None,
        top: Any = None,
        measure: Scheme | None = None,
    ) -> None: ...
    def accepts(self, distance: float, similarity: float) -> bool: ...
    def is_served_by(self, keys: KeyMaker) -> bool: ...

@final
class Hits:
    count: int
    def __new__(cls, scheme: Scheme, limit: Limit) -> Hits: ...
    def edges(self) -> Edges: ...
    def seek(self, digest: Digest, tag: int) -> None: ...
    def read_block(
        self, first: int, tags: bytes, digests: bytes, chosen: list[int] | None = None
    ) -> None: ...
    def conclude(self, id_of_row: Callable[[int], Any]) -> list[Match]: ...
