from typing import final

import numpy as np
from numpy.typing import ArrayLike, NDArray

@final
class SortedStore:
    keys: NDArray[np.uint64]
    offsets: NDArray[np.int64]
    ids: NDArray[np.uint32]
    id_limit: int
    def __init__(self, keys: ArrayLike, offsets: ArrayLike, ids: ArrayLike) -> None: ...
    @staticmethod
    def build(keys: ArrayLike, ids: ArrayLike, *, least: int = 1) -> SortedStore: ...
    def dense_offsets(self, key_limit: int) -> NDArray[np.uint32]: ...

def join_components(
    parents: NDArray[np.uint32], offsets: NDArray[np.int64], ids: NDArray[np.uint32]
) -> None: ...
def sort_entries(
    keys: NDArray[np.uint64], ids: NDArray[np.uint32], least: int
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint32]]: ...
