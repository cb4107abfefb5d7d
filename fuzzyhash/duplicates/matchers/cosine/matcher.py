"""Short codes find the candidates, and each is checked by its true cosine similarity."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part, Sketch
from fuzzyhash.duplicates.matchers.cosine.check import CosineGrouping
from fuzzyhash.duplicates.matchers.cosine.search import Search, code_limit, radius_at
from fuzzyhash.duplicates.matchers.cosine.tuning import (
    EXACT_ROWS,
    SAMPLE,
    Cells,
    choose_cells,
    choose_coder,
)
from fuzzyhash.edges import Edges
from fuzzyhash.errors import refuse_options, share
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import Corpus
from fuzzyhash.vectors.cells import Coder, members_of, nearest_cells
from fuzzyhash.vectors.space import as_numbers, unit_rows

DEFAULT_THRESHOLD = 0.95
_SAMPLED_NUMBERS = 1 << 20


@dataclass(frozen=True, eq=False)
class CosineMatcher(Matcher):
    threshold: float
    coder: Coder | None = None
    kept: float = 1  # the share of the variance that the codes keep
    cells: Cells | None = None  # without any, all pairs of codes are compared

    @classmethod
    def checked(cls, *, threshold: float = DEFAULT_THRESHOLD, **others: object) -> Self:
        refuse_options("vectors", **others)
        return cls(share("threshold", threshold))

    @property
    def checked_arrays(self) -> tuple[str]:
        return ("code",)

    @property
    def reads_again(self) -> bool:
        return True

    @property
    def sketch_size(self) -> int:
        return 256

    @property
    def recall(self) -> float | None:
        return self.cells.recall if self.cells else None

    def describe(self) -> dict[str, Any]:
        return {"method": "cosine", "threshold": self.threshold}

    def fitted(self, job: Job, corpus: Corpus) -> Self:
        count = len(corpus.sizes)
        if not count:
            return self
        size = min(
            count, SAMPLE, max(4 * _SAMPLED_NUMBERS // (int(np.median(corpus.sizes)) + 1), 600)
        )
        chosen = np.sort(np.random.default_rng(0).choice(count, size, replace=False))
        return job.call(partial(self._fitted_to, Subset(corpus, chosen), count))

    def _fitted_to(self, sample: Subset, count: int) -> Self:
        units = unit_rows(as_numbers(sample.contents()))
        coder, kept = choose_coder(np.nan_to_num(units), count, self.threshold)
        return replace(self, coder=coder, kept=kept)

    def sketch(self, contents: Sequence[Any]) -> Sketch:
        if self.coder is None or not len(contents):
            return Sketch({"code": np.empty(0, "V64")}, [])
        units = unit_rows(as_numbers(contents))
        blank = np.flatnonzero(np.isnan(units[:, 0]))
        units[blank] = 0
        codes = self.coder.encode(units)
        reason = "missing, all zeros, or not all finite numbers"
        notes = [Note(row, reason, Code.BLANK) for row in blank.tolist()]
        return Sketch({"code": codes.view(f"V{codes.shape[1]}").ravel()}, notes)

    def tuned(self, job: Job, corpus: Corpus, whole: Part) -> Self:
        if self.coder is None or len(whole.positions) <= EXACT_ROWS:
            return self
        search = self._search(whole, Subset(corpus, whole.positions), job.cores)
        radius = radius_at(self.threshold) / self.coder.step * self.kept**0.5
        return replace(self, cells=job.call(partial(choose_cells, search, radius)))

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        search = self._search(part, documents, budget.threads)
        if self.cells:
            homes = nearest_cells(search.codes, *self.cells[:2], budget.threads)
        else:
            homes = np.zeros((len(documents), 1), np.uint32)
        matches = partial(
            search.matches, members_of(homes), int(part.protected.sum()), budget.memory
        )
        del homes
        return CosineGrouping(part.protected, goal, matches).run(budget.advance)

    def _search(self, part: Part, documents: Subset, threads: int) -> Search:
        assert self.coder is not None
        codes = np.ascontiguousarray(part.sketch["code"]).view(np.int8).reshape(len(documents), -1)
        limit = code_limit(self.threshold, self.coder.step, codes.shape[1])
        return Search(codes, limit, documents, self.threshold, threads)
