"""The k-d tree (Friedman, Bentley and Finkel, 1977): exact, and best in a few dimensions.

Each node halves its rows at the median of their widest coordinate. A query goes to its own leaf and
then back up, entering only boxes that are nearer than its k-th neighbour so far. Building takes
O(n log n); a query takes O(log n) in few dimensions and nears a full scan past a dozen or so.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Kind, Parts, Training
from fuzzyhash.vectors.kinds.trees import AxisSplitter, KdSearcher, Splitter
from fuzzyhash.vectors.space import Floats


@dataclass(frozen=True)
class HalvingTree(Kind):
    limits: ClassVar = {"leaf_size": (2, 1 << 20)}

    leaf_size: int = 24  # the most rows in a leaf

    def leaves_for(self, rows: Floats) -> int:
        return 1 << ((len(rows) - 1) // self.leaf_size).bit_length()

    def fill_leaves(self, splitter: Splitter, rows: Floats) -> SortedStore:
        leaves = self.leaves_for(rows)
        offsets = np.arange(leaves + 1) * len(rows) // leaves
        return SortedStore(np.arange(leaves), offsets, splitter.arrange(rows, leaves))


@dataclass(frozen=True)
class KdTree(HalvingTree):
    name = "kdtree"
    searcher = KdSearcher

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        nodes = self.leaves_for(training.rows)
        axes, cuts = np.zeros(nodes, np.uint16), np.zeros(nodes, np.float32)
        store = self.fill_leaves(AxisSplitter(axes, cuts), training.rows)
        return store, {"cut_axes": axes, "cuts": cuts}
