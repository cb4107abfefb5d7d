import numpy as np
from numpy.typing import NDArray

def read_spans(
    descriptor: int, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> list[bytes]: ...
def read_exactly(paths: list[str], sizes: list[int]) -> list[bytes | None]:
    """Each file's bytes; None if it is empty, has another size by now, or cannot be read."""

def count_controls(data: bytes) -> int: ...
