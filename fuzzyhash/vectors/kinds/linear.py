"""One bucket that holds every row: exact, and nothing to build. Many queries go to exact.py."""

from dataclasses import dataclass

import numpy as np

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.vectors.kind import Kind, Parts, Training
from fuzzyhash.vectors.searcher import Searcher


@dataclass(frozen=True)
class Linear(Kind):
    name = "linear"
    searcher = Searcher

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        count = len(training.rows)
        return SortedStore([0], [0, count], np.arange(count)), {}
