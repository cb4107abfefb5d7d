"""The ball tree (Omohundro, 1989): exact, for rows that lie near a surface of few dimensions.

Each node is a sphere round its rows, halved along their direction of greatest spread. A query skips
every sphere that is further than its k-th neighbour so far. Building takes O(nd log n).
"""

from dataclasses import dataclass

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Parts, Training
from fuzzyhash.vectors.kinds.kdtree import HalvingTree
from fuzzyhash.vectors.kinds.trees import BallSearcher, BallSplitter


@dataclass(frozen=True)
class BallTree(HalvingTree):
    name = "balltree"
    searcher = BallSearcher

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        nodes = 2 * self.leaves_for(training.rows)
        centres = np.zeros((nodes, training.space.width), np.float32)
        radii = np.zeros(nodes, np.float32)
        store = self.fill_leaves(BallSplitter(centres, radii), training.rows)
        return store, {"centres": centres, "radii": radii}
