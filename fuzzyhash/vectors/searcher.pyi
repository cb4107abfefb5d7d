from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.vectors.among import Among

class Searcher:
    parts: dict[str, NDArray[Any]]
    buckets: int
    most_probes: int
    def __init__(self, parts: dict[str, NDArray[Any]]) -> None: ...
    def set_changes(
        self,
        added: NDArray[np.float32],
        added_ids: NDArray[np.uint32],
        removed: NDArray[np.bool_] | None,
    ) -> None: ...
    def search(
        self,
        queries: NDArray[np.float32],
        k: int,
        limit: float,
        probes: int,
        rerank: int,
        scale: float,
        among: Among | None = None,
        is_trial: bool = False,
    ) -> tuple[NDArray[np.float32], NDArray[np.int64], int]: ...
