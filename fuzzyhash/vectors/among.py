"""The rows that a query's `among` lets by."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError, InputTypeError


class Among(NamedTuple):
    excluded: NDArray[np.bool_]  # by id
    rows: NDArray[np.uint32]  # the laid-out rows that are not
    added: int  # how many of the added rows `excluded` covers
    is_few: bool  # whether to scan `rows`, and not to search


def excluded_by(among: Any, removed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """`among` is some ids, or a bool for every id."""
    is_array = hasattr(among, "__array__") or not isinstance(among, Iterable)
    given = np.ravel(among if is_array else list(among))
    if given.dtype == bool:
        if len(given) != len(removed):
            raise InputError(f"among has {len(given):,} bools, but there are {len(removed):,} ids")
        return removed | ~given
    excluded = np.ones(len(removed), bool)
    if len(given):
        if given.dtype.kind not in "iu":
            raise InputTypeError(f"among must be ids, or a bool for each id, not {given.dtype}")
        for id in given.min(), given.max():
            if not 0 <= id < len(removed):
                raise InputError(f"among has the id {id}, which the index never gave out")
        excluded[given] = False
    return excluded | removed
