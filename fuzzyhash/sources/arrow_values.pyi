import numpy as np
from numpy.typing import NDArray

from fuzzyhash.features.shingle import Content

def values_at(
    addresses: NDArray[np.int64], sizes: NDArray[np.int64], as_text: bool
) -> list[Content]: ...
def fingerprints_at(
    addresses: NDArray[np.int64], sizes: NDArray[np.int64], as_text: bool
) -> bytes: ...
