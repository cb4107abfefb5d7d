"""Keep order: of documents that match, the earliest in this order is the one that stays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.duplicates.stages.sketches import Sketches


@dataclass(frozen=True)
class KeepOrder:
    settings: Settings
    survey: Sketches
    references: int  # the positions below this are protected
    ages: NDArray[np.int64] | None  # when each document was modified

    def argsort(self, positions: NDArray[Any], groups: NDArray[Any] | None = None) -> NDArray[Any]:
        """Indexes that put `positions` in order, within their `groups` if there are any."""
        criteria = [positions]  # the last one counts most
        if self.settings.keep == "longest":
            criteria.append(-self.survey.at("length", positions))
        elif self.settings.keep != "first":
            assert self.ages is not None
            criteria.append(self.ages[positions] * (-1 if self.settings.keep == "newest" else 1))
        if self.settings.containment:  # a whole must come before its parts
            criteria.append(-self.survey.at("shingles", positions))
        if self.references:
            criteria.append(positions >= self.references)
        return np.lexsort(criteria if groups is None else [*criteria, groups])
