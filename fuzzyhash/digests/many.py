"""Compare one digest with many, or many with many, into a NumPy array."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.digests.batch import Digests
from fuzzyhash.digests.digest import Digest, Scheme
from fuzzyhash.digests.packed import measure_into, rows_of_others
from fuzzyhash.errors import InputError
from fuzzyhash.parallel import map_threads, thread_count

MAX_CELLS = 1 << 30  # 8 GiB of results
TILE_BYTES = 1 << 18  # of packed rows, which then stay in cache from one query to the next
TILE_CELLS = 1 << 18  # given to a thread at a time

Many = Iterable[Digest | None]


def compare_many(
    queries: Digest | Many, others: Many | None = None, *, threads: int | None = None
) -> NDArray[np.float64]:
    """Similarities, as `Digest.compare` gives them, and NaN wherever a digest is None.

    One digest against n gives shape (n,), and m against n gives (m, n). Without `others`, the
    queries are compared with one another.
    """
    return _measure(queries, others, True, threads)


def distance_many(
    queries: Digest | Many, others: Many | None = None, *, threads: int | None = None
) -> NDArray[np.float64]:
    """Distances, as `Digest.distance` gives them, laid out as by `compare_many`."""
    return _measure(queries, others, False, threads)


def _measure(
    queries: Digest | Many, others: Many | None, similarities: bool, threads: int | None
) -> NDArray[np.float64]:
    threads = thread_count(threads)
    if isinstance(queries, Digest):
        if others is None:
            raise InputError("one digest needs a list of others to be compared with")
        line: NDArray[np.float64] = _measure([queries], others, similarities, threads)[0]
        return line
    down = _packed(queries)
    across = down if others is None else _packed(others)
    if len(down) * len(across) > MAX_CELLS:
        raise InputError(
            f"{len(down):,} × {len(across):,} results are more than the {MAX_CELLS:,} that fit "
            "one array; pass fewer queries at a time, or let an Index find the close pairs"
        )
    scheme = next(filter(None, down.schemes), None)
    if scheme is None or not any(across.schemes):
        return np.full((len(down), len(across)), np.nan)
    missing_rows, missing_columns = _missing(scheme, down), _missing(scheme, across)
    table = _fill(scheme, down, across, similarities, threads)
    table[missing_rows] = table[:, missing_columns] = np.nan
    return table


def _packed(digests: Many) -> Digests:
    return digests if isinstance(digests, Digests) else Digests.of(digests)


def _missing(scheme: Scheme, digests: Digests) -> list[int]:
    """The rows without a digest. Raises IncompatibleError if any other is not of `scheme`."""
    missing = []
    for row in rows_of_others(scheme, digests.schemes):
        if (other := digests.schemes[row]) is None:
            missing.append(row)
        else:
            scheme.require(other)
    return missing


def _fill(
    scheme: Scheme, down: Digests, across: Digests, similarities: bool, threads: int
) -> NDArray[np.float64]:
    table = np.empty((len(down), len(across)))
    width = scheme.width
    columns = TILE_CELLS if len(down) == 1 else min(len(across), TILE_BYTES // width)
    rows = TILE_CELLS // columns

    def fill_tile(corner: tuple[int, int]) -> None:
        top, left = corner
        measure_into(
            scheme,
            memoryview(down.packed)[top * width : (top + rows) * width],
            memoryview(across.packed)[left * width : (left + columns) * width],
            table[top : top + rows, left : left + columns],
            similarities,
        )

    corners = (
        (top, left) for top in range(0, len(down), rows) for left in range(0, len(across), columns)
    )
    for _ in map_threads(fill_tile, corners, threads):
        pass
    return table
