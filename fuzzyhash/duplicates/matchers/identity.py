"""Match only what is the same: a document's key is its fingerprint, and no shingle is made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part, Sketch, blank_notes
from fuzzyhash.edges import Edges, ranges
from fuzzyhash.errors import refuse_options
from fuzzyhash.features.shingle import Chunked
from fuzzyhash.sources.canonical import canonical_fingerprint
from fuzzyhash.sources.corpus import as_words


@dataclass(frozen=True)
class IdentityMatcher(Matcher):
    """Exact copies never reach a matcher, so this one has only plain text files to look at."""

    of_files: bool

    @classmethod
    def checked(cls, of_files: bool, **others: object) -> Self:
        refuse_options("exact", **others)
        return cls(of_files)

    @property
    def reads_text(self) -> bool:
        return False

    @property
    def matches_equals(self) -> bool:
        return True

    @property
    def checked_arrays(self) -> tuple[str, str]:
        return "text_high", "text_low"  # 0 unless it is plain text

    @property
    def sketch_size(self) -> int:
        return 16

    def describe(self) -> dict[str, Any]:
        return {"method": "exact", "threshold": 1.0}

    def sketch(self, contents: Sequence[Any]) -> Sketch:
        found = (
            canonical_fingerprint(each)
            if self.of_files and isinstance(each, bytes | Chunked)
            else None
            for each in contents
        )
        words = as_words(b"".join(each or bytes(16) for each in found))
        return Sketch(dict(zip(self.checked_arrays, words.T, strict=True)), blank_notes(contents))

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        high, low = (part.sketch[name] for name in self.checked_arrays)
        rows = np.flatnonzero(high | low)
        rows = rows[np.lexsort((low[rows], high[rows]))]  # which leaves equal texts in keep order
        is_first = np.ones(len(rows), bool)
        is_first[1:] = np.diff(high[rows]) | np.diff(low[rows])
        places = np.arange(len(rows))
        firsts = np.maximum.accumulate(places * is_first)
        later, earlier = ranges(firsts, places if goal == Goal.PAIRS else firsts + ~is_first)
        return Edges.certain(rows[later], rows[earlier])
