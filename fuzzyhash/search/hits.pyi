from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.matches import Match

HIT_FIELDS: list[tuple[str, str]]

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

class Hits:
    count: int
    def __init__(self, scheme: Scheme, limit: Limit) -> None: ...
    def as_array(self) -> NDArray[Any]: ...
    def seek(self, digest: Digest, kind: int) -> None: ...
    def read_block(
        self, first: int, kinds: bytes, digests: bytes, chosen: list[int] | None = None
    ) -> None: ...
    def conclude(self, id_of_row: Callable[[int], Any]) -> list[Match]: ...
