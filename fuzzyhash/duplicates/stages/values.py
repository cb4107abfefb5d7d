"""The numbers or dates by which keepers are chosen: a field's, or those that a caller gives.

Each becomes two floats, the nearest one and what is left over, so that 64-bit ids and nanoseconds
keep their order. A missing value becomes NaN.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from fuzzyhash.duplicates.execution.checkpoints import Arrays
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.sources.corpus import Corpus

Values = NDArray[np.float64]  # a row of two for each document

_MISSING = frozenset({"", "na", "n/a", "nan", "nat", "none", "null", "<na>", "\\n", "-"})
_TRUTHS = {"true": 1, "false": 0}
# With three digits after it, a comma may as well separate thousands.
_DECIMAL_COMMA = re.compile(r"[-+]?(?:\d+,(?!\d{3}$)|0,)\d+").fullmatch
_EPOCH = datetime.fromtimestamp(0, UTC)


def given_values(keep: Any, ids: Sequence[object]) -> Values:
    values = np.asarray([keep.get(id) for id in ids] if isinstance(keep, Mapping) else keep)
    if values.shape != (len(ids),):
        raise OptionError(
            f"keep must be a rule such as 'longest', or one value for each of the {len(ids):,} "
            f"documents, not {type(keep).__name__} of the shape {values.shape}"
        )
    if values.dtype.kind == "f":
        return np.column_stack([values, np.zeros(len(values))]).astype(np.float64)
    if values.dtype.kind in "mM":
        values = np.where(np.isnat(values), np.nan, values.astype(np.int64).astype(object))
    return _parsed(values.tolist(), lambda row: f"document {ids[row]!r}")


def field_values(job: Job, field: Corpus, positions: NDArray[Any]) -> Values:
    """`field` has each record's value as its content. Only candidates' values are ever read."""
    if not len(positions):
        return np.empty((0, 2))
    ascending, places = np.unique(positions, return_inverse=True)
    name = f"values-{xxh3_64_hexdigest(ascending.tobytes())}"
    return job.collect(job.run_over("ranking", name, field, ascending, _read), "values")[places]


def _read(records: Subset) -> Arrays:
    return {"values": _parsed(records.contents(), lambda row: records.ids()[row])}


def _parsed(values: list[Any], where: Callable[[int], object]) -> Values:
    pairs = []
    for row, value in enumerate(values):
        try:
            number = _number(value)
            nearest = float(number)
        except (ValueError, OverflowError):
            raise InputError(
                f"{where(row)}: {str(value)[:60]!r} cannot say which to keep: it must be a number "
                "without thousands separators, or a date such as 2026-01-31"
            ) from None
        pairs.append((nearest, number - int(nearest) if isinstance(number, int) else 0))
    return np.array(pairs, np.float64).reshape(-1, 2)


def _number(value: Any) -> float:
    """A date gives its microseconds since 1970, in UTC unless it has a zone."""
    if isinstance(value, int | float):
        return value
    text = str(value).strip().lower()
    if text in _MISSING:
        return np.nan
    for read in int, float:
        with suppress(ValueError):
            return read(text.replace(",", ".") if _DECIMAL_COMMA(text) else text)
    if text in _TRUTHS:
        return _TRUTHS[text]
    try:
        moment = datetime.fromisoformat(text.upper().removesuffix(" UTC"))
    except ValueError:
        moment = parsedate_to_datetime(text)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // datetime.resolution
