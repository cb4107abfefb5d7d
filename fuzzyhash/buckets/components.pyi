import numpy as np
from numpy.typing import NDArray

def join_components(
    parents: NDArray[np.uint32], offsets: NDArray[np.int64], ids: NDArray[np.uint32]
) -> None: ...
