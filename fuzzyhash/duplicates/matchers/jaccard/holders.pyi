from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.features.shingle import Content, Shingle

@final
class HolderCounts:
    def __init__(self, store: SortedStore) -> None: ...
    @property
    def counts(self) -> NDArray[np.uint8]: ...
    def add(self, contents: list[Content], shingle: Shingle) -> None: ...

def overlaps(
    hashes: NDArray[np.uint64],
    offsets: NDArray[np.int64],
    ceilings: NDArray[np.uint64],
    rows: NDArray[np.int64],
    others: NDArray[np.int64],
) -> NDArray[np.int64]: ...
