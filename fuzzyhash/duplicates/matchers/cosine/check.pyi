from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.matchers.grouping import Grouping
from fuzzyhash.vectors import VectorIndex

@final
class CosineGrouping(Grouping):
    def __init__(
        self,
        protected: NDArray[np.bool_],
        goal: int,
        index: VectorIndex,
        rows: NDArray[Any],
        threshold: float,
        threads: int,
    ) -> None: ...
