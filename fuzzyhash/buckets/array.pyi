from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.buckets.store import BucketStore

class ArrayStore(BucketStore):
    keys: NDArray[np.uint64]
    offsets: NDArray[np.int64]
    ids: NDArray[np.uint32]
    id_limit: int
    def __init__(
        self, keys: ArrayLike = ..., offsets: ArrayLike = ..., ids: ArrayLike = ...
    ) -> None: ...
    @staticmethod
    def build(keys: ArrayLike, ids: ArrayLike, *, least: int = 1) -> ArrayStore: ...
    def add(self, id: int, keys: Sequence[int]) -> None: ...
    def gather(self, keys: Sequence[int]) -> list[int]: ...
