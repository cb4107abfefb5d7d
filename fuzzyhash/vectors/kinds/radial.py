"""Radial locality-preserving hashing (Nasanbayar Ulzii-Orshikh, 2020).

A bucket is a shell, which is a range of norms, together with one section of the range of the dot
product with each of a few templates.

As published there are 10 shells of equal thickness and two fixed templates cut in two, and a query
measures its own bucket only. By default the templates are the principal axes instead, norms are
taken from the mean, cuts share the rows out equally, and a query goes on to the nearest buckets.
"""

from dataclasses import dataclass
from math import log
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.buckets.sorted import SortedStore
from fuzzyhash.errors import OptionError
from fuzzyhash.vectors.codes import AXIS_LENGTH
from fuzzyhash.vectors.kind import Kind, Parts, Training, store_by_key
from fuzzyhash.vectors.kinds.probing import RadialSearcher
from fuzzyhash.vectors.quantizer import squared_lengths
from fuzzyhash.vectors.space import Floats


@dataclass(frozen=True)
class Radial(Kind):
    name = "radial"
    searcher = RadialSearcher
    limits: ClassVar = {"shells": (1, 64), "templates": (1, 12), "sections": (1, 16)}

    published: bool = False
    shells: int | None = None  # 3, or 10 as published
    templates: int | None = None  # enough for about 2√n buckets, or 2 as published
    sections: int | None = None  # 3, or 2 as published

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.published, bool):
            raise OptionError(f"published must be True or False, not {self.published!r}")

    @property
    def quantized(self) -> bool:
        return not self.published

    @property
    def default_probes(self) -> int:
        return 1

    def arrange(self, training: Training) -> tuple[SortedStore, Parts]:
        centre, templates = (
            self._fixed_frame(training) if self.published else self._learned_frame(training)
        )
        measures = _measures(training.rows, centre, templates)
        cuts = self._even_cuts(measures) if self.published else self._quantile_cuts(measures)
        sections = np.array(
            [each.searchsorted(values) for each, values in zip(cuts, measures, strict=True)]
        )
        store = store_by_key(
            np.ravel_multi_index(tuple(sections), [len(each) + 1 for each in cuts])
        )

        # The outermost sections are open, so a query beyond the training range has a bucket too.
        edges = np.full((len(cuts), max(map(len, cuts)) + 2), np.inf, np.float32)
        edges[:, 0] = -np.inf
        for row, each in zip(edges, cuts, strict=True):
            row[1 : len(each) + 1] = each
        of_buckets = np.ascontiguousarray(sections.T[store.ids[store.offsets[:-1]]], np.uint8)
        return store, {
            "centre": centre,
            "templates": templates,
            "edges": edges,
            "sections": of_buckets,
        }

    def _fixed_frame(self, training: Training) -> tuple[Floats, Floats]:
        dimension, count = training.space.width, self.templates or 2
        covers = np.arange(dimension) * count // dimension == np.arange(count)[:, None]
        return np.zeros(dimension, np.float32), np.where(covers, -0.5, 0).astype(np.float32)

    def _learned_frame(self, training: Training) -> tuple[Floats, Floats]:
        per_shell = 2 * len(training.rows) ** 0.5 / (self.shells or 3)
        count = self.templates or max(1, round(log(per_shell, max(self.sections or 3, 2))))
        axes = training.quantizer.axes[: min(count, self.limits["templates"][1])]
        return training.quantizer.mean, (axes / AXIS_LENGTH).astype(np.float32)

    def _even_cuts(self, measures: Floats) -> list[NDArray[Any]]:
        def evenly(values: Floats, pieces: int) -> NDArray[Any]:
            return np.linspace(values.min(), values.max(), pieces + 1)[1:-1]

        shells = self.shells or 10
        shell_cuts = evenly(measures[0], shells)
        in_middle_shell = shell_cuts.searchsorted(measures[0]) == shells // 2
        products = measures[1:, in_middle_shell] if in_middle_shell.any() else measures[1:]
        return [shell_cuts, *(evenly(values, self.sections or 2) for values in products)]

    def _quantile_cuts(self, measures: Floats) -> list[NDArray[Any]]:
        pieces = [self.shells or 3] + [self.sections or 3] * (len(measures) - 1)
        return [
            np.quantile(values, np.arange(1, count) / count)
            for values, count in zip(measures, pieces, strict=True)
        ]


def _measures(rows: Floats, centre: Floats, templates: Floats) -> Floats:
    """The rows' norms, and then their dot products with each template."""
    measures = np.empty((1 + len(templates), len(rows)), np.float32)
    for start in range(0, len(rows), 4096):
        centred = rows[start : start + 4096] - centre
        measures[0, start : start + 4096] = np.sqrt(squared_lengths(centred))
        measures[1:, start : start + 4096] = templates @ centred.T
    return measures
