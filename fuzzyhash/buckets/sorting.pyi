import numpy as np
from numpy.typing import NDArray

def sort_entries(
    keys: NDArray[np.uint64], ids: NDArray[np.uint32], least: int
) -> tuple[NDArray[np.uint64], NDArray[np.int64], NDArray[np.uint32]]: ...
