from typing import final

class Visitor:
    cancelled: bool

@final
class Sieve:
    def __init__(self, words: int, clusters: bool = False) -> None: ...
    @property
    def words(self) -> int: ...
    @property
    def count(self) -> int: ...
    @property
    def memory(self) -> int: ...
