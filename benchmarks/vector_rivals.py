"""Each index as a family of settings, so that all are timed at their cheapest for one recall."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from timeit import repeat
from typing import Any, NamedTuple

import numpy as np

from benchmarks.timing import US, race
from benchmarks.vector_inputs import K, Task
from fuzzyhash import vectors

RECALL = 0.95
EFFORTS = sorted({round(1.2**power) for power in range(62)})
SHORTLISTS = (15, 20, 25, 30, 40, 50, 70, 100, 200)


class Setting(NamedTuple):
    name: str
    search: Callable[[np.ndarray], Any]  # rows of queries → their ids
    search_one: Callable[[np.ndarray], Any] | None = None  # where the index has a call for that

    def singly(self, queries: np.ndarray) -> list[Any]:
        if self.search_one:
            return [self.search_one(query) for query in queries]
        return [self.search(query)[0] for query in queries[:, None]]


Ladder = Callable[[int], Setting]  # more effort gives more recall


def least_reaching(ladder: Ladder, task: Task, recall: float) -> Setting | None:
    """Climb in long strides, which never tries a setting far dearer than the answer, then back."""

    def reaches(step: int) -> bool:
        return task.recall(ladder(EFFORTS[step]).search(task.queries)) >= recall

    before = -1.0
    for stride in range(0, len(EFFORTS), 4):
        reached = task.recall(ladder(EFFORTS[stride]).search(task.queries))
        if reached >= recall:
            shorter = filter(reaches, range(max(stride - 3, 0), stride))
            return ladder(EFFORTS[next(shorter, stride)])
        if (reached > 0.7 and before < reached < before + 0.0005) or reached == before > 0.7:
            break  # held back by its other knob
        before = reached
    return None


def _seconds(setting: Setting, task: Task) -> float:
    return min(repeat(partial(setting.search, task.queries), number=1, repeat=3))


def quickest(settings: Sequence[Setting | None], task: Task) -> Setting | None:
    return min(filter(None, settings), key=lambda setting: _seconds(setting, task), default=None)


def fastest(ladders: Sequence[Ladder], task: Task, recall: float = RECALL) -> Setting | None:
    return quickest([least_reaching(ladder, task, recall) for ladder in ladders], task)


def race_queries(task: Task, settings: Sequence[Setting | None], singles: int = 2000) -> None:
    if not settings[0]:
        raise RuntimeError(f"no setting of ours reaches the recall on {task.name}")
    few = task.queries[:singles]
    for title, count, runs in (
        (
            "a batch",
            len(task.queries),
            {s.name: partial(s.search, task.queries) for s in settings if s},
        ),
        ("single queries", len(few), {s.name: partial(s.singly, few) for s in settings if s}),
    ):
        race(
            f"{task.name}, {title}",
            runs,
            amount=count,
            unit="queries",
            remark=partial(recall_remark, task),
        )


def recall_remark(task: Task, _name: str, ids: object) -> str:
    return f"recall {task.recall(ids):.3f}"


def plot_curves(task: Task, curves: Mapping[str, Sequence[Setting | None]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 5), dpi=110, layout="constrained")
    axes = figure.subplots()
    for name, settings in curves.items():
        points = sorted(
            (task.recall(each.search(task.queries)), len(task.queries) / _seconds(each, task))
            for each in filter(None, settings)
        )
        axes.plot(*zip(*points, strict=True), "o-" if name.startswith(US) else "x--", label=name)
    axes.set(
        title=f"{task.name}, one thread",
        xlabel="recall@10",
        ylabel="queries a second",
        yscale="log",
    )
    axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside right upper", frameon=False, fontsize="small")
    figure.savefig(path)
    print(f"wrote {path}")


def our_ladders(task: Task, kind: str) -> Sequence[Ladder]:
    return ladders_of_ours(vectors.build(task.rows, kind=kind, probes=1))


def ladders_of_ours(index: Any, shortlists: Sequence[int] = SHORTLISTS) -> Sequence[Ladder]:
    def ladder(rerank: int, probes: int) -> Setting:
        def search(queries: np.ndarray) -> Any:
            return index.query(queries, K, probes=probes, rerank=rerank, threads=1)[1]

        return Setting(f"{US} {index.kind} {probes}/{rerank}", search, search)

    return [partial(ladder, rerank) for rerank in shortlists]


def faiss_index(task: Task, recipe: str) -> Any:
    import faiss

    index = faiss.index_factory(task.rows.shape[1], recipe)
    index.train(task.rows)
    index.add(task.rows)
    return index


def faiss_recipes(task: Task) -> list[str]:
    cells = 256 if len(task.rows) > 15_000 else 128
    return [
        f"PCA64,IVF{cells},SQ8,RFlat",
        f"PCA64,IVF{2 * cells},SQ8,RFlat",
        f"PCA128,IVF{cells},SQ8,RFlat",
        f"PCA64,IVF{cells},PQ32x4fs,RFlat",
        f"PCA128,IVF{cells},PQ64x4fs,RFlat",
        f"IVF{cells},Flat",
        "HNSW16",
    ]


def faiss_ladders(task: Task, recipe: str) -> Sequence[Ladder]:
    return ladders_of_faiss(faiss_index(task, recipe), recipe)


def ladders_of_faiss(
    index: Any, recipe: str, shortlists: Sequence[int] = SHORTLISTS
) -> Sequence[Ladder]:
    import faiss

    knob = "efSearch" if "HNSW" in recipe else "k_factor_rf" if "LSH" in recipe else "nprobe"
    applied: dict[str, float] = {}

    def ladder(rerank: int | None, effort: int) -> Setting:
        wanted = {knob: effort} | ({"k_factor_rf": rerank / K} if rerank else {})

        def search(queries: np.ndarray) -> Any:
            if applied != wanted:  # not on every call, which would slow its single queries
                for name, value in wanted.items():
                    faiss.ParameterSpace().set_index_parameter(index, name, value)
                applied.update(wanted)
            return index.search(queries, K)[1]

        return Setting(f"{recipe} {effort}" + (f"/{rerank}" if rerank else ""), search)

    two_knobs = knob == "nprobe" and "RFlat" in recipe
    return [partial(ladder, rerank) for rerank in (shortlists if two_knobs else [None])]


def annoy_index(task: Task, trees: int) -> Any:
    from annoy import AnnoyIndex

    index = AnnoyIndex(task.rows.shape[1], "euclidean")
    for number, row in enumerate(task.rows):
        index.add_item(number, row.tolist())
    index.build(trees, n_jobs=1)
    return index


def annoy_ladders(task: Task, trees: int) -> Sequence[Ladder]:
    index = annoy_index(task, trees)

    def ladder(effort: int) -> Setting:
        def search_one(query: np.ndarray) -> Any:
            return index.get_nns_by_vector(query.tolist(), K, search_k=100 * effort)

        name = f"annoy {trees} trees {100 * effort}"
        return Setting(name, lambda queries: list(map(search_one, queries)), search_one)

    return [ladder]
