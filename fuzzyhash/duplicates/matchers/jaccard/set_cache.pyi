from collections.abc import Callable
from typing import final

from fuzzyhash.features.shingle import Content, Shingle

@final
class SetCache:
    def __init__(
        self,
        read: Callable[[list[int]], list[Content]],
        count: int,
        shingle_for: Callable[[Content], Shingle],
        ignored: bytes,
        budget: int,
    ) -> None: ...
