"""Tell indexes from the rest of `against`. A run without one does not load their code."""

import os
import sys
from collections.abc import Iterable
from typing import Any


def split_paths(against: Any) -> tuple[list[Any], list[Any]]:
    """Of paths and `Index` objects: the indexes, and the other paths."""
    if against is None:
        return [], []
    given = [against] if is_one_index(against) or not isinstance(against, Iterable) else against
    indexes: list[Any] = []
    others: list[Any] = []
    for each in given:
        (indexes if _is_index(each) or _is_our_file(each) else others).append(each)
    return indexes, others


def is_one_index(against: object) -> bool:
    """Where documents are expected, a path can only be that of an index."""
    return isinstance(against, str | os.PathLike) or _is_index(against)


def _is_index(given: object) -> bool:
    return isinstance(given, getattr(sys.modules.get("fuzzyhash.search.index"), "Index", ()))


def _is_our_file(path: Any) -> bool:
    from fuzzyhash.storage.database import is_ours

    return is_ours(os.fspath(path))
