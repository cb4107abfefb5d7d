"""A vector index finds the candidates, and checks each by its true cosine similarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part, Sketch
from fuzzyhash.duplicates.matchers.cosine.check import CosineGrouping
from fuzzyhash.edges import Edges
from fuzzyhash.errors import refuse_options, share
from fuzzyhash.notes import Code, Note
from fuzzyhash.vectors import build
from fuzzyhash.vectors.space import as_numbers

DEFAULT_THRESHOLD = 0.95
EXACT_ROWS = 100_000  # past this many, comparing every pair takes too long to be the default
LARGE_RECALL = 0.99


@dataclass(frozen=True)
class CosineMatcher(Matcher):
    threshold: float

    @classmethod
    def checked(cls, *, threshold: float = DEFAULT_THRESHOLD, **others: object) -> Self:
        refuse_options("vectors", **others)
        return cls(share("threshold", threshold))

    @property
    def sketch_size(self) -> int:
        return 0

    def describe(self) -> dict[str, Any]:
        return {"method": "cosine", "threshold": self.threshold}

    def sketch(self, contents: Sequence[Any]) -> Sketch:
        rows = as_numbers(contents)
        usable = rows.any(axis=-1) & np.isfinite(rows).all(axis=-1)
        reason = "all zeros, or not all finite numbers"
        blank = np.flatnonzero(~usable).tolist() if len(rows) else []
        return Sketch({}, [Note(row, reason, Code.BLANK) for row in blank])

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        rows = as_numbers(documents.contents())
        index = build(rows, metric="cosine", recall=1 if len(rows) <= EXACT_ROWS else LARGE_RECALL)
        grouping = CosineGrouping(part.protected, goal, index, rows, self.threshold, budget.threads)
        return grouping.run(budget.advance)
