import numpy as np
import pytest

from fuzzyhash import FuzzyHashError
from fuzzyhash.sources.vectors import read_vectors
from fuzzyhash.vectors import KNNClassifier


@pytest.fixture(scope="module")
def waves(corpora):
    return read_vectors(str(corpora / "vectors/waves.csv"))[:2]


def test_votes_and_ties():
    classifier = KNNClassifier(k=4).fit([[0], [1], [2], [3], [9]], list("baabc"))
    each = classifier.predict_each([[-1]], [1, 2, 3, 4])
    assert [each[k][0] for k in (1, 2, 3, 4)] == list("bbab")
    assert classifier.predict_proba([[-1]]).tolist() == [[0.5, 0.5, 0]]


def test_slips():
    with pytest.raises(FuzzyHashError, match="call fit"):
        KNNClassifier().predict([[1]])
    with pytest.raises(FuzzyHashError, match="as many labels"):
        KNNClassifier().fit([[1], [2]], [1])


def test_agrees_with_scikit_learn_and_works_in_it(waves):
    pytest.importorskip("sklearn")
    from sklearn.model_selection import GridSearchCV
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    rows, labels = waves
    ours, theirs = (
        make(5).fit(rows[:300], labels[:300]) for make in (KNNClassifier, KNeighborsClassifier)
    )
    np.testing.assert_allclose(ours.predict_proba(rows[300:]), theirs.predict_proba(rows[300:]))

    pipeline = make_pipeline(StandardScaler(), KNNClassifier(kind="kdtree", leaf_size=8))
    search = GridSearchCV(pipeline, {"knnclassifier__k": [3, 250]}, cv=3).fit(rows, labels)
    assert search.best_params_ == {"knnclassifier__k": 3}
    assert search.score(rows, labels) > 0.7


def test_usps_digits(outside):
    usps = np.load(outside("data/usps.npz"))

    def accuracies(**options):
        classifier = KNNClassifier(10, **options).fit(usps["X_train"], usps["y_train"])
        each = classifier.predict_each(usps["X_test"], range(1, 11))
        return np.array([(labels == usps["y_test"]).mean() for labels in each.values()])

    linear, published = accuracies(kind="linear"), accuracies(kind="radial", published=True)
    assert linear[0] == pytest.approx(0.944, abs=0.001)
    assert (published > 0.87).all()
    assert (linear - published < 0.08).all()
    assert (linear - accuracies(kind="ivf") < 0.005).all()
