"""Match a table's columns to those of the indexed vectors by name, where both have names."""

import re
from collections.abc import Iterable
from typing import Any

from numpy.typing import NDArray

from fuzzyhash.errors import InputError

Names = tuple[str, ...]


def names_of(table: object) -> Names:
    """The column names of a table of Arrow, pandas or Polars, or of one row of pandas."""
    for attribute in ("column_names", "columns", "index"):
        if isinstance(names := getattr(table, attribute, None), Iterable):
            return usable(names)
    return ()


def usable(names: Iterable[object]) -> Names:
    """Nothing, unless each column has a name of its own. A number is a position, not a name."""
    listed = list(names)
    texts = tuple(str(name) for name in listed if isinstance(name, str) and name)
    return texts if len(set(texts)) == len(listed) else ()


def in_order_of(known: Names, given: Names, rows: NDArray[Any]) -> NDArray[Any]:
    """Rearrange `rows`, whose columns are `given`. Columns that no name contradicts stay put."""
    if not known or not given or known == given:
        return rows
    if set(known) != set(given):
        known, given = _loosely(known), _loosely(given)
    places = {name: place for place, name in enumerate(given)}
    if places.keys() == set(known):
        return rows[..., [places[name] for name in known]]
    if any(places.get(name, place) != place for place, name in enumerate(known)):
        stray = min(places.keys() ^ set(known))
        raise InputError(f"these are not the indexed columns: only one side has a column {stray!r}")
    return rows


def share_no_name(known: Names, given: Names) -> bool:
    return bool(known and given) and set(_loosely(known)).isdisjoint(_loosely(given))


def _loosely(names: Names) -> Names:
    """One spelling for Sepal.Length and sepal_length, unless that would merge two columns."""
    return usable(re.sub(r"[\s._]+", " ", name.casefold()) for name in names) or names
