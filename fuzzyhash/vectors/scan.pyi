import numpy as np
from numpy.typing import NDArray

def first_beyond(values: NDArray[np.float32], limit: float) -> int: ...
def sieve(
    queries: NDArray[np.float32],
    block: NDArray[np.float32],
    ids: NDArray[np.uint32],
    bounds: NDArray[np.float32],
    slots: NDArray[np.int64],
) -> None: ...
