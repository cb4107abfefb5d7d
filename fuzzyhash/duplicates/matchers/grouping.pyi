from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.edges import Edges

class Grouping:
    def __init__(
        self, protected: NDArray[np.bool_], goal: int, enclosures: NDArray[np.uint64] | None = None
    ) -> None: ...
    def run(self, advance: Callable[[int], None] | None = None) -> Edges: ...
    def found(self) -> Edges: ...
