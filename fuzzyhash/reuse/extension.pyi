import numpy as np
from numpy.typing import NDArray

from fuzzyhash.reuse.tokens import Tokens

def extend(
    ours: Tokens,
    theirs: Tokens,
    our_places: NDArray[np.uint64],
    their_places: NDArray[np.uint64],
    are_windows: NDArray[np.uint8],
    words: int,
    size: int,
) -> NDArray[np.int64]: ...
