import numpy as np
from numpy.typing import NDArray

from fuzzyhash.reuse.tokens import Tokens

def locate(
    tokens: Tokens, rows: NDArray[np.int64], firsts: NDArray[np.int64], stops: NDArray[np.int64]
) -> NDArray[np.int64]: ...
