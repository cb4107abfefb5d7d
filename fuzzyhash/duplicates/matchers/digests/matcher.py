"""The digests decide, and nothing is read again. They are searched as an `Index` searches them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.digest import Scheme
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part, Sketch, blank_notes
from fuzzyhash.duplicates.matchers.blocks import check_in_blocks
from fuzzyhash.duplicates.matchers.digests.check import DigestGrouping
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.edges import Edges
from fuzzyhash.errors import refuse_options, share, whole_number
from fuzzyhash.features.shingle import Content, Shingle
from fuzzyhash.notes import Code, Note
from fuzzyhash.search.hits import Limit
from fuzzyhash.search.key_plans import choose_keys
from fuzzyhash.search.pairing import find_pairs
from fuzzyhash.sources.documents.enclosures import rule_out

KEY_MEMORY = 24


@dataclass(frozen=True)
class DigestMatcher(Matcher):
    method: str
    threshold: float
    max_distance: int | None  # takes the place of `threshold`, which is then its equivalent
    shingling: Shingling | None  # if the method has shingles

    @classmethod
    def checked(
        cls,
        method: str,
        shingling: Shingling | None,
        *,
        threshold: float | None = None,
        max_distance: int | None = None,
        **others: object,
    ) -> Self:
        refuse_options(method, **others)
        scheme = scheme_for(method, str, {})
        if max_distance is not None:
            refuse_options("max_distance", threshold=threshold)
            max_distance = whole_number("max_distance", max_distance, 0, 10_000)
            return cls(method, scheme.similarity_of(max_distance), max_distance, shingling)
        threshold = scheme.threshold if threshold is None else share("threshold", threshold)
        return cls(method, threshold, None, shingling)

    @property
    def reads_text(self) -> bool:
        return self.shingling is not None and self.shingling.text.reads_text

    @property
    def has_distance(self) -> bool:
        return True

    @property
    def checked_arrays(self) -> tuple[str, str]:
        return "digest", "tag"  # of its shingles, so that text meets only text; 0 for no digest

    @property
    def sketch_size(self) -> int:
        return self._scheme.width + 1

    def held_size(self, pairs: bool) -> int:
        """Pairs are found among all digests at once, with all of their keys."""
        if not pairs:
            return self.sketch_size
        return 3 * self.sketch_size + KEY_MEMORY * choose_keys(self._scheme, self._limit, 1).most

    @property
    def _limit(self) -> Limit:
        return Limit(self.threshold if self.max_distance is None else None, self.max_distance)

    @property
    def _scheme(self) -> Scheme:
        return scheme_for(self.method, str, _options(self.shingling and self.shingling.text))

    def describe(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "threshold": self.threshold,
            "max_distance": self.max_distance,
            **(self.shingling.describe() if self.shingling else _NO_SHINGLES),
            "containment": False,
            "ignore_common": None,
        }

    def sketch(self, contents: Sequence[Content]) -> Sketch:
        packed = np.empty(len(contents), f"V{self._scheme.width}")
        tags = np.zeros(len(contents), np.uint8)
        notes = []
        divided: Any = (
            self.shingling.divide(contents) if self.shingling else {None: range(len(contents))}
        )
        for shingle, chosen in divided.items():
            items = [contents[row] for row in chosen]
            digests = digest_many(items, method=self.method, threads=1, **_options(shingle))
            packed[chosen] = np.frombuffer(digests.packed, packed.dtype)
            tags[chosen] = 1 + (self.shingling or (None,)).index(shingle)
            for index, (row, digest) in enumerate(zip(chosen, digests, strict=True)):
                if digest is None or digest.degenerate:
                    reason = digests.reasons.get(index, "too short or too uniform to tell")
                    notes.append(Note(row, reason, Code.NO_DIGEST))
                    tags[row] = 0
        return Sketch({"digest": packed, "tag": tags}, notes + blank_notes(contents))

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        limit = self._limit
        if goal == Goal.PAIRS:  # with no keepers to wait for, rows need no blocks
            rows = self._scheme, part.sketch["tag"].tobytes(), part.sketch["digest"].tobytes()
            found = find_pairs(
                *rows, limit, first=int(part.protected.sum()), threads=budget.threads
            )
            keys = part.enclosures
            return found.take(~rule_out(keys[found.document], keys[found.match]))
        grouping = DigestGrouping(part, goal, self._scheme, limit, budget.memory)
        return check_in_blocks(grouping, np.zeros_like(part.sizes), budget)


_NO_SHINGLES = {"shingle": None, "binary_shingle": None}


def _options(shingle: Shingle | None) -> dict[str, Any]:
    return {"shingle": str(shingle)} if shingle else {}
