"""What a run at a higher threshold would find, estimated from the scores of one run.

A duplicate whose score meets the higher threshold would still go. So would all but one of a set of
exact copies, however far they are from their keeper. What is missed is duplicates that are closer
to each other than to their keeper without being identical, so the estimate tends to be a little
low. docs/datasets.md sets it against real runs.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import OptionError, share


class Estimate(NamedTuple):
    threshold: float
    duplicates: int
    examples: list[int]  # rows: the least similar that would still go, below the next threshold


def usual_thresholds(lowest: float) -> list[float]:
    """The run's own, and round ones from there to 1."""
    step = 1 if lowest >= 0.9 else 5
    return [lowest, *(percent / 100 for percent in range(0, 101, step) if percent / 100 > lowest)]


def estimates(
    scores: NDArray[np.float64],
    contents: NDArray[Any],
    lowest: float,
    thresholds: Iterable[float] | None,
    examples: int,
) -> list[Estimate]:
    """For duplicates with these `scores`, of which exact copies have equal `contents`."""
    chosen = usual_thresholds(lowest) if thresholds is None else _checked(thresholds, lowest)
    rows = np.sort(np.unique(contents, return_index=True)[1])
    rows = rows[np.argsort(scores[rows], kind="stable")]
    spared = np.searchsorted(scores[rows], chosen).tolist()
    ends = [*spared[1:], len(rows)]
    return [
        Estimate(threshold, len(scores) - start, rows[start:end][:examples].tolist())
        for threshold, start, end in zip(chosen, spared, ends, strict=False)
    ]


def _checked(thresholds: Iterable[float], lowest: float) -> list[float]:
    if not isinstance(thresholds, Iterable):
        raise OptionError(f"thresholds must be a list, such as [{thresholds!r}]")
    chosen = sorted({share("a threshold", each) for each in thresholds})
    if chosen and chosen[0] < lowest:
        raise OptionError(
            f"this run knows nothing below its threshold of {lowest:g}: "
            f"run again with threshold={chosen[0]:g}"
        )
    return chosen
