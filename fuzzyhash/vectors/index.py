"""`VectorIndex`: queries, changes and saving, the same for every kind."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fuzzyhash.errors import InputError, OptionError, StorageError, options_of
from fuzzyhash.parallel import map_threads, thread_count
from fuzzyhash.vectors import storage
from fuzzyhash.vectors.among import Among, excluded_by
from fuzzyhash.vectors.changes import Changes, new_ids
from fuzzyhash.vectors.columns import Names, names_of, usable
from fuzzyhash.vectors.exact import MANY_QUERIES, Block, blocks_of, nearest_exactly
from fuzzyhash.vectors.kind import Kind, Parts
from fuzzyhash.vectors.kinds import make_kind
from fuzzyhash.vectors.kinds.linear import Linear
from fuzzyhash.vectors.recipe import MAX_EFFORT, Recipe, checked_effort
from fuzzyhash.vectors.searcher import Searcher
from fuzzyhash.vectors.space import SCALES, Floats, Space, as_numbers, widened
from fuzzyhash.vectors.tuning import Tuning

Ids = NDArray[np.int64]
Neighbours = tuple[Floats, Ids]

DEFAULT_RECALL = 0.95
_INFINITY = float("inf")
_PIECE = 1 << 19  # numbers in the queries that one thread takes at a time
_RADIUS_SLOTS = 1 << 22  # results that a radius search makes room for at a time
_LAYING_OUT = 256  # what a row costs a rebuild, in exact distances


class Pairs(NamedTuple):
    """Parallel arrays, sorted by `a` and then `b`, with a < b."""

    a: Ids
    b: Ids
    distances: Floats


@dataclass(slots=True)
class _Snapshot:
    """What a query reads. A change makes a new one, so that queries need no lock.

    Only marks of removal, and the searcher's added rows, may run ahead of it.
    """

    space: Space
    kind: Kind
    searcher: Searcher
    tuning: Tuning
    count: int
    added: Block
    removed: NDArray[np.bool_]
    is_crowded: bool  # with added rows
    among: Among | None = None

    def blocks(self) -> Iterator[Block]:
        yield from blocks_of(self.searcher.parts["rows"], self.searcher.parts["ids"], self.removed)
        yield from blocks_of(*self.added, self.removed)

    def only(self, ids: Any, k: int) -> "_Snapshot":
        """The fewer the rows, the longer a search and the shorter a scan of them."""
        excluded, laid_out = excluded_by(ids, self.removed), self.searcher.parts["ids"]
        rows = np.flatnonzero(~excluded.take(laid_out)).astype(np.uint32)
        searching = (self.tuning.scanned or 20 * k) * len(laid_out) / max(len(rows), 1)
        is_few = isinstance(self.kind, Linear) or len(rows) <= 2 * searching
        among = Among(excluded, rows, len(self.added[1]), is_few)
        count = len(excluded) - int(np.count_nonzero(excluded))
        return replace(self, count=count, removed=excluded, among=among)


class VectorIndex:
    """Made by `build` or `load`. Threads may share it: changes take turns, and queries go on."""

    def __init__(
        self,
        space: Space,
        recipe: Recipe,
        kind: Kind,
        searcher: Searcher,
        tuning: Tuning,
        changes: Changes,
    ) -> None:
        self._space, self._recipe, self._changes = space, recipe, changes
        self._scale = SCALES[space.metric]
        self._scanned = 0  # added rows, by queries, since the index became crowded
        self._changing = threading.RLock()
        self._is_ahead = False
        self._publish(kind, searcher, tuning)

    @property
    def kind(self) -> str:
        return self._now.kind.name

    @property
    def tuning(self) -> Tuning:
        return self._now.tuning

    @property
    def columns(self) -> Names:
        """The names of the coordinates, if they were given any."""
        return self._space.columns

    @property
    def metric(self) -> str:
        return self._space.metric

    @property
    def dimension(self) -> int:
        return self._space.dimension

    @property
    def recall(self) -> float | None:
        """As measured when tuning: 1.0 for an exact search, None where nothing was measured."""
        return self.tuning.recall

    def __len__(self) -> int:
        return self._now.count

    def __repr__(self) -> str:
        return f"<VectorIndex: {self.kind}, {len(self):,} × {self.dimension}, {self.metric}>"

    def __reduce__(self) -> tuple[Any, ...]:
        with self._changing:
            settings, arrays = self._state()
            return _restore, (settings, arrays | {"removed": arrays["removed"].copy()})

    def query(
        self,
        queries: ArrayLike,
        k: int = 10,
        *,
        among: ArrayLike | Iterable[int] | None = None,
        probes: int | None = None,
        rerank: int | None = None,
        threads: int | None = None,
    ) -> Neighbours:
        """The distances and ids of the min(k, len(self)) nearest vectors, nearest first.

        Rows of queries give a row each, and one lone vector gives flat arrays. `among` limits
        the search to some ids. `probes` and `rerank` replace those of `tuning` for this call.
        """
        if type(k) is not int or not 0 < k <= MAX_EFFORT:
            k = checked_effort("k", k)
        rows = self._space.rows(queries)
        latest = self._for_queries(rows) if self._now.is_crowded else self._now
        now = latest if among is None else latest.only(among, k)
        most = k if k <= now.count else now.count
        tuned_probes, tuned_rerank = now.tuning.effort(most)
        found = self._nearest(
            now,
            rows,
            most,
            _INFINITY,
            tuned_probes if probes is None else checked_effort("probes", probes),
            tuned_rerank if rerank is None else checked_effort("rerank", rerank),
            threads,
        )
        if (self._is_ahead or latest is not self._now) and (most < k or (found[1] < 0).any()):
            with self._changing:  # the number of neighbours changed during the search
                return self.query(
                    queries, k, among=among, probes=probes, rerank=rerank, threads=threads
                )
        return found

    def query_radius(
        self,
        queries: ArrayLike,
        radius: float,
        *,
        among: ArrayLike | Iterable[int] | None = None,
        threads: int | None = None,
    ) -> list[Neighbours]:
        """For each query, the distances and ids of all vectors within `radius`, nearest first."""
        rows = np.atleast_2d(self._space.rows(queries))
        now = self._for_queries(rows)
        now = now if among is None else now.only(among, 16)
        return self._within(now, rows, self._checked_radius(radius), threads)

    def pairs(self, radius: float, *, threads: int | None = None) -> Pairs:
        """Every two vectors of the index that lie within `radius` of each other."""
        radius = self._checked_radius(radius)
        now = self._uncrowded()
        found = [Pairs(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.float32))]
        for rows, ids in now.blocks():
            near = self._within(now, now.space.given(rows), radius, threads)
            distances, others = zip(*near, strict=True)
            a, b = np.repeat(ids.astype(np.int64), list(map(len, others))), np.concatenate(others)
            apart = a != b
            columns = np.minimum(a, b), np.maximum(a, b), np.concatenate(distances)
            found.append(Pairs._make(column[apart] for column in columns))
        a, b, between = map(np.concatenate, zip(*found, strict=True))
        # An approximate search may meet a pair from either end, or from both.
        _, firsts = np.unique(a.astype(np.uint64) << 32 | b.astype(np.uint64), return_index=True)
        return Pairs(a[firsts], b[firsts], between[firsts])

    def add(self, vectors: ArrayLike) -> Ids:
        """Return the new vectors' ids, which follow on from the last id ever given out.

        They are found at once, by an exact scan, until a `rebuild` is worth its time.
        """
        rows = np.atleast_2d(self._space.rows(vectors))
        with self._running_ahead():
            space = self._space.holding(rows)
            if space is not self._space:
                return self._rebuild(space, rows)
            ids = self._changes.add(space.stored(rows))
            self._settle()
        return ids

    def remove(self, ids: ArrayLike) -> None:
        """Remove one id or many; if one of them is not in the index, none."""
        with self._running_ahead():
            self._changes.remove(ids)
            self._settle()

    @contextmanager
    def _running_ahead(self) -> Iterator[None]:
        """For a change that searches may see before its snapshot is published."""
        with self._changing:
            self._is_ahead = True
            try:
                yield
            finally:
                self._is_ahead = False

    def rebuild(self) -> None:
        """Lay out and tune the live vectors afresh. Ids stay as they are."""
        with self._changing:
            if len(self):
                self._rebuild(self._space, self._space.given(self._changes.added[:0]))

    def _rebuild(self, space: Space, more: Floats) -> Ids:
        """In another space, perhaps, and with `more` rows, whose ids are returned."""
        more_ids = new_ids(len(self._changes.removed), len(more))
        blocks = [(self._space.given(rows), ids) for rows, ids in self._now.blocks()]
        rows, ids = map(np.concatenate, zip(*blocks, (more, more_ids), strict=True))
        del blocks
        order = ids.argsort()
        built = self._recipe.follow(space.stored(rows[order]), ids[order], space)
        removed = np.append(self._changes.removed, np.zeros(len(more), bool))
        self._space, self._changes, self._scanned = space, Changes.none(space.width, removed), 0
        self._publish(*built)
        return more_ids.astype(np.int64)

    def tune(self, recall: float, *, k: int = 10) -> Tuning:
        """Aim at another recall or k without building again."""
        with self._changing:
            self._recipe = replace(self._recipe, recall=recall, k=k, probes=None, rerank=None)
            kind, searcher = self._now.kind, self._now.searcher
            self._publish(
                kind,
                searcher,
                self._recipe.tuning_for(kind, kind.searcher(searcher.parts), self._space),
            )
            return self.tuning

    def save(self, path: storage.FilePath) -> None:
        """Write one file, which takes the place of `path` only when it is whole."""
        with self._changing:
            self._uncrowded()
            storage.write(path, *self._state())

    def _state(self) -> tuple[dict[str, Any], Parts]:
        settings = {
            "kind": self.kind,
            "metric": self.metric,
            "columns": self.columns,
            "dimension": self.dimension,
            "length": self._space.length,
            "recipe": asdict(self._recipe),
            "tuning": self.tuning._asdict(),
        }
        origin = {} if self._space.origin is None else {"origin": self._space.origin}
        return settings, self._now.searcher.parts | self._changes.arrays() | origin

    def _publish(self, kind: Kind, searcher: Searcher, tuning: Tuning) -> None:
        changes = self._changes
        added = changes.added, changes.added_ids
        laid_out = len(searcher.parts["ids"])
        any_removed = changes.live < laid_out + len(changes.added)
        searcher.set_changes(*added, changes.removed if any_removed else None)
        is_crowded = len(changes.added) > max(256, laid_out // 32)
        state = changes.live, added, changes.removed, is_crowded
        self._now = _Snapshot(self._space, kind, searcher, tuning, *state)

    def _settle(self) -> None:
        """A change rebuilds only when the index has doubled, which keeps its share constant."""
        now = self._now
        self._publish(now.kind, now.searcher, now.tuning)
        laid_out, added = len(now.searcher.parts["ids"]), len(self._changes.added)
        gone = laid_out + added - self._changes.live
        if added > max(256, laid_out) or gone > max(256, laid_out // 4):
            self.rebuild()

    def _for_queries(self, rows: Floats) -> _Snapshot:
        """Queries rebuild sooner: once scanning the added rows would have cost them as much."""
        if (now := self._now).is_crowded:
            self._scanned += len(now.added[1]) * (len(rows) if rows.ndim == 2 else 1)
            if self._scanned > _LAYING_OUT * now.count and self._changing.acquire(blocking=False):
                try:
                    return self._uncrowded()
                finally:
                    self._changing.release()
        return now

    def _uncrowded(self) -> _Snapshot:
        if self._now.is_crowded:
            self.rebuild()
        return self._now

    def _checked_radius(self, radius: Any) -> float:
        if hasattr(radius, "__float__") and radius >= (-_INFINITY if self._space.length else 0):
            return min(max(float(radius), -1e38), 1e38)
        raise OptionError(f"radius must be a distance of 0 or more, not {radius!r}")

    def _nearest(
        self,
        now: _Snapshot,
        rows: Floats,
        k: int,
        limit: float,
        probes: int,
        rerank: int,
        threads: int | None,
    ) -> Neighbours:
        space, search, scale = now.space, now.searcher.search, self._scale
        if space.length and rows.shape[-1] == space.dimension:
            squared, ids = self._nearest(now, space.sought(rows), k, limit, probes, rerank, threads)
            return space.negated_products(rows, squared), ids
        if rows.ndim == 1 or len(rows) < MANY_QUERIES or not k:
            if threads not in (None, 1):
                thread_count(threads)
            return search(rows, k, limit, probes, rerank, scale, now.among)[:2]
        share = -(-len(rows) // thread_count(threads))
        if isinstance(now.kind, Linear) and space.metric != "hamming":
            squared, ids = nearest_exactly(rows, now.blocks(), k, limit)
            return space.distances(squared), ids
        step = max(min(share, _PIECE // self.dimension), MANY_QUERIES)

        def search_piece(start: int) -> Neighbours:
            piece = rows[start : start + step]
            return search(piece, k, limit, probes, rerank, scale, now.among)[:2]

        if step >= len(rows):
            return search_piece(0)
        pieces = map_threads(search_piece, range(0, len(rows), step), threads)
        distances, ids = map(np.concatenate, zip(*pieces, strict=True))
        return distances, ids

    def _within(
        self, now: _Snapshot, rows: Floats, radius: float, threads: int | None, k: int = 16
    ) -> list[Neighbours]:
        """The k nearest within the radius, asked again with a larger k wherever all k were."""
        k, limit = min(k, now.count), now.space.limit(radius)
        step = max(_RADIUS_SLOTS // max(k, 1), 1)
        results: list[Neighbours] = []
        for start in range(0, len(rows), step):
            piece = rows[start : start + step]
            distances, ids = self._nearest(now, piece, k, limit, *now.tuning.effort(k), threads)
            counts = ((ids >= 0) & (distances <= np.float32(radius))).sum(axis=1)
            full = (counts == k) & (k < now.count)
            longer = iter(
                self._within(now, piece[full], radius, threads, max(8 * k, 1)) if full.any() else ()
            )
            results += [
                next(longer) if full[i] else (distances[i, :count].copy(), ids[i, :count].copy())
                for i, count in enumerate(counts.tolist())
            ]
        return results


def build(
    vectors: ArrayLike,
    *,
    kind: str = "auto",
    metric: str = "euclidean",
    recall: float = DEFAULT_RECALL,
    k: int = 10,
    probes: int | None = None,
    rerank: int | None = None,
    seed: int = 0,
    columns: Iterable[str] | None = None,
    **options: Any,
) -> VectorIndex:
    """Index a copy of the rows of `vectors`, whose ids are their row numbers.

    An approximate kind tunes itself to find the share `recall` of the true `k` nearest, unless
    `probes` or `rerank` is given. `options` are the kind's own; docs/vectors.md lists them.
    `columns` names the coordinates, as a data frame does by itself.
    """
    with options_of("build"):
        recipe = Recipe(kind, options, recall, k, probes, rerank, seed)
    given = as_numbers(vectors)
    space = Space.around(given, metric)
    space = replace(space, columns=names_of(vectors) if columns is None else usable(columns))
    rows = space.rows(given)
    space = space.holding(rows)
    built = recipe.follow(space.stored(rows), new_ids(0, len(given)), space)
    return VectorIndex(space, recipe, *built, Changes.none(space.width, np.zeros(len(given), bool)))


def load(path: storage.FilePath) -> VectorIndex:
    """Open a saved index by memory map, so that processes share one copy. Its checksum is read."""
    try:
        return _restore(*storage.read(path))
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise StorageError(f"{os.fspath(path)} is damaged ({error}): build it again") from None


def _restore(settings: dict[str, Any], arrays: Parts) -> VectorIndex:
    settings, parts = dict(settings), dict(arrays)  # a damaged header may hold any value
    changes = Changes(*(parts.pop(name) for name in Changes.ARRAYS))
    columns = usable(settings.get("columns", ()))  # format 1 has none, and 2 no dimension
    length, origin = float(settings.get("length", 0)), parts.pop("origin", None)
    width: int = widened(parts["rows"][:1]).shape[1]
    space = Space(settings["metric"], settings.get("dimension", width), origin, columns, length)
    recipe = Recipe(**settings["recipe"])
    kind = make_kind(settings["kind"], recipe.options)
    searcher = kind.searcher(parts)
    tuning = Tuning(**settings["tuning"])
    if not (
        space.width == width
        and (0 < length < 1e30 if space.metric == "inner_product" else length == 0)
        and (parts["rows"].dtype == np.uint64) == (space.metric == "hamming")
        and changes.fit(width, parts["ids"])
        and (space.origin is None or space.origin.shape == (space.dimension,))
        and kind.quantized == ("codes" in parts)
        and all(type(each) is int and 0 <= each < 2**40 for each in tuning[:3])
        and tuning.k
        and all(each is None or 0 <= each < 2**40 for each in tuning[3:])
    ):
        raise InputError("its settings do not fit its arrays")
    return VectorIndex(space, recipe, kind, searcher, tuning, changes)
