from collections.abc import Callable, Iterable
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.matchers.grouping import Grouping

@final
class PictureGrouping(Grouping):
    def __init__(
        self,
        protected: NDArray[np.bool_],
        goal: int,
        turns: NDArray[Any],
        judge: Callable[[int, NDArray[np.uint32]], Iterable[tuple[int, float, int]]] | None = None,
    ) -> None: ...
