from concurrent.futures import ThreadPoolExecutor
from threading import Thread

import numpy as np
import pytest

from fuzzyhash import vectors

ROWS = np.random.default_rng(0).normal(size=(2100, 8)).astype(np.float32)


@pytest.mark.parametrize("kind", ["linear", "kdtree", "ivf"])
def test_every_add_gets_its_own_id(kind, eager_threads):
    index = vectors.build(ROWS[:100], kind=kind, recall=1)

    def add(row):
        (id,) = index.add(row)
        assert index.query(row, 1)[1] == id
        return id

    with ThreadPoolExecutor(4) as pool:
        ids = list(pool.map(add, ROWS[100:]))
    assert sorted(ids) == list(range(100, 2100))
    assert index.query(ROWS[100:], 1)[1].ravel().tolist() == ids


@pytest.mark.parametrize("kind", ["linear", "kdtree", "ivf"])
def test_queries_beside_every_change(kind, tmp_path, eager_threads):
    index = vectors.build(ROWS[:100], kind=kind)

    def work(turn):
        added = index.add(ROWS[100 + 10 * turn :][:10])
        for ids in (index.query(ROWS[0], 999)[1], *index.query(ROWS[:16], 999)[1]):
            assert ids.min() >= 0
            assert len(set(ids)) == len(ids)
            assert {*range(100), *added} <= set(ids)
        assert 0 in index.query_radius(ROWS[0], 0.1)[0][1]
        index.remove(added)
        if turn % 10 == 0:
            index.tune(0.9)
            index.rebuild()
            index.save(tmp_path / "index")
            assert len(vectors.load(tmp_path / "index")) % 10 == 0

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(100)))
    assert len(index) == 100


def test_a_query_in_the_middle_of_an_add_loses_no_row(monkeypatch):
    index, answers = vectors.build(ROWS[:100], kind="kdtree"), []
    query = Thread(target=lambda: answers.append(index.query(ROWS[0], 999)[1]))
    snapshot = vectors.index._Snapshot

    def published_late(*fields):
        query.start()
        query.join(0.3)  # it ends at once unless it waits for the add
        return snapshot(*fields)

    monkeypatch.setattr(vectors.index, "_Snapshot", published_late)
    index.add(ROWS[100:110])
    query.join()
    assert sorted(answers[0]) == list(range(110))
