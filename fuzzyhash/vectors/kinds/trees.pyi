from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.searcher import Searcher

class Splitter:
    def arrange(self, rows: NDArray[np.float32], leaves: int) -> NDArray[np.uint32]: ...

@final
class AxisSplitter(Splitter):
    def __init__(self, axes: NDArray[np.uint16], cuts: NDArray[np.float32]) -> None: ...

@final
class BallSplitter(Splitter):
    def __init__(self, centres: NDArray[np.float32], radii: NDArray[np.float32]) -> None: ...

@final
class KdSearcher(Searcher): ...

@final
class BallSearcher(Searcher): ...
