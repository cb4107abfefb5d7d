"""The fastest libraries for embeddings, each as families of settings (see vector_rivals.py).

Their indexes take minutes to build, so each is kept in the cache, with the processor time it took.
"""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.inputs import CACHE
from benchmarks.vector_inputs import K, Task
from benchmarks.vector_rivals import (
    EFFORTS,
    Ladder,
    Setting,
    faiss_index,
    ladders_of_faiss,
    least_reaching,
)


class Rival(NamedTuple):
    name: str
    build: Callable[[Task], Any]
    save: Callable[[Any, str], Any]
    load: Callable[[str], Any]
    ladders: Callable[[Any], Sequence[Ladder]]

    def folder(self, task: Task) -> Path:
        return CACHE / "vector-indexes" / task.name / self.name

    def build_seconds(self, task: Task) -> float:
        record = self.folder(task) / "seconds"
        if not record.exists():
            record.parent.mkdir(parents=True, exist_ok=True)
            start = time.process_time()
            index = self.build(task)
            seconds = time.process_time() - start
            self.save(index, str(record.with_name("index")))
            record.write_text(str(seconds))
        return float(record.read_text())

    def opened(self, task: Task) -> Sequence[Ladder]:
        self.build_seconds(task)
        return self.ladders(self.load(str(self.folder(task) / "index")))

    def reaching(self, ladders: Sequence[Ladder], task: Task, recall: float) -> list[Setting]:
        """The least setting on each ladder, which is sought only once for a saved index."""
        record = self.folder(task) / f"settings-{recall}"
        if not record.exists():
            found = (least_reaching(ladder, task, recall) for ladder in ladders)
            record.write_text("\n".join(setting.name for setting in found if setting))
        settings = {each.name: each for ladder in ladders for each in map(ladder, EFFORTS)}
        return [settings[name] for name in record.read_text().splitlines()]


def symphony(bits: int, degree: int) -> Rival:
    from rabitqlib import SymqgIndex

    name = f"SymphonyQG {bits} bits, {degree} links"

    def build(task: Task) -> Any:
        index = SymqgIndex(task.rows.shape[1], nbits=bits, max_degree=degree, seed=0)
        index.add(task.rows, num_threads=1)
        return index

    def ladder(index: Any, effort: int) -> Setting:
        ef = K - 1 + effort  # it raises a smaller one to K
        return Setting(
            f"{name} {ef}", lambda queries: index.search(queries, K, ef, num_threads=1)[0]
        )

    return Rival(
        name, build, SymqgIndex.save, SymqgIndex.load, lambda index: [partial(ladder, index)]
    )


def scann() -> Rival:
    """As its guide advises: a tree, 2 dimensions to a 4-bit code, and exact reordering."""
    from scann import scann_ops_pybind as library

    def build(task: Task) -> Any:
        is_unit = np.allclose(np.linalg.norm(task.rows[:100], axis=1), 1, atol=1e-3)
        builder = library.builder(task.rows, K, "dot_product" if is_unit else "squared_l2")
        builder.set_n_training_threads(1)
        leaves = round(2 * len(task.rows) ** 0.5)
        soar = {"soar_lambda": 1.5, "spherical": True} if is_unit else {}
        tree = builder.tree(leaves, 10, 50 * leaves, quantize_centroids=True, **soar)
        threshold = 0.2 if is_unit else float("nan")
        return tree.score_ah(2, anisotropic_quantization_threshold=threshold).reorder(100).build()

    def save(index: Any, path: str) -> None:
        Path(path).mkdir(exist_ok=True)
        index.serialize(path)

    def ladder(index: Any, rerank: int, leaves: int) -> Setting:
        return Setting(
            f"ScaNN {leaves}/{rerank}",
            lambda queries: index.search_batched(queries, K, rerank, leaves)[0],
            lambda query: index.search(query, K, rerank, leaves)[0],
        )

    def ladders(index: Any) -> list[Ladder]:
        return [partial(ladder, index, rerank) for rerank in (20, 30, 50, 100)]

    return Rival("ScaNN", build, save, library.load_searcher, ladders)


def usearch(number: str) -> Rival:
    """Its 8-bit numbers fall short of the recall on E5."""
    from usearch.index import Index

    def build(task: Task) -> Any:
        index = Index(ndim=task.rows.shape[1], metric="l2sq", dtype=number)
        index.add(np.arange(len(task.rows)), task.rows, threads=1)
        return index

    def ladder(index: Any, effort: int) -> Setting:
        def search(queries: np.ndarray) -> Any:
            index.expansion_search = K - 1 + effort
            return index.search(queries, K, threads=1).keys

        return Setting(f"usearch {number} {K - 1 + effort}", search, search)

    return Rival(
        f"usearch {number}",
        build,
        Index.save,
        Index.restore,
        lambda index: [partial(ladder, index)],
    )


def faiss(recipe: str) -> Rival:
    import faiss

    return Rival(
        f"faiss {recipe}",
        partial(faiss_index, recipe=recipe),
        faiss.write_index,
        faiss.read_index,
        partial(ladders_of_faiss, recipe=f"faiss {recipe}", shortlists=(20, 30, 50, 100)),
    )
