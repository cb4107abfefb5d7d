"""What every kind of index promises, checked against brute force in double precision."""

import pickle
from copy import copy as shallow_copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fuzzyhash import InputError, InputTypeError, OptionError, vectors
from fuzzyhash.vectors.recipe import Recipe

EXACT = ("auto", "linear", "kdtree", "balltree", "projected")


@pytest.fixture(params=vectors.KINDS)
def kind(request):
    return request.param


def sample(kind, count, seed=0):
    """Rows that lie near a space of six dimensions, as real data tend to."""
    dimension = 3 if kind == "projected" else 77
    basis = np.random.default_rng(99).normal(size=(6, dimension))
    random = np.random.default_rng(seed)
    rows = random.normal(size=(count, 6)) @ basis + random.normal(0, 0.3, (count, dimension))
    return rows.astype(np.float32)


def true_distances(queries, rows, metric="euclidean"):
    queries, rows = np.asarray(queries, np.float64), np.asarray(rows, np.float64)
    if metric == "cosine":
        lengths = np.outer(np.linalg.norm(queries, axis=1), np.linalg.norm(rows, axis=1))
        return 1 - queries @ rows.T / lengths
    return np.array([np.linalg.norm(rows - query, axis=1) for query in queries])


def checked_recall(found, truth):
    distances, ids = found
    assert (ids >= 0).all()
    assert all(len(set(row)) == len(row) for row in ids.tolist())
    assert (np.diff(distances) >= 0).all()
    really = np.take_along_axis(truth, ids, axis=1)
    np.testing.assert_allclose(distances, really, rtol=1e-4, atol=1e-6)
    return (really <= np.sort(truth)[:, [ids.shape[1] - 1]] * (1 + 1e-5) + 1e-7).mean()


def reloaded(index, folder):
    index.save(folder / "index")
    return vectors.load(folder / "index")


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_recall_on_unseen_queries_fresh_and_reloaded(kind, metric, tmp_path):
    rows, queries = sample(kind, 2000), sample(kind, 300, seed=1)
    index = vectors.build(rows, kind=kind, metric=metric, recall=0.9)
    found = index.query(queries, threads=1)
    recall = checked_recall(found, true_distances(queries, rows, metric))
    assert recall == 1 if kind in EXACT else recall >= 0.88
    assert abs(index.recall - recall) < 0.03
    for copy in (reloaded(index, tmp_path), pickle.loads(pickle.dumps(index))):
        assert (copy.kind, copy.metric, copy.tuning) == (index.kind, metric, index.tuning)
        np.testing.assert_array_equal(copy.query(queries, threads=3), found)
    for number in range(5):
        np.testing.assert_array_equal(index.query(queries[number])[1], found[1][number])


@pytest.mark.parametrize("count", [1, 2, 200])
def test_min_of_k_and_n_distinct_ids(kind, count):
    rows, queries = sample(kind, count), sample(kind, 20, seed=1)
    index = vectors.build(rows, kind=kind)
    for k in (1, 20, 500):
        found = index.query(queries, k)
        assert found[1].shape == (20, min(k, count))
        checked_recall(found, true_distances(queries, rows))
    assert index.query(queries[:0], 1)[1].shape == (0, 1)


def test_short_results_are_filled_up(kind):
    rows, queries = sample(kind, 500), sample(kind, 20, seed=1) * 50
    found = vectors.build(rows, kind=kind).query(queries, 100, probes=1, rerank=1)
    checked_recall(found, true_distances(queries, rows))


@pytest.mark.parametrize("bad", [np.nan, np.inf, 0, 1e300])
def test_bad_rows_are_refused_by_number(kind, bad):
    rows = sample(kind, 50).astype(np.float64)
    metric = "cosine" if bad == 0 else "euclidean"
    index = vectors.build(rows, kind=kind, metric=metric)
    rows[7] = bad
    for refuse in (index.add, index.query, lambda x: vectors.build(x, kind=kind, metric=metric)):
        with pytest.raises(InputError, match="row 7 "):
            refuse(rows)
    with pytest.raises(InputError, match="row 0 has 2 numbers"):
        index.add([[1, 2]])
    assert len(index) == 50
    assert index.add(rows[0]).tolist() == [50]


