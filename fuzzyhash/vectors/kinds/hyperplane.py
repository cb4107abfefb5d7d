"""Random-projection hashing (Charikar, 2002) with multi-probe (Lv and others, 2007).

In each table a row's key is the side on which it lies of several random planes through the mean. A
query visits its own bucket in every table, and then those that flipping its least certain bits
leads to, the likeliest first across all tables. Nothing is learned but the quantizer.

Where that would take more than a probe for every 128 rows, it is cheaper to compare the query's
signs with those of every row, and take the rows that agree most.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Kind, Parts, Training, store_by_key
from fuzzyhash.vectors.kinds.hyperplane_probing import MAX_BITS, HyperplaneSearcher


@dataclass(frozen=True)
class Hyperplane(Kind):
    name = "hyperplane"
    searcher = HyperplaneSearcher
    quantized: ClassVar[bool] = True
    limits: ClassVar = {"tables": (1, 256), "bits": (1, MAX_BITS)}

    tables: int = 12
    bits: int | None = None  # by default about log₂ n

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        points = training.quantizer.points
        bits = self.bits or min(max(len(points).bit_length() - 1, 1), MAX_BITS)
        planes = training.random.standard_normal((self.tables, bits, points.shape[1]), np.float32)
        planes[:, :, -1] = 0  # the last coordinate of a projected query is no direction
        values = 1 << np.arange(bits)
        # The table's number lies just above the bits: dense keys suit the store's directory.
        keys = [
            table << bits | (points @ normals.T > 0) @ values
            for table, normals in enumerate(planes)
        ]
        return store_by_key(np.array(keys)), {"planes": planes}
