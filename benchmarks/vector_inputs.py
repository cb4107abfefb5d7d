"""The vectors that the benchmarks search: public sets, and generated ones."""

import gzip
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.inputs import data_file, debian_package, records

K = 10


class Task(NamedTuple):
    name: str
    rows: np.ndarray
    queries: np.ndarray
    reach: np.ndarray  # the distance to each query's true K-th neighbour

    def recall(self, ids) -> float:
        """Judged by true distances, so ties count; of as many queries as `ids` has rows."""
        hits = 0
        for query, reach, found in zip(self.queries, self.reach, ids, strict=False):
            found = np.unique(np.asarray(found, np.int64))
            distances = np.linalg.norm(self.rows[found[found >= 0]] - query.astype(float), axis=1)
            hits += (distances <= reach * (1 + 1e-6)).sum()
        return hits / (K * min(len(ids), len(self.reach)))


def task(name: str, rows: np.ndarray, queries: np.ndarray) -> Task:
    """The truth comes from scikit-learn, in double precision, for the first 2,000 queries."""
    from sklearn.neighbors import NearestNeighbors

    rows, queries = (np.ascontiguousarray(each, np.float32) for each in (rows, queries))
    exact = NearestNeighbors(n_neighbors=K).fit(rows.astype(float))
    return Task(name, rows, queries, exact.kneighbors(queries[:2000].astype(float))[0][:, -1])


def embedded(name: str, path: Path) -> Task:
    """The first 2,000 rows are the queries. The truth is kept in the cache beside the rows."""
    rows, truth = np.load(path), path.with_suffix(".reach.npy")
    queries, rows = rows[:2000], rows[2000:]
    if not truth.exists():
        closest = np.full((len(queries), K), -1, np.float32)
        nearest = np.zeros(closest.shape, np.int64)
        for start in range(0, len(rows), 4096):  # of unit vectors, by plain NumPy
            cosines = queries @ rows[start : start + 4096].T
            for query in np.flatnonzero(cosines.max(axis=1) > closest[:, -1]):
                better = np.flatnonzero(cosines[query] > closest[query, -1])
                both = np.append(closest[query], cosines[query, better])
                best = np.argsort(-both)[:K]
                closest[query], nearest[query] = (
                    both[best],
                    np.append(nearest[query], start + better)[best],
                )
        distances = np.linalg.norm(rows[nearest] - queries[:, None].astype(float), axis=2)
        np.save(truth, distances.max(axis=1))
    return Task(name, rows, queries, np.load(truth))


def _fashion_images(part: str) -> np.ndarray:
    path = next(debian_package("dataset-fashion-mnist").rglob(f"{part}-images-idx3-ubyte.gz"))
    return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16).reshape(-1, 784)


@cache
def fashion() -> Task:
    return task("Fashion-MNIST", _fashion_images("train"), _fashion_images("t10k")[:2000])


@cache
def usps_arrays() -> dict[str, np.ndarray]:
    return dict(np.load(data_file("data/usps.npz")))


@cache
def usps() -> Task:
    return task("USPS", usps_arrays()["X_train"], usps_arrays()["X_test"])


@cache
def news() -> Task:
    """Text embeddings of 256 floats: latent semantic analysis of the Reuters articles."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    texts = sorted({record["text"] for record in records("reuters21578") if record["text"]})
    weights = TfidfVectorizer(min_df=5, sublinear_tf=True).fit_transform(texts)
    rows = normalize(TruncatedSVD(256, n_iter=2, random_state=0).fit_transform(weights))
    np.random.default_rng(0).shuffle(rows)
    return task("Reuters LSA", rows[2000:], rows[:2000])


def uniform_points(count: int = 500_000, queries: int = 100_000) -> Task:
    points = np.random.default_rng(0).random((count + queries, 3))
    return task(f"{count:,} uniform points in 3-D", points[:count], points[count:])


def clusters(count: int = 100_000, queries: int = 2000) -> Task:
    random = np.random.default_rng(0)
    points = random.normal(0, 4, (200, 16))[random.integers(200, size=count + queries)]
    points += random.normal(size=points.shape)
    return task(f"{count:,} clustered points in 16-D", points[:count], points[count:])


def depth_scan(width: int, height: int, position: tuple[float, ...], seed: int) -> np.ndarray:
    """What a noisy depth camera at `position`, looking along z, sees of a room with balls in it."""
    x, y = np.meshgrid(np.linspace(-0.6, 0.6, width), np.linspace(-0.45, 0.45, height))
    rays = np.stack([x.ravel(), y.ravel(), np.ones(x.size)], axis=1)
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    ranges = ((np.sign(rays) * (2.5, 1.4, 6) - position) / rays).min(axis=1)
    for centre in np.random.default_rng(0).uniform((-2, -1, 2), (2, 1, 5), (12, 3)) - position:
        along = rays @ centre
        depth_squared = 0.3**2 - (centre @ centre - along**2)
        hit = depth_squared > 0
        ranges[hit] = np.minimum(ranges[hit], along[hit] - np.sqrt(depth_squared[hit]))
    ranges += np.random.default_rng(seed).normal(0, 0.003, len(rays))
    return position + rays * ranges[:, None]


def two_scans(width: int = 640, height: int = 480) -> Task:
    """A scan, queried with the next one from a centimetre away, as in scan matching."""
    first = depth_scan(width, height, (0, 0, 0), seed=1)
    second = depth_scan(width, height, (0.008, 0.002, 0.006), seed=2)
    return task(f"{width}×{height} depth scans", first, second)
