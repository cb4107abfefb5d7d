import numpy as np
from numpy.typing import NDArray

def prune(
    codes: NDArray[np.int8],
    offsets: NDArray[np.int64],
    candidates: NDArray[np.uint32],
    slacks: NDArray[np.float32],
    first: int,
    links: NDArray[np.uint32],
) -> None: ...
