from collections.abc import Callable, Iterator
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.matchers.grouping import Grouping

@final
class CosineGrouping(Grouping):
    def __init__(
        self, protected: NDArray[np.bool_], goal: int, matches: Callable[..., Iterator[Any]]
    ) -> None: ...
