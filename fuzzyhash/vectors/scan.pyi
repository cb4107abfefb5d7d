import numpy as np
from numpy.typing import NDArray

def first_beyond(values: NDArray[np.float32], limit: float) -> int: ...
def scale_to_unit(rows: NDArray[np.float32], units: NDArray[np.float32]) -> None: ...
def cosines(
    units: NDArray[np.float32], a: NDArray[np.intp], b: NDArray[np.intp]
) -> NDArray[np.float64]: ...
def sieve(
    queries: NDArray[np.float32],
    block: NDArray[np.float32],
    ids: NDArray[np.uint32],
    bounds: NDArray[np.float32],
    slots: NDArray[np.int64],
) -> None: ...
