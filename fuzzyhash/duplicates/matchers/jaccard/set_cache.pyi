from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.features.shingle import Content, Shingle

class SetCache:
    def __init__(
        self,
        read: Callable[[list[int]], list[Content]],
        sizes: NDArray[np.int64],
        shingle_for: Callable[[Content], Shingle],
        ignored: bytes,
        budget: int,
    ) -> None: ...
