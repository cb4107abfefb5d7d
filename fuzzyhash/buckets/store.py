"""What a bucket store offers, whether it lies in arrays or in SQLite.

A key is a number below 2⁶³: its table (a band, a tree, a block of bits) in the top 11 bits, and its
bucket within the table in the low 52. So all tables share one sorted sequence, each in one stretch.
An id is a number below 2³² − 1; what it stands for is the caller's business.
"""

from collections.abc import Sequence
from typing import Protocol

TABLE_SHIFT = 52
MAX_TABLES = 1 << 11


class BucketStore(Protocol):
    def add(self, id: int, keys: Sequence[int]) -> None:
        """Put `id` into the bucket of each key."""

    def gather(self, keys: Sequence[int]) -> list[int]:
        """Every id in the buckets of `keys`, once each."""
