"""The choice of b×r: how a MinHash signature is cut into bands for a threshold.

Two sets of similarity s agree in a band of r rows with probability sʳ, so they share at least one
of b buckets with probability 1 − (1 − sʳ)ᵇ. The usual choice puts the steep part of that curve at
the threshold, which misses half of the pairs there. Ours puts the top of it there, and takes as
many rows as still fit, since more rows mean fewer candidates to check.
"""

import math
from typing import NamedTuple

from fuzzyhash.errors import OptionError, share, whole_number

MISS_RATE = 0.001  # of pairs exactly at the threshold
USUAL_SIZE = 160  # slots to spend when the caller leaves it open
MAX_ROWS = 32
MAX_BANDS = 1 << 11  # the tables that a bucket key can tell apart


class Banding(NamedTuple):
    bands: int
    rows: int

    @property
    def size(self) -> int:
        return self.bands * self.rows

    def recall(self, similarity: float) -> float:
        """The probability that a pair of this similarity becomes a candidate."""
        return 1 - (1 - similarity**self.rows) ** self.bands


def choose_bands(
    threshold: float, size: int | None = None, *, bands: int | None = None, rows: int | None = None
) -> Banding:
    """Fill in whichever of `bands` and `rows` is not given, within `size` slots if that is.

    A given `size` may be too small for the threshold; `recall` tells.
    """
    threshold = share("threshold", threshold)
    if bands is not None:
        bands = whole_number("bands", bands, 1, MAX_BANDS)
    if rows is None:
        fitting = (
            rows
            for rows in range(MAX_ROWS, 1, -1)
            if _bands_needed(threshold, rows) <= (bands or (size or USUAL_SIZE) // rows)
        )
        rows = next(fitting, 1)
    rows = whole_number("rows", rows, 1, 256)
    if bands is None:
        bands = _bands_needed(threshold, rows)
        if size is not None:
            bands = min(bands, size // rows, MAX_BANDS)
        elif bands > MAX_BANDS:
            raise OptionError(
                f"a threshold of {threshold} with rows={rows} needs more than {MAX_BANDS} bands: "
                f"raise the threshold{' or use fewer rows' if rows > 1 else ''}"
            )
    return Banding(bands, rows)


def _bands_needed(threshold: float, rows: int) -> int:
    agreement = max(threshold**rows, 1e-12)
    return 1 if agreement == 1 else math.ceil(math.log(MISS_RATE) / math.log1p(-agreement))
