import numpy as np
from numpy.typing import NDArray

def mark_members(
    keys: NDArray[np.uint64],
    offsets: NDArray[np.int64],
    ids: NDArray[np.uint32],
    involved: NDArray[np.uint8],
    oversized: NDArray[np.uint64],
) -> None: ...
def hash_memberships(
    offsets: NDArray[np.int64], ids: NDArray[np.uint32], oversized: NDArray[np.uint64]
) -> NDArray[np.uint64]: ...
