"""Choose k on a validation split, and set a classifier against linear search."""

from collections.abc import Sequence
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fuzzyhash.errors import InputError
from fuzzyhash.vectors.classifier import KNNClassifier

HELD_OUT = 0.2  # the share of rows for validation, and for testing where no test set is given


class Labelled(NamedTuple):
    rows: NDArray[Any]
    labels: NDArray[Any]

    def take(self, which: NDArray[Any]) -> "Labelled":
        return Labelled(self.rows[which], self.labels[which])

    def split(self, first: int, seed: int) -> tuple["Labelled", "Labelled"]:
        """`first` random rows, and the rest. Each class is shared out in proportion."""
        shuffled = np.random.default_rng(seed).permutation(len(self.rows))
        _, classes, sizes = np.unique(
            self.labels[shuffled], return_inverse=True, return_counts=True
        )
        places = classes.argsort(kind="stable").argsort()
        ranks = places - (sizes.cumsum() - sizes)[classes]  # each row's, within its class
        order = shuffled[(ranks / sizes[classes]).argsort(kind="stable")]
        return self.take(np.sort(order[:first])), self.take(np.sort(order[first:]))

    def hold_out(self, seed: int) -> tuple["Labelled", "Labelled"]:
        if len(self.rows) < 2:
            raise InputError("too few labelled rows to hold some out for testing")
        return self.split(len(self.rows) - max(round(HELD_OUT * len(self.rows)), 1), seed)


class Outcome(NamedTuple):
    kind: str
    accuracy: dict[int, float]  # by k
    build_seconds: float
    query_seconds: float  # of one search for the largest k, and the votes


def assess(
    classifier: KNNClassifier, train: Labelled, test: Labelled, ks: Sequence[int]
) -> Outcome:
    started = perf_counter()
    classifier.set_params(k=max(ks)).fit(*train)
    built = perf_counter()
    predictions = classifier.predict_each(test.rows, ks)
    answered = perf_counter()
    accuracy = {k: float(np.mean(labels == test.labels)) for k, labels in predictions.items()}
    return Outcome(classifier.index_.kind, accuracy, built - started, answered - built)


class Comparison(NamedTuple):
    k: int  # the least of those that did best in validation
    validation: dict[int, float]  # empty if there was one k to choose from
    chosen: Outcome
    linear: Outcome


def compare(
    classifier: KNNClassifier, train: Labelled, test: Labelled, ks: Sequence[int], seed: int
) -> Comparison:
    """The test rows have no say in the choice of k."""
    validation = assess(classifier, *train.hold_out(seed), ks).accuracy if len(ks) > 1 else {}
    chosen = assess(classifier, train, test, ks)
    exact = KNNClassifier(kind="linear", metric=classifier.metric, threads=classifier.threads)
    linear = chosen if chosen.kind == "linear" else assess(exact, train, test, ks)
    return Comparison(
        max(sorted(ks), key=lambda k: validation.get(k, 0)), validation, chosen, linear
    )
