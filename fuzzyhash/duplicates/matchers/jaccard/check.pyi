from typing import final

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.stages.plan import Part

@final
class Checker:
    def __init__(self, part: Part, cache: SetCache, settings: Settings) -> None: ...
    def visit(
        self, start: int, stop: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64], NDArray[np.bool_]]: ...
