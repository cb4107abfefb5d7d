"""Keep order: of documents that match, the earliest in this order is the one that stays."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.stages.sketches import Sketches
from fuzzyhash.notes import Code
from fuzzyhash.sources.corpus import ids_at
from fuzzyhash.sources.inputs import Inputs, preference


@dataclass(frozen=True)
class KeepOrder:
    job: Job
    rule: str
    sketches: Sketches
    inputs: Inputs

    def argsort(self, positions: NDArray[Any], groups: NDArray[Any] | None = None) -> NDArray[Any]:
        """Indexes that put `positions` in order, within their `groups` if there are any."""
        criteria = [positions]  # the last one counts most
        is_files = self.inputs.unit == "files"
        paths: list[Any] = ids_at(self.inputs.corpus.ids, positions.tolist()) if is_files else []
        if is_files and self.rule != "first":
            criteria += self._among_equals(positions, paths)
        if "length" in self.sketches.arrays:
            criteria.append(-self.sketches.at("length", positions))
        elif self.rule in ("newest", "oldest"):
            assert self.inputs.modified is not None
            criteria.append(self.inputs.modified[positions] * (-1 if self.rule == "newest" else 1))
        elif self.inputs.values is not None:
            criteria += self._by_values(positions, self.inputs.values)
        if self.inputs.prefer:
            criteria.append(-np.array(list(map(preference(self.inputs.prefer), paths)), np.int64))
        if "precedence" in self.sketches.arrays:
            criteria.append(-self.sketches.at("precedence", positions))
        if self.inputs.references:
            criteria.append(positions >= self.inputs.references)
        return np.lexsort(criteria if groups is None else [*criteria, groups])

    def _by_values(self, positions: NDArray[Any], values: Any) -> list[NDArray[Any]]:
        """NaN sorts last, so a document without a value loses. References need none."""
        from fuzzyhash.duplicates.stages.values import field_values

        is_new = positions >= self.inputs.references
        rows, found = positions[is_new] - self.inputs.references, np.zeros((len(positions), 2))
        is_given = isinstance(values, np.ndarray)
        found[is_new] = values[rows] if is_given else field_values(self.job, values, rows)
        return list(found.T[::-1] * (-1 if self.rule.startswith("max") else 1))

    def _among_equals(self, positions: NDArray[Any], paths: list[str]) -> list[NDArray[Any]]:
        """A signed lease holds more than a blank one. A copy tends to lie deeper than its original,
        or to have a longer name. Failing that, a legacy encoding may have lost characters."""
        held = {at: len(each.items) for at, each in self.sketches.enclosures() if each.items}
        legacy = [note.id for note in self.sketches.notes() if note.code == Code.GUESSED_ENCODING]
        here = os.getcwd()
        whole = [os.path.normpath(os.path.join(here, path)) for path in paths]
        return [
            np.isin(positions, legacy),
            np.array([len(path) - path.rfind(os.sep) for path in whole], np.int64),
            np.array([path.count(os.sep) for path in whole], np.int64),
            -np.array([held.get(at, 0) for at in positions.tolist()], np.int64),
        ]