@pytest.mark.parametrize("extra", [30, 700], ids=["waiting", "rebuilt"])
def test_add_remove_add_save_load(kind, extra, tmp_path):
    rows = sample(kind, 600 + 2 * extra)
    index = vectors.build(rows[:600], kind=kind)
    assert index.add(rows[600 : 600 + extra]).tolist() == list(range(600, 600 + extra))
    removed = np.arange(0, 600 + extra, 3)
    index.remove(removed)
    index.add(rows[600 + extra :])
    live = np.setdiff1d(np.arange(len(rows)), removed)
    for each in (index, reloaded(index, tmp_path)):
        distances, ids = each.query(rows, 5)
        assert len(each) == len(live)
        assert (ids[live, 0] == live).all()
        assert not distances[live, 0].any()
        assert not np.isin(ids, removed).any()
        with pytest.raises(InputError, match="id 3"):
            each.remove([1, 3])
        assert len(each) == len(live)


def test_an_emptied_index_can_be_filled_again(kind, tmp_path):
    rows = sample(kind, 300)
    index = vectors.build(rows, kind=kind)
    index.remove(range(300))
    index = reloaded(index, tmp_path)
    assert index.query(rows)[1].shape == (300, 0)
    assert len(index.query_radius(rows[0], 5)[0][1]) == len(index.pairs(5).a) == 0
    index.add(rows[:2])
    assert index.query(rows[1])[1].tolist() == [301, 300]


def test_equal_vectors(kind):
    rows = sample(kind, 300)
    rows[200] = rows[3]
    distances, ids = vectors.build(rows, kind=kind).query(rows[3], 2)
    assert (distances.tolist(), ids.tolist()) == ([0, 0], [3, 200])
    same = np.tile(rows[0], (300, 1))
    assert checked_recall(vectors.build(same, kind=kind).query(same[:20]), np.zeros((20, 300))) == 1


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1e10)])
def test_far_from_the_origin(kind, dtype, offset, tmp_path):
    rows = sample(kind, 700).astype(dtype) + dtype(offset)
    index = reloaded(vectors.build(rows[:600], kind=kind), tmp_path)
    recall = checked_recall(index.query(rows[600:]), true_distances(rows[600:], rows[:600]))
    assert recall >= (1 if kind in EXACT else 0.92)


def test_whole_numbers_stored_as_bytes(kind):
    rows = (sample(kind, 700) * 10 + 128).clip(0, 255).astype(np.uint8)
    index = vectors.build(rows[:600], kind=kind)
    for queries in (rows[600:], rows[600:] + 0.25, rows[600:] - 3.0):
        recall = checked_recall(index.query(queries), true_distances(queries, rows[:600]))
        assert recall >= (1 if kind in EXACT else 0.9)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_radius_and_pairs(kind, metric):
    rows = sample(kind, 400)
    truth = true_distances(rows, rows, metric)
    ordered = np.unique(truth)[4000:4500]
    radius = ordered[np.diff(ordered).argmax() :][:2].mean()  # no pair is on the edge
    index = vectors.build(rows, kind=kind, metric=metric)
    near = {(a, b) for a, (_, ids) in enumerate(index.query_radius(rows, radius)) for b in ids}
    pairs = index.pairs(radius)
    np.testing.assert_allclose(pairs.distances, truth[pairs.a, pairs.b], rtol=1e-4, atol=1e-6)
    listed = list(zip(pairs.a.tolist(), pairs.b.tolist(), strict=True))
    assert listed == sorted(set(listed))
    for found, true in ((near, truth <= radius), (set(listed), np.triu(truth <= radius, 1))):
        assert found <= set(map(tuple, np.argwhere(true).tolist()))
        assert len(found) >= true.sum() * (1 if kind in EXACT else 0.9)
    assert index.query_radius(rows[5], 0)[0][1].tolist() == [5]


@pytest.mark.parametrize("kind", EXACT[1:])
@given(
    points=arrays(
        np.int8,
        st.tuples(st.integers(2, 120), st.just(3)),
        fill=st.nothing(),
        elements=st.integers(-4, 4),
    ),
    k=st.integers(1, 30),
)
def test_exact_kinds_on_a_crowded_lattice(kind, points, k):
    options = {"linear": {}, "projected": {"cell_size": 1}}.get(kind, {"leaf_size": 2})
    rows, queries = points[::2], points[1::2]
    found = vectors.build(rows, kind=kind, **options).query(queries, k)
    assert checked_recall(found, true_distances(queries, rows)) == 1


