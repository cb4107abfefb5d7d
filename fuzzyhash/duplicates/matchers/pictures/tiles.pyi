import numpy as np
from numpy.typing import NDArray

def measure_tiles(
    a: NDArray[np.uint8], b: NDArray[np.uint8]
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
