"""`Index`: digests by id, in memory or in one file, searched by similarity."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from fuzzyhash.digests.digest import Digest
from fuzzyhash.digests.methods import without_length
from fuzzyhash.errors import InputTypeError, NoDigestError, options_of
from fuzzyhash.features.shingle import is_table, refusal
from fuzzyhash.matches import Match, Pair
from fuzzyhash.parallel import thread_count
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.search.entries import (
    Entries,
    GivenSettings,
    Setup,
    is_unwritten,
    open_file,
    open_memory,
)
from fuzzyhash.search.hits import Limit

if TYPE_CHECKING:
    from fuzzyhash.search.folders import Added


class Index:
    """Holds one digest for each id. Wherever data is taken, a `Digest` will do.

    Results equal brute force over the digests, except that MinHash may miss 0.1% of the pairs that
    lie right at the threshold. Threads may share an index, and processes may share a file.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        method: str | None = None,
        threshold: float | None = None,
        max_distance: float | None = None,
        create: bool = True,
        **options: Any,
    ) -> None:
        """Open the file at `path`, or start an index in memory.

        `threshold` or `max_distance` is the default of searches, and the one that a new index is
        laid out for. `options` are those of the method's function, such as `shingle` and `size`.
        What is not named comes from the file, or else is MinHash with its defaults.

        A missing file is made at once if a setting is named. If none is, the first add makes it,
        and a search before that fails, since the path was probably mistyped.
        """
        if not (path is None or isinstance(path, (str, os.PathLike))):
            raise InputTypeError(f"expected the path of an index, not {type(path).__name__}")
        Limit(threshold, max_distance)
        limit = _given(threshold=threshold, max_distance=max_distance)
        self.path = path
        self._given_settings = GivenSettings(method, limit, _given(**options))
        self._opening = threading.Lock()
        self._entries: Entries | None = None
        if path is None or not create or any(self._given_settings) or not is_unwritten(path):
            with options_of("Index"):
                self._open(create)

    @property
    def method(self) -> str:
        self._open()
        return self._setup.packer.method

    @property
    def options(self) -> dict[str, Any]:
        """What to pass to the method's function for a digest that fits this index."""
        self._open()
        return dict(self._setup.packer.options)

    @property
    def reads_text(self) -> bool:
        """If not, the digest of a file is that of its bytes on disk."""
        self._open()
        return self._setup.packer.scheme.reads_text

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments that would make another index like this one."""
        return {"method": self.method, **self._setup.limit, **self.options}

    def add(self, id: Any, data: object) -> None:
        """Add an entry, or replace the one of this id. NoDigestError if `data` has no digest."""
        entries = self._entries
        (self._open(create=True) if entries is None else entries).add(id, data)

    def add_many(
        self,
        items: Iterable[Any] | Mapping[Any, Any],
        *,
        ids: Iterable[Any] | None = None,
        threads: int | None = None,
    ) -> dict[Any, str]:
        """Add (id, data) pairs or a mapping; or with `ids`, inputs or the result of `digest_many`.

        Returns the ids that were left out for want of a digest, with the reason. A file is written
        in large transactions, and those before an error stay.
        """
        threads = thread_count(threads)
        entries = self._open(create=True)
        skipped = {}
        for batch in self._setup.packer.named_batches(items, ids, entries.batch_size, threads):
            entries.add_batch(batch)
            skipped.update({batch.ids[row]: reason for row, reason in batch.reasons.items()})
        return skipped

    def add_files(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        prune: bool = False,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        hidden: bool = False,
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> "Added":
        """Add files and folders under their paths, reading only what changed since the last time.

        With `prune`, also remove the entries of files under `paths` that are no longer there.
        """
        from fuzzyhash.search.folders import (
            Update,
            check_for_data_sets,
            files_under,
            require_addable,
        )

        threads = thread_count(threads)
        roots = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        require_addable(roots)
        found = files_under(roots, self.path, include=include, exclude=exclude, hidden=hidden)
        update = Update(self._open(create=True), self._setup.packer)
        warnings = check_for_data_sets(roots, found.files, self.reads_text)
        result = update.run(found, roots if prune else [], threads, progress)
        result.warnings += warnings
        return result

    def add_records(
        self,
        paths: Iterable[str | os.PathLike[str]],
        *,
        field: str | Sequence[str] | None = None,
        id_field: str | None = None,
        lines: bool = False,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        hidden: bool = False,
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> "Added":
        """Add each record of some data sets, by its `field`, or with `lines` each line.

        Nothing is replaced: an id that stands for other content gets a mark of the new digest.
        """
        from fuzzyhash.search.folders import Added, require_addable
        from fuzzyhash.search.lists import add_listed
        from fuzzyhash.search.records import Records

        threads = thread_count(threads)
        roots = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        require_addable(roots)
        choice = {"field": field, "id_field": id_field, "lines": lines}
        records = Records(
            roots, self.path, **choice, include=include, exclude=exclude, hidden=hidden
        )
        self._open(create=True)
        result = Added()
        for batch in records.digests(self.method, self.options, threads, progress):
            add_listed(self, batch, result)
        for note in records.notes:
            (result.warnings if note.is_warning else result.skipped).append(note)
        return result

    def remove(self, id: Any) -> bool:
        """Return whether there was such an entry."""
        return bool(self._open().remove([id]))

    def remove_many(self, ids: Iterable[Any]) -> list[Any]:
        """Return those of `ids` that were there."""
        if isinstance(ids, (str, bytes)):
            raise InputTypeError("expected a list of ids; for one, call remove(id)")
        if is_table(ids):
            raise refusal(ids, "a list of ids")
        return self._open().remove(list(ids))

    def remove_files(self, paths: Iterable[str | os.PathLike[str]]) -> list[Any]:
        """Remove what `add_files` added at or under `paths`, and return its ids."""
        from fuzzyhash.search.folders import ids_under

        roots = [paths] if isinstance(paths, (str, os.PathLike)) else list(paths)
        return self.remove_many(ids_under(self._open().stamps(), roots))

    def query(
        self,
        data: object,
        *,
        threshold: float | None = None,
        max_distance: float | None = None,
        top: int | None = None,
        length: bool = True,
    ) -> list[Match]:
        """The entries that match, best first. `top` alone gives the nearest, however far they are.

        Data that has no digest matches nothing. `length=False` leaves the length out of TLSH's
        distance.
        """
        entries = self._entries
        if entries is None:
            entries = self._open()
        usual = threshold is None and max_distance is None and top is None and length
        limit = self._usual_limit if usual else self._limits[threshold, max_distance, top, length]
        try:
            return entries.query(data, limit)
        except NoDigestError:
            return []

    def query_many(
        self,
        items: Iterable[Any],
        *,
        threshold: float | None = None,
        max_distance: float | None = None,
        top: int | None = None,
        length: bool = True,
        threads: int | None = None,
    ) -> list[list[Match]]:
        """What `query` gives for each input, or for each row of the result of `digest_many`."""
        threads = thread_count(threads)
        entries = self._open()
        limit = self._limits[threshold, max_distance, top, length]
        answers = []
        for batch in self._setup.packer.batches(items, entries.batch_size, threads):
            answers += entries.query_batch(batch, limit, threads)
        return answers

    def pairs(
        self,
        *,
        threshold: float | None = None,
        max_distance: float | None = None,
        threads: int | None = None,
    ) -> list[Pair]:
        """Every pair of entries that match, best first. All digests are read into memory."""
        from fuzzyhash.search.pairing import find_pairs

        threads = thread_count(threads)
        entries = self._open()
        limit = self._limits[threshold, max_distance, None, True]
        held = entries.snapshot()
        edges = find_pairs(
            self._setup.packer.scheme, held.tags, held.digests, limit, threads=threads
        )
        edges = edges.take(edges.distance.argsort(kind="stable"))
        ends = (map(held.ids.__getitem__, end.tolist()) for end in (edges.match, edges.document))
        pairs = map(Pair, *ends, edges.similarity.tolist())
        if self._setup.packer.scheme.whole_distances:
            pairs = map(Pair.at_distance, pairs, edges.distance.tolist())
        return list(pairs)

    def get(self, id: Any) -> Digest | None:
        return self._open().get(id)

    def __contains__(self, id: object) -> bool:
        return self.get(id) is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self._open().all_ids())

    def __len__(self) -> int:
        return len(self._open())

    def close(self) -> None:
        """Let go of the file. Every add was saved when it returned, so nothing hangs on this."""
        if self._entries is not None:
            self._entries.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Index {'in memory' if self.path is None else f'at {os.fspath(self.path)!r}'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputTypeError("an index cannot be pickled: give it a path, and open that elsewhere")

    def _open(self, create: bool = False) -> Entries:
        with self._opening:
            if self._entries is None:
                self._setup: Setup
                if self.path is None:
                    self._setup, entries = open_memory(self._given_settings)
                else:
                    self._setup, entries = open_file(self.path, self._given_settings, create)
                self._usual_limit = Limit(**self._setup.limit)
                self._limits = _Limits(self._setup)
                self._entries = entries
            return self._entries


class _Limits(dict[tuple[Any, Any, Any, bool], Limit]):
    """The `Limit` of (threshold, max_distance, top, length), checked once for all queries."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def __missing__(self, arguments: tuple[Any, Any, Any, bool]) -> Limit:
        threshold, max_distance, top, length = arguments
        bounds = _given(threshold=threshold, max_distance=max_distance, top=top)
        measure = None if length else without_length(self._setup.packer.method)
        limit = Limit(**(bounds or self._setup.limit), measure=measure)
        if len(self) < 64:
            self[arguments] = limit
        return limit


def _given(**arguments: Any) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if value is not None}
