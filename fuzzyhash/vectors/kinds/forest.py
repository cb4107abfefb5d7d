"""A forest of random trees, by the method of Annoy.

Each node is split by the plane halfway between two points sampled from its rows, and a bucket is a
leaf. A query searches all trees at once, always taking up the branch that it missed by the least.

Nodes of all trees share `planes`, `levels` and `children`. A child or a root that is negative is
the leaf ~child.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Kind, Parts, Training
from fuzzyhash.vectors.kinds.forest_probing import ForestSearcher, PlaneChooser
from fuzzyhash.vectors.space import Floats


@dataclass(frozen=True)
class Forest(Kind):
    name = "forest"
    searcher = ForestSearcher
    quantized: ClassVar[bool] = True
    limits: ClassVar = {"trees": (1, 256), "leaf_size": (2, 1 << 20)}

    trees: int = 8
    leaf_size: int = 128  # the most rows in a leaf

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        points = training.quantizer.points
        count, width = points.shape
        members = np.tile(np.arange(count, dtype=np.uint32), self.trees)
        chooser = PlaneChooser(points, members, int(training.random.integers(1 << 62)))
        offsets = [0]
        planes: list[Floats] = []
        levels: list[float] = []
        links = [0] * self.trees  # the roots, then two children for each node
        waiting = [(tree, tree * count, (tree + 1) * count) for tree in reversed(range(self.trees))]
        while waiting:  # depth first, so that leaves are finished in the order of `members`
            link, start, stop = waiting.pop()
            if stop - start <= self.leaf_size:
                links[link] = ~(len(offsets) - 1)
                offsets.append(stop)
                continue
            links[link] = len(planes)
            planes.append(np.empty(width, np.float32))
            level, middle = chooser.split(start, stop, planes[-1])
            levels.append(level)
            waiting += [(len(links) + 1, middle, stop), (len(links), start, middle)]
            links += [0, 0]
        return SortedStore(np.arange(len(offsets) - 1), offsets, members), {
            "planes": np.array(planes, np.float32).reshape(-1, width),
            "levels": np.array(levels, np.float32),
            "roots": np.array(links[: self.trees], np.int32),
            "children": np.array(links[self.trees :], np.int32).reshape(-1, 2),
        }
