"""Keep order: of documents that match, the earliest in this order is the one that stays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.sources.inputs import Inputs


@dataclass(frozen=True)
class KeepOrder:
    rule: str
    sketches: Sketches
    inputs: Inputs

    def argsort(self, positions: NDArray[Any], groups: NDArray[Any] | None = None) -> NDArray[Any]:
        """Indexes that put `positions` in order, within their `groups` if there are any."""
        criteria = [positions]  # the last one counts most
        if "length" in self.sketches.arrays:
            criteria.append(-self.sketches.at("length", positions))
        elif self.rule in ("newest", "oldest"):
            assert self.inputs.modified is not None
            criteria.append(self.inputs.modified[positions] * (-1 if self.rule == "newest" else 1))
        if "precedence" in self.sketches.arrays:
            criteria.append(-self.sketches.at("precedence", positions))
        if self.inputs.references:
            criteria.append(positions >= self.inputs.references)
        return np.lexsort(criteria if groups is None else [*criteria, groups])
