from typing import Any, final

import numpy as np
from numpy.typing import NDArray

@final
class Buffer: ...

@final
class Tokens:
    contents: list[Any]
    lengths: NDArray[np.int64]
    binary: NDArray[np.bool_]
    def __init__(self, contents: list[Any]) -> None: ...
