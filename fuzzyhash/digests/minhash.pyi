from collections.abc import Iterable

from fuzzyhash.digests.digest import Digest, Scheme

MAX_SIZE: int

class MinHash(Digest):
    def merge(self, other: MinHash, /) -> MinHash: ...
    def cardinality(self) -> float: ...
    def containment(self, other: MinHash, /) -> float: ...

def scheme(
    input_type: type, *, shingle: str | None = None, size: int = 128, seed: int = 1
) -> Scheme: ...
def minhash(
    data: str | bytes | Iterable[object],
    *,
    shingle: str | None = None,
    size: int = 128,
    seed: int = 1,
) -> MinHash: ...
def parse(text: str) -> MinHash | None: ...
