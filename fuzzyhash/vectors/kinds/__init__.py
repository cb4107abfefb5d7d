"""The kinds of index by name. A new kind is a module and an entry here."""

from dataclasses import fields
from typing import Any

from fuzzyhash.cpu import prefer_fastest_build

prefer_fastest_build(__path__)

# ruff: noqa: E402
from fuzzyhash.errors import OptionError, UnknownOptionError
from fuzzyhash.vectors.kind import Kind
from fuzzyhash.vectors.kinds.balltree import BallTree
from fuzzyhash.vectors.kinds.forest import Forest
from fuzzyhash.vectors.kinds.graph import Graph
from fuzzyhash.vectors.kinds.hyperplane import Hyperplane
from fuzzyhash.vectors.kinds.ivf import Ivf
from fuzzyhash.vectors.kinds.kdtree import KdTree
from fuzzyhash.vectors.kinds.linear import Linear
from fuzzyhash.vectors.kinds.projected import Projected
from fuzzyhash.vectors.kinds.radial import Radial

_CLASSES: list[type[Kind]] = [
    Linear,
    KdTree,
    BallTree,
    Hyperplane,
    Forest,
    Ivf,
    Graph,
    Radial,
    Projected,
]
_BY_NAME = {kind.name: kind for kind in _CLASSES}

KINDS = ("auto", *_BY_NAME)

FEW_DIMENSIONS = 10
FEW_ROWS = 10_000


def automatic_kinds(count: int, dimension: int, recall: float) -> list[str]:
    """Those that may be fastest, the likeliest first."""
    if dimension <= FEW_DIMENSIONS:
        return ["kdtree"]
    return ["linear"] if count <= FEW_ROWS or recall == 1 else ["graph", "ivf", "linear"]


def make_kind(name: str, options: dict[str, Any]) -> Kind:
    if name not in KINDS[1:]:
        raise OptionError(f"kind must be one of {', '.join(KINDS)}, not {name!r}")
    known = [field.name for field in fields(_BY_NAME[name])]
    for option in options:
        if option not in known:
            offered = f"its own are {', '.join(known)}" if known else "it has none of its own"
            raise UnknownOptionError(f"kind {name!r} has no option {option!r}: {offered}")
    return _BY_NAME[name](**options)
