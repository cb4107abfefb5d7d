"""The choices behind an index, from which it is built and, after many changes, built again."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import UnknownOptionError, share, whole_number
from fuzzyhash.vectors.kind import Kind, Training, assemble
from fuzzyhash.vectors.kinds import automatic_kinds, make_kind
from fuzzyhash.vectors.searcher import Searcher
from fuzzyhash.vectors.space import Floats, Space
from fuzzyhash.vectors.tuning import Tuning, share_of_linear, tune

MAX_EFFORT = 2**31 - 1
UNTUNED_PROBES = 16
FAST_ENOUGH = 0.3  # of a linear search's time


def checked_effort(name: str, value: Any) -> int:
    return whole_number(name, value, 1, MAX_EFFORT)


@dataclass
class Recipe:
    kind: str
    options: dict[str, Any]
    recall: float
    k: int
    probes: int | None
    rerank: int | None
    seed: int

    def __post_init__(self) -> None:
        self.recall = share("recall", self.recall)
        self.k = checked_effort("k", self.k)
        self.probes = None if self.probes is None else checked_effort("probes", self.probes)
        self.rerank = None if self.rerank is None else checked_effort("rerank", self.rerank)
        self.seed = whole_number("seed", self.seed, 0)
        if self.kind != "auto":
            self.options = asdict(make_kind(self.kind, self.options))
        elif self.options:
            raise UnknownOptionError(
                f"{next(iter(self.options))!r} is not an option of kind 'auto': name a kind"
            )

    def follow(
        self, rows: Floats, ids: NDArray[np.uint32], space: Space
    ) -> tuple[Kind, Searcher, Tuning]:
        """Under `auto`, the fastest kind. Another is tried only while all so far are slow."""
        count, width = rows.shape
        names = automatic_kinds(count, width, self.recall) if self.kind == "auto" else [self.kind]
        built = []
        for name in names:
            kind = make_kind(name, self.options)
            searcher = assemble(kind, Training(rows, space, self.seed, kind.has_nodes), ids)
            built.append((kind, searcher, self.tuning_for(kind, searcher, space)))
            built = [min(built, key=lambda each: share_of_linear(*each))]
            if share_of_linear(*built[0]) < FAST_ENOUGH:
                break
        return built[0]

    def tuning_for(self, kind: Kind, searcher: Searcher, space: Space) -> Tuning:
        if not kind.quantized:
            probes = self.probes or kind.default_probes
            return Tuning(self.k, probes, 0, None if probes else 1.0)
        if self.probes or self.rerank:
            return Tuning(self.k, self.probes or UNTUNED_PROBES, self.rerank or 4 * self.k)
        return tune(searcher, space, self.recall, self.k)
