from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.sources.walk import File

def read_spans(
    descriptor: int, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> list[bytes]: ...
def read_small(files: Sequence[File], most: int) -> list[bytes | None]: ...
def count_controls(data: bytes) -> int: ...
