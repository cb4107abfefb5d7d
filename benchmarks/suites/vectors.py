"""Vector search against faiss, annoy, SciPy, pykdtree and scikit-learn: 10 neighbours, one thread.

Approximate indexes, ours too, are timed at the fastest of their settings that reach the recall.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks import vector_inputs as inputs
from benchmarks import vector_rivals as rivals
from benchmarks.inputs import CACHE
from benchmarks.timing import US, race
from benchmarks.vector_inputs import K, Task
from benchmarks.vector_rivals import Setting, fastest, plot_curves, race_queries, recall_remark
from fuzzyhash import vectors

TASKS = (inputs.fashion, inputs.news)  # no default was chosen by looking at the second
APPROXIMATE = ("graph", "ivf", "forest", "hyperplane", "radial")


def _ours(task: Task, kind: str) -> Setting:
    index = vectors.build(task.rows, kind=kind)

    def search(queries: np.ndarray) -> np.ndarray:
        return index.query(queries, K, threads=1)[1]

    return Setting(f"{US} {kind}", search, search)


def _against_faiss(task: Task, kind: str, recipes: Sequence[str]) -> None:
    peers = [fastest(rivals.faiss_ladders(task, recipe), task) for recipe in recipes]
    race_queries(task, [fastest(rivals.our_ladders(task, kind), task), *peers])


def ivf() -> None:
    for load in TASKS:
        _against_faiss(load(), "ivf", rivals.faiss_recipes(load()))


def hyperplane() -> None:
    for load in TASKS:
        _against_faiss(load(), "hyperplane", [f"LSH{bits}rt,RFlat" for bits in (128, 256, 512)])


def forest() -> None:
    for task in (load() for load in TASKS):
        peers = [fastest(rivals.annoy_ladders(task, trees), task) for trees in (8, 24, 64)]
        race_queries(task, [fastest(rivals.our_ladders(task, "forest"), task), *peers])
        build = partial(vectors.build, task.rows, kind="forest")
        builders = {f"{US}, 8 trees": partial(build, probes=1), f"{US}, and tuning": build}
        builders |= {f"annoy, {n} trees": partial(rivals.annoy_index, task, n) for n in (8, 24)}
        race(f"{task.name}, building", builders, rounds=2)


def _kd_peers() -> dict:
    from pykdtree.kdtree import KDTree
    from scipy.spatial import cKDTree

    return {
        "SciPy": cKDTree,
        "SciPy, sliding midpoint": partial(cKDTree, balanced_tree=False, compact_nodes=False),
        "pykdtree": KDTree,
    }


def _tree_setting(name: str, tree) -> Setting:
    return Setting(name, lambda queries: tree.query(queries, k=K)[1])


def kdtree() -> None:
    task = inputs.uniform_points()
    peers = [_tree_setting(name, make(task.rows)) for name, make in _kd_peers().items()]
    race_queries(task, [_ours(task, "kdtree"), *peers])
    builders = {US: partial(vectors.build, kind="kdtree")} | _kd_peers()
    race("building", {name: partial(make, task.rows) for name, make in builders.items()})


def balltree() -> None:
    from sklearn.neighbors import BallTree

    for task in (inputs.clusters(), inputs.usps()):
        peers = [
            _tree_setting(f"scikit-learn, leaves of {size}", BallTree(task.rows, size))
            for size in (15, 40)
        ]
        race_queries(task, [_ours(task, "balltree"), *peers], singles=500)


def linear() -> None:
    for task in (load() for load in TASKS):
        flat = rivals.faiss_index(task, "Flat")
        peer = Setting("faiss flat", lambda queries, flat=flat: flat.search(queries, K)[1])
        race_queries(task, [_ours(task, "linear"), peer], singles=50)


def projected() -> None:
    task = inputs.two_scans()

    def peer(make) -> np.ndarray:
        return make(task.rows).query(task.queries, k=K)[1]

    runs = {US: lambda: _ours(task, "projected").search(task.queries)}
    runs |= {name: partial(peer, make) for name, make in _kd_peers().items()}
    race(f"{task.name}, building and querying", runs, remark=partial(recall_remark, task))


def usps() -> None:
    data = inputs.usps_arrays()
    kinds = {kind: {"kind": kind} for kind in ("ivf", "linear", "radial")}
    kinds["radial, as published"] = {"kind": "radial", "published": True}
    fitted = {
        name: vectors.KNNClassifier(K, threads=1, **options).fit(data["X_train"], data["y_train"])
        for name, options in kinds.items()
    }
    runs = {name: partial(each.predict, data["X_test"]) for name, each in fitted.items()}
    race("USPS, classifying", runs, amount=len(data["X_test"]), unit="digits")
    print("accuracy for K = 1…10")
    for name, classifier in fitted.items():
        predictions = classifier.predict_each(data["X_test"], range(1, K + 1)).values()
        print(f"  {name:<22}", *(f"{np.mean(each == data['y_test']):.1%}" for each in predictions))


def recall() -> None:
    print("recall asked → reported → on unseen queries")
    for task in (load() for load in (*TASKS, inputs.usps)):
        for kind in APPROXIMATE:
            index = vectors.build(task.rows, kind=kind, probes=1)
            results = [
                f"{asked} → {index.tune(asked).recall:.3f} → "
                f"{task.recall(index.query(task.queries)[1]):.3f}"
                for asked in (0.8, 0.95, 0.99)
            ]
            print(f"  {task.name:<15}{kind:<12}", *results, sep="   ", flush=True)


def plot() -> None:
    task = inputs.fashion()
    families = {f"{US} {kind}": partial(rivals.our_ladders, task, kind) for kind in APPROXIMATE}
    for recipe in (
        "PCA64,IVF256,SQ8,RFlat",
        "PCA128,IVF256,PQ64x4fs,RFlat",
        "HNSW16",
        "LSH256rt,RFlat",
    ):
        families[f"faiss {recipe}"] = partial(rivals.faiss_ladders, task, recipe)
    families["annoy, 24 trees"] = partial(rivals.annoy_ladders, task, 24)

    curves = {}
    for name, make in families.items():
        ladders = make()[::2]
        curves[name] = [fastest(ladders, task, aim) for aim in (0.8, 0.9, 0.95, 0.99)]
    plot_curves(task, curves, CACHE / "recall-speed.png")


CASES = [ivf, forest, hyperplane, kdtree, balltree, linear, projected, usps, recall, plot]