def test_tuning_again_and_knobs():
    rows, queries = sample("ivf", 3000), sample("ivf", 300, seed=1)
    truth = true_distances(queries, rows)
    index = vectors.build(rows, kind="ivf", probes=1, cells=200)
    assert index.recall is None
    assert checked_recall(index.query(queries), truth) < 0.7
    assert index.tune(0.99).recall >= 0.99
    assert checked_recall(index.query(queries), truth) >= 0.97
    index.tune(1)
    assert checked_recall(index.query(queries), truth) == 1


def test_auto_goes_by_size_dimension_and_whether_approximation_pays():
    noise = np.random.default_rng(0).normal(size=(10_500, 24))
    assert vectors.build(noise[:, :3]).kind == "kdtree"
    assert vectors.build(noise[:500]).kind == vectors.build(noise).kind == "linear"
    assert vectors.build(sample("ivf", 10_500)).kind == "graph"


@pytest.mark.parametrize(
    ("rows", "options", "error", "message"),
    [
        ([[1, 2], [3]], {}, InputError, "row 1 has 1"),
        ([1, 2], {}, InputError, "2-D"),
        ([[1e-30], [2e-30]], {}, InputError, "scale them up"),
        ("vectors.npy", {}, InputTypeError, "real numbers"),
        ([[1, 2]], {"kind": "hnsw"}, OptionError, "one of auto"),
        ([[1, 2]], {"metric": "manhattan"}, OptionError, "cosine"),
        ([[1, 2]], {"recall": 95}, OptionError, "at most 1"),
        ([[1, 2]], {"kind": "ivf", "trees": 3}, OptionError, "cells"),
        ([[1, 2]], {"kind": "forest", "trees": 0}, OptionError, "from 1 to"),
        ([[1, 2]], {"kind": "projected"}, OptionError, "3-D"),
    ],
)
def test_slips_are_named(rows, options, error, message):
    with pytest.raises(error, match=message):
        vectors.build(rows, **options)


@pytest.mark.parametrize("noise", [0, 0.05, 3])
@pytest.mark.parametrize("offset", [0, 1000])
def test_large_exact_batches_lose_nothing_to_their_bounds(noise, offset):
    random = np.random.default_rng(0)
    rows = random.normal(size=(6000, 12)) @ random.normal(size=(12, 160))
    rows = (rows + random.normal(0, noise, rows.shape) + offset).astype(np.float32)
    rows[-200:] = rows[:200] + random.normal(0, 1e-3, (200, 160))  # twins, met last
    rows[3000] *= 50
    queries = rows[:400]
    found = vectors.build(rows, kind="linear").query(queries, k=2)
    assert checked_recall(found, true_distances(queries, rows)) == 1


def test_a_forest_splits_rows_of_very_unequal_lengths():
    random = np.random.default_rng(0)
    rows = random.normal(size=(10_100, 6)) @ random.normal(size=(6, 48))
    rows = (rows * np.exp(random.normal(0, 2, (len(rows), 1)))).astype(np.float32)
    queries, rows = rows[:100], rows[100:]
    found = vectors.build(rows, kind="forest", probes=8, rerank=len(rows)).query(queries)
    assert checked_recall(found, true_distances(queries, rows)) > 0.9


def test_a_copy_changes_apart_from_its_original(kind):
    rows = sample(kind, 140)
    index = vectors.build(rows[:100], kind=kind)
    for row in rows[100:120]:
        index.add(row)
    other = shallow_copy(index)
    assert index.add(rows[120:130]).tolist() == other.add(rows[130:]).tolist()
    other.remove([105, 105])
    assert (len(index), len(other)) == (130, 129)
    assert index.query(rows[100:130], k=1)[1].ravel().tolist() == list(range(100, 130))
    assert other.query(rows[130:], k=1)[1].ravel().tolist() == list(range(120, 130))


def bits(rows):
    return np.packbits(rows[:, :72] > 0, axis=1)


