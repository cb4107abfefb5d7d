from typing import final

from fuzzyhash.digests.digest import Scheme
from fuzzyhash.search.hits import Limit

class Outliner:
    @property
    def words(self) -> int: ...

@final
class WordOutliner(Outliner):
    def __init__(self, distance: int) -> None: ...

@final
class SsdeepOutliner(Outliner):
    def __init__(self, score: int) -> None: ...

@final
class SignatureOutliner(Outliner):
    def __init__(self, signatures: bytes | bytearray, size: int, agreeing: int) -> None: ...

def choose_outliner(scheme: Scheme, limit: Limit) -> Outliner | None: ...
