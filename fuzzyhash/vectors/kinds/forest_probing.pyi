from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.searcher import Searcher

@final
class ForestSearcher(Searcher): ...

@final
class PlaneChooser:
    def __init__(
        self, points: NDArray[np.float32], order: NDArray[np.uint32], seed: int
    ) -> None: ...
    def split(self, start: int, stop: int, plane: NDArray[np.float32]) -> tuple[float, int]: ...
