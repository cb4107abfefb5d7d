import numpy as np
from numpy.typing import NDArray

def leaders_of(
    firsts: NDArray[np.int64], stops: NDArray[np.int64], slack: NDArray[np.int64]
) -> NDArray[np.int64]: ...
