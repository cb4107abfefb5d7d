import numpy as np
from numpy.typing import NDArray

MOST_NEAREST: int

def nearest(
    codes: NDArray[np.int8],
    rows: NDArray[np.uint32],
    others: NDArray[np.int8],
    other_rows: NDArray[np.uint32],
    k: int,
) -> NDArray[np.uint32]: ...
def close_pairs(
    codes: NDArray[np.int8],
    rows: NDArray[np.uint32],
    others: NDArray[np.uint32],
    labels: NDArray[np.uint32],
    limit: int,
    later: bool,
) -> NDArray[np.uint64]: ...
