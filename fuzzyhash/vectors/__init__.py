"""Nearest-neighbour search among vectors: `build`, `load` and `KNNClassifier`."""

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)

from fuzzyhash.vectors.classifier import KNNClassifier  # noqa: E402
from fuzzyhash.vectors.index import VectorIndex, build, load  # noqa: E402
from fuzzyhash.vectors.kinds import KINDS  # noqa: E402

__all__ = ["KINDS", "KNNClassifier", "VectorIndex", "build", "load"]
