import numpy as np
import pytest

from fuzzyhash.duplicates.embeddings import group_embeddings, pair_embeddings


def listed(edges):
    return list(zip(edges.document.tolist(), edges.match.tolist(), strict=True))


@pytest.mark.parametrize("kind", [None, "ivf"])
def test_sample(corpora, kind):
    rows = np.load(corpora / "vectors/embeddings.npy")
    copies = [(50 + i, i) for i in range(10)]
    assert (
        listed(group_embeddings(rows, kind=kind))
        == listed(pair_embeddings(rows, kind=kind))
        == copies
    )


@pytest.mark.parametrize("threshold", [0.5, 0.9])
def test_groups_form_round_keepers_as_by_brute_force(threshold):
    rows = np.cumsum(np.random.default_rng(3).normal(size=(600, 12)), axis=0)  # one long chain
    rows -= rows.mean(axis=0)
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = units @ units.T
    keepers, expected = [0], []
    for row in range(1, len(rows)):
        closest = keepers[cosines[row, keepers].argmax()]
        if cosines[row, closest] >= threshold:
            expected.append((row, closest))
        else:
            keepers.append(row)
    edges = group_embeddings(rows, threshold=threshold)
    assert listed(edges) == expected
    np.testing.assert_allclose(edges.similarity, cosines[edges.document, edges.match], atol=2e-6)


def test_many_scaled_copies_are_one_group_at_threshold_1():
    rows = np.random.default_rng(0).normal(size=16) * np.arange(1, 50_001)[:, None]
    edges = group_embeddings(rows, threshold=1)
    assert (len(edges.match), set(edges.match), set(edges.similarity)) == (49_999, {0}, {1.0})
