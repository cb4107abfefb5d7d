from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.searcher import Searcher

@final
class Grid:
    def __init__(
        self, frame: NDArray[np.float32], span: NDArray[Any], shape: tuple[int, int]
    ) -> None: ...
    def cells(self, points: NDArray[np.float32]) -> NDArray[np.uint64]: ...

@final
class GridSearcher(Searcher): ...
