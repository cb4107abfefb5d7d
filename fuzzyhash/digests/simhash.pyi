from collections.abc import Iterable

from fuzzyhash.digests.digest import Digest, Scheme

THRESHOLD: float

class SimHash(Digest):
    def distance(self, other: Digest, /) -> int: ...
    def __int__(self) -> int: ...

def scheme(
    input_type: type,
    *,
    shingle: str | None = None,
    size: int = 64,
    seed: int = 1,
    dimensions: int | None = None,
) -> Scheme: ...
def simhash(
    data: str | bytes | Iterable[object],
    *,
    shingle: str | None = None,
    size: int = 64,
    seed: int = 1,
    dimensions: int | None = None,
) -> SimHash: ...
def parse(text: str) -> SimHash | None: ...
