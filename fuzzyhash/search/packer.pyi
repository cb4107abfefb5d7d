from collections.abc import Iterable, Iterator
from typing import Any, final

from fuzzyhash.digests.digest import Digest, Scheme

@final
class PackedRows:
    ids: list[Any]
    tags: bytes
    digests: bytearray
    reasons: dict[int, str]
    def __init__(
        self, ids: list[Any], tags: bytes, digests: bytearray, reasons: dict[int, str]
    ) -> None: ...

@final
class Packer:
    method: str
    options: dict[str, Any]
    scheme: Scheme
    schemes: tuple[Scheme, ...]
    def __init__(self, method: str, options: dict[str, Any]) -> None: ...
    def digest(self, item: object) -> Digest: ...
    def tag_of(self, digest: Digest) -> int: ...
    def batches(self, items: Iterable[Any], size: int, threads: int) -> Iterator[PackedRows]: ...
    def named_batches(
        self, items: Iterable[Any], ids: Iterable[Any] | None, size: int, threads: int
    ) -> Iterator[PackedRows]: ...
