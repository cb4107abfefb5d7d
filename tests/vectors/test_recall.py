import numpy as np
import pytest

from fuzzyhash import vectors


@pytest.mark.parametrize("kind", ["ivf", "graph", "forest", "hyperplane", "radial"])
@pytest.mark.parametrize("copies", [[12_000] + [1] * 2999, 5], ids=["of one row", "of each row"])
def test_copies_do_not_inflate_the_recall(kind, copies):
    random = np.random.default_rng(1)
    points = random.normal(size=(3500, 12)) @ random.normal(size=(12, 24))
    rows, unseen = np.repeat(points[:3000], copies, axis=0), points[3000:]
    reach = vectors.build(rows, kind="linear").query(unseen)[0][:, -1:] * 1.00001
    index = vectors.build(rows, kind=kind)
    for aim in (0.95, 0.8):
        assert index.tune(aim).recall >= aim
        assert (index.query(unseen)[0] <= reach).mean() == pytest.approx(index.recall, abs=0.04)
