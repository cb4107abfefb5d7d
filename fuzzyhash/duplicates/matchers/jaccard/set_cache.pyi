from collections.abc import Callable
from typing import final

import numpy as np
from numpy.typing import NDArray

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
    def samples(
        self, limit: int
    ) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint64]]: ...