@pytest.mark.parametrize("metric", ["inner_product", "hamming"])
@pytest.mark.parametrize("kind", [kind for kind in vectors.KINDS if kind != "projected"])
def test_other_metrics_through_every_change(kind, metric, tmp_path):
    rows, queries = sample(kind, 1600), sample(kind, 200, seed=1)
    rows[-1] *= 3  # longer than any that the index was built for
    if metric == "hamming":
        rows, queries = bits(rows), bits(queries)
        truth = np.unpackbits(queries[:, None] ^ rows, axis=2).sum(axis=2)
    else:
        queries[0] = 0
        truth = -queries.astype(float) @ rows.T
    index = vectors.build(rows[:1500], kind=kind, metric=metric)
    assert index.add(rows[1500:1590]).tolist() == list(range(1500, 1590))
    index = reloaded(index, tmp_path)
    assert index.add(rows[1590:]).tolist() == list(range(1590, 1600))
    for each in (index, reloaded(index, tmp_path)):
        distances, ids = each.query(queries)
        np.testing.assert_allclose(distances, np.take_along_axis(truth, ids, axis=1), atol=5e-3)
        recall = (distances <= np.sort(truth)[:, [9]] + 5e-3).mean()
        assert recall >= (1 if kind in EXACT else 0.92)
        assert each.query(queries[1])[1].tolist() == ids[1].tolist()
    radius = np.sort(truth[1])[30] + 0.01
    [(_, near)] = index.query_radius(queries[1], radius)
    assert set(near) <= set(np.flatnonzero(truth[1] <= radius))
    assert len(near) >= (31 if kind in EXACT else 20)


def test_hamming_takes_only_packed_bits():
    with pytest.raises(InputTypeError, match="packbits"):
        vectors.build([[0.0, 1.0]], metric="hamming")
    index = vectors.build(np.array([[1, 0], [3, 0], [255, 1]], np.uint8), metric="hamming")
    assert [column.tolist() for column in index.pairs(1)] == [[0], [1], [1]]
    with pytest.raises(InputError, match="1 bytes, but indexed vectors have 2"):
        index.query(np.zeros(1, np.uint8))


def test_among_keeps_the_recall(kind):
    rows, queries = sample(kind, 6100), sample(kind, 100, seed=1)
    index = vectors.build(rows[:6000], kind=kind)
    index.add(rows[6000:])
    index.remove([0, 6001])
    truth = true_distances(queries, rows)
    chance = np.random.default_rng(2).random(len(rows))
    for order in (chance, rows[:, 0]):  # the second leaves most queries far from any allowed row
        for share in (0.01, 0.5, 0.9):
            allowed = order <= np.quantile(order, share)
            found = index.query(queries, among=np.flatnonzero(allowed))
            np.testing.assert_array_equal(index.query(queries[3], among=allowed)[1], found[1][3])
            allowed[[0, 6001]] = False
            recall = checked_recall(found, np.where(allowed, truth, np.inf))
            assert recall >= (1 if kind in EXACT else 0.92)
    assert index.query(rows[5], among={5, 0, 6050})[1].tolist() == [5, 6050]
    assert index.query(queries, among=[])[1].shape == (100, 0)
    assert index.query_radius(rows[5], 1e9, among=[7])[0][1].tolist() == [7]
    for wrong in ([-1], [6100], [True], [0.5]):
        with pytest.raises((InputError, InputTypeError), match="among"):
            index.query(queries, among=wrong)


def test_adds_rebuild_seldom_and_many_queries_sooner(monkeypatch):
    rows, laid_out, follow = sample("ivf", 4000), [], Recipe.follow
    index = vectors.build(rows[:1], kind="ivf", probes=4)
    monkeypatch.setattr(Recipe, "follow", lambda *all: laid_out.append(len(all[1])) or follow(*all))
    for row in rows[1:]:
        index.add(row)
    assert sum(laid_out) < 2 * len(rows)
    index.query(rows[0])
    assert laid_out[-1] < len(rows)
    index.query(rows)
    assert laid_out[-1] == len(rows)


def test_a_graph_joins_many_tight_clusters():
    random = np.random.default_rng(0)
    centres = random.normal(size=(300, 8)) @ random.normal(size=(8, 40))
    rows = centres[np.arange(12_300) % 300] + random.normal(0, 0.2, (12_300, 40))
    index = vectors.build(rows[300:], kind="graph")
    assert index.tuning.scanned < 1000
    assert checked_recall(index.query(rows[:300]), true_distances(rows[:300], rows[300:])) > 0.92
