"""MinHash bands bring candidates together, and their shingle sets give the true score.

Bands cannot find a small set inside a large one, so containment has no keys: the check's prefix
filter, which otherwise serves oversized buckets, finds all of its candidates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.bands import Banding, choose_bands
from fuzzyhash.buckets.keys import band_keys
from fuzzyhash.digests.batch import digest_many
from fuzzyhash.digests.minhash import MAX_SIZE
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Budget, Goal, Matcher, Part, Sketch
from fuzzyhash.duplicates.matchers.blocks import check_in_blocks
from fuzzyhash.duplicates.matchers.jaccard.boilerplate import (
    ALL_SAMPLES,
    HOLDERS,
    SAMPLE,
    Boilerplate,
)
from fuzzyhash.duplicates.matchers.jaccard.check import JaccardGrouping
from fuzzyhash.duplicates.matchers.jaccard.common import common_shingles, counters_for
from fuzzyhash.duplicates.matchers.jaccard.set_cache import SetCache
from fuzzyhash.duplicates.matchers.shingling import Shingling
from fuzzyhash.edges import Edges
from fuzzyhash.errors import OptionError, refuse_options, share
from fuzzyhash.features.sets import SetMaker
from fuzzyhash.features.shingle import Content, TokenHashes
from fuzzyhash.notes import Code, Note
from fuzzyhash.sources.corpus import Corpus

DEFAULT_THRESHOLD = 0.8
LARGEST_SET = 1 << 23
# Bytes for a shingle: while two sets are made and compared, and for containment in a few rounds.
SET_MEMORY, CONTAINED_MEMORY = 48, 16
COUNTER_MEMORY = 24


@dataclass(frozen=True)
class JaccardMatcher(Matcher):
    threshold: float
    shingling: Shingling
    banding: Banding | None  # none for containment
    ignore_common: float | None = None
    count_boilerplate: bool = True
    ignored: bytes = b""  # the packed hashes of the common shingles

    @classmethod
    def checked(
        cls,
        shingling: Shingling,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        containment: bool = False,
        ignore_common: float | None = None,
        count_boilerplate: bool = False,
        bands: int | None = None,
        rows: int | None = None,
        **others: object,
    ) -> Self:
        refuse_options("minhash, which takes a threshold", **others)
        threshold = share("threshold", threshold)
        if ignore_common is not None:
            ignore_common = share("ignore_common", ignore_common)
        if containment:
            refuse_options("containment, which needs no bands", bands=bands, rows=rows)
            return cls(threshold, shingling, None, ignore_common, count_boilerplate)
        banding = choose_bands(threshold, bands=bands, rows=rows)
        if banding.size > MAX_SIZE:
            raise OptionError(
                f"bands × rows may be at most {MAX_SIZE}, not {banding.bands} × {banding.rows}"
            )
        return cls(threshold, shingling, banding, ignore_common, count_boilerplate)

    @property
    def reads_text(self) -> bool:
        return self.shingling.text.reads_text

    @property
    def directed(self) -> bool:
        return self.banding is None

    @property
    def key_arrays(self) -> list[str]:
        return [f"band{band}" for band in range(self.banding.bands if self.banding else 0)]

    @property
    def checks_in_threads(self) -> bool:
        return True

    @property
    def sketch_size(self) -> int:
        return 8 * max(len(self.key_arrays), 1)

    def working_memory(self, size: int) -> int:
        return 3 * size + SET_MEMORY * min(self._shingles_in(size), LARGEST_SET)

    def search_memory(self, sizes: NDArray[np.int64]) -> int:
        counters = 0 if self.ignore_common is None else counters_for(sizes, self.ignore_common)
        contained = self._shingles_in(int(sizes.sum())) if self.directed else 0
        return max(COUNTER_MEMORY * counters, CONTAINED_MEMORY * contained)

    def review_memory(self, sizes: NDArray[np.int64]) -> int:
        if self.count_boilerplate:
            return 0
        sampled = min(self._shingles_in(int(sizes.sum())), SAMPLE * len(sizes), ALL_SAMPLES)
        return SET_MEMORY * sampled

    def _shingles_in(self, size: int) -> int:
        return size // 5 if self.shingling.text.unit in ("text", "words") else size

    def describe(self) -> dict[str, Any]:
        return {
            "method": "minhash",
            "threshold": self.threshold,
            "max_distance": None,
            **self.shingling.describe(),
            **(self.banding._asdict() if self.banding else {}),
            "containment": self.directed,
            "ignore_common": self.ignore_common,
            "count_boilerplate": self.count_boilerplate,
        }

    def fitted(self, job: Job, corpus: Corpus) -> Self:
        if self.ignore_common is None:
            return self
        return replace(
            self, ignored=common_shingles(job, corpus, self.shingling, self.ignore_common)
        )

    def sketch(self, contents: Sequence[Content]) -> Sketch:
        if self.banding:
            keys, blank = self._band_keys(contents, self.banding)
            arrays = dict(zip(self.key_arrays, keys, strict=True))
        else:  # a whole must come before its parts
            count = SetMaker(self.ignored).count_distinct
            counts = np.array([count(each, self.shingling.of(each)) for each in contents], np.int64)
            arrays, blank = {"precedence": counts}, np.flatnonzero(counts == 0).tolist()
        reason = "empty or blank"
        if self.ignored:
            reason = "empty, or nothing but common shingles"
        elif self.shingling.text.unit == "letters":
            reason = "no letters or digits"
        return Sketch(arrays, [Note(row, reason, Code.BLANK) for row in blank])

    def _band_keys(self, contents: Sequence[Content], banding: Banding) -> tuple[Any, list[int]]:
        """Signatures live only as long as this call: the band keys are a third of their size."""
        keys = np.empty((banding.bands, len(contents)), np.uint64)
        blank = []
        for shingle, chosen in self.shingling.divide(contents).items():
            all_of_them = len(chosen) == len(contents)
            items: Sequence[Any] = contents if all_of_them else [contents[row] for row in chosen]
            if self.ignored:
                maker = SetMaker(self.ignored)
                items = [TokenHashes(maker.packed(item, shingle)) for item in items]
            pipeline = "tokens" if self.ignored else str(shingle)
            digests = digest_many(items, shingle=pipeline, size=banding.size, threads=1)
            found = np.asarray(band_keys(digests.packed, digests.width, *banding))
            keys[:, slice(None) if all_of_them else chosen] = found.reshape(-1, banding.bands).T
            blank += [chosen[row] for row in digests.reasons]
        return keys, blank

    def check(self, part: Part, documents: Subset, goal: Goal, budget: Budget) -> Edges:
        count, room = len(part.sizes), budget.memory // 4
        cache = SetCache(documents.contents, count, self.shingling.of, self.ignored, room)
        grouping = JaccardGrouping(part, goal, cache, self.threshold, self.directed, budget)
        return check_in_blocks(grouping, part.sizes, budget)

    def review(
        self, job: Job, corpus: Corpus, whole: Part, edges: Edges, eligible: NDArray[np.bool_]
    ) -> Edges:
        """Turn down the matches that rest on boilerplate."""
        if self.count_boilerplate or not len(edges.match):
            return edges
        keepers = np.setdiff1d(np.flatnonzero(eligible), edges.document, assume_unique=True)
        if len(keepers) < HOLDERS:
            return edges
        boilerplate = Boilerplate(job, corpus, self.shingling, edges, keepers)
        least = min(0.5, self.threshold * 0.5 / DEFAULT_THRESHOLD)
        rests = boilerplate.rests_on_it(edges, least, self.directed)
        if not rests.any():
            return edges
        # Those may still duplicate a keeper or each other, which their own shingles lead to.
        is_free = np.isin(whole.positions, edges.document[rests])
        rows = np.flatnonzero(is_free | np.isin(whole.positions, edges.match))
        owners, keys = boilerplate.keys_of(whole.positions[rows])
        is_near = np.isin(keys, keys[is_free[rows[owners]]])
        part = _bucketed(whole, rows[owners[is_near]], keys[is_near], ~is_free)
        budget = Budget(job.task_memory, 1, None)
        again = job.call(
            partial(self.check, part, Subset(corpus, part.positions), Goal.GROUPS, budget)
        )
        again = again.between(part.positions)
        again = again.take(~boilerplate.rests_on_it(again, least, self.directed))
        return Edges.joined([edges.take(~rests), again])


def _bucketed(
    whole: Part, owners: NDArray[Any], keys: NDArray[np.uint64], protected: NDArray[np.bool_]
) -> Part:
    """Some rows of `whole` with other keys, given as the ascending row that owns each key."""
    rows, counts = np.unique(owners, return_counts=True)
    return whole.take(rows)._replace(
        protected=protected[rows],
        oversized=np.zeros(len(rows), np.uint64),
        offsets=np.append(0, np.cumsum(counts)),
        buckets=np.unique(keys, return_inverse=True)[1].astype(np.uint32),
    )
