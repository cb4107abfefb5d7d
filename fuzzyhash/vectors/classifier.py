"""Classify by the vote of the nearest neighbours."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, OptionError, options_of, whole_number
from fuzzyhash.vectors.columns import names_of
from fuzzyhash.vectors.index import build
from fuzzyhash.vectors.space import as_numbers

VOTING_RECALL = 0.98


class KNNClassifier:
    """A multi-class k-nearest-neighbour classifier that scikit-learn takes for one of its own.

    A tied vote goes to the tied class with the nearest member. `options` go to `build`. The default
    recall is higher than there, which keeps accuracy close to that of an exact search.
    """

    def __init__(
        self,
        k: int = 5,
        *,
        kind: str = "auto",
        metric: str = "euclidean",
        recall: float = VOTING_RECALL,
        threads: int | None = None,
        **options: Any,
    ) -> None:
        self.k, self.kind, self.metric, self.recall = k, kind, metric, recall
        self.threads, self.options = threads, options

    def __repr__(self) -> str:
        return f"KNNClassifier(k={self.k!r}, kind={self.kind!r}, metric={self.metric!r})"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS} | self.options

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            (vars(self) if name in _PARAMETERS else self.options)[name] = value
        return self

    def __sklearn_tags__(self) -> Any:
        # Only scikit-learn calls this, so it is there to be imported.
        from sklearn.utils import ClassifierTags, Tags, TargetTags  # type: ignore[import-untyped,import-not-found,unused-ignore]

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        k = whole_number("k", self.k, 1)
        vectors = as_numbers(X)
        labels = _checked_labels(y, len(np.atleast_1d(vectors)))
        try:
            classes, votes = np.unique(labels, return_inverse=True)
        except TypeError:
            raise InputError("labels must be all numbers or all text, with none missing") from None
        options: dict[str, Any] = {"columns": names_of(X), **self.options}
        with options_of("KNNClassifier"):
            self.index_ = build(
                vectors, kind=self.kind, metric=self.metric, recall=self.recall, k=k, **options
            )
        self.classes_, self._votes, self.n_features_in_ = classes, votes, self.index_.dimension
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.predict_each(X, [self.k])[self.k]

    def predict_each(self, X: ArrayLike, ks: Iterable[int]) -> dict[int, NDArray[Any]]:
        """The predictions for each of several k, from one search for the largest."""
        wanted = [whole_number("k", k, 1) for k in ks]
        votes = self._neighbours_votes(X, max(wanted, default=1))
        return {k: self.classes_[_winners(votes[:, :k])] for k in wanted}

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's share of the vote, in the order of `classes_`."""
        votes = self._neighbours_votes(X, self.k)
        shares = np.zeros((len(votes), len(self.classes_)))
        np.add.at(shares, (np.arange(len(votes))[:, None], votes), 1)
        return shares / max(votes.shape[1], 1)

    def score(self, X: ArrayLike, y: ArrayLike) -> float:
        """The share of rows that are given their label."""
        predicted = self.predict(X)
        return float(np.mean(predicted == _checked_labels(y, len(predicted))))

    def _neighbours_votes(self, X: ArrayLike, k: int) -> NDArray[np.intp]:
        if not hasattr(self, "index_"):
            raise OptionError("this classifier has no training vectors yet: call fit(X, y) first")
        return self._votes[np.atleast_2d(self.index_.query(X, k, threads=self.threads)[1])]


_PARAMETERS = ("k", "kind", "metric", "recall", "threads")


def _checked_labels(y: ArrayLike, count: int) -> NDArray[Any]:
    labels = np.asarray(y)
    if labels.shape not in ((count,), (count, 1)):
        raise InputError(f"{count:,} vectors need as many labels, not the shape {labels.shape}")
    labels = labels.ravel()
    if labels.dtype.kind == "f" and np.isnan(labels).any():
        raise InputError(f"the label of row {np.isnan(labels).argmax()} is NaN")
    return labels


def _winners(votes: NDArray[np.intp]) -> NDArray[np.intp]:
    rows = np.arange(len(votes))
    nearest_of_most = np.empty(len(votes), np.intp)
    step = max(1, (1 << 18) // (int(votes.max(initial=0)) + 1))  # bounds the table of tallies
    for start in range(0, len(votes), step):
        some = votes[start : start + step]
        ballots = some * len(some) + rows[: len(some), None]  # one number for a class in a row
        nearest_of_most[start : start + step] = np.bincount(ballots.ravel())[ballots].argmax(axis=1)
    return votes[rows, nearest_of_most]
