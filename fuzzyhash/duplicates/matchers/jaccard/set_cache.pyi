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
        sizes: NDArray[np.int64],
        shingle_for: Callable[[Content], Shingle],
        ignored: bytes,
        budget: int,
    ) -> None: ...
