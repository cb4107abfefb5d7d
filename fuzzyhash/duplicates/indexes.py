"""An index as a reference set: its digests stand in for a corpus that is no longer at hand.

The new documents are looked up first, by the index's own shingle and size and the run's threshold.
The entries that match then join the run as references without content, and the documents that
matched them are duplicates from the start. Digests give estimates, never a verdict.
"""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fuzzyhash.digests.batch import Digests, digest_many
from fuzzyhash.digests.methods import scheme_for
from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.subset import Subset
from fuzzyhash.duplicates.matchers.base import Matcher
from fuzzyhash.edges import Edges
from fuzzyhash.errors import IncompatibleError, OptionError
from fuzzyhash.features.shingle import Content
from fuzzyhash.matches import Match
from fuzzyhash.search.folders import without_index
from fuzzyhash.search.index import Index
from fuzzyhash.sources.corpus import (
    Batch,
    ChainedCorpus,
    Corpus,
    MemoryCorpus,
    ids_at,
    text_fingerprints,
)
from fuzzyhash.sources.inputs import Inputs, Path, Sources, Unit
from fuzzyhash.sources.reader import read_batch
from fuzzyhash.sources.walk import File

STAGE = "searching the index"


class Indexes(ExitStack):
    """Leaving the block closes those that were given by path."""

    def __init__(self, given: Sequence[Index | Path], unit: Unit, matcher: Matcher) -> None:
        super().__init__()
        self._run = matcher.describe()
        with ExitStack() as opened:
            self._indexes = [
                each if isinstance(each, Index) else opened.enter_context(Index(each, create=False))
                for each in given
            ]
            for index in self._indexes:
                _require_fit(index, unit, matcher)
            self.push(opened.pop_all())

    def spare(self, sources: Sources, output: str | None) -> None:
        """An index is no input, wherever it lies, and is not to be written over."""
        for path in filter(None, (index.path for index in self._indexes)):
            if output is not None and os.path.exists(output) and os.path.samefile(output, path):
                raise OptionError(f"--output would overwrite the index {path}")
            sources.leave_out(partial(without_index, database=path))

    def describe(self) -> list[dict[str, Any]]:
        return [
            {
                "path": index.path and os.fspath(index.path),
                "shingle": _shingle(index),
                **index.options,
            }
            for index in self._indexes
        ]

    def state(self) -> list[str]:
        """A killed run is resumed only while this stays the same."""
        return [ascii(_state(index.path)) for index in self._indexes]

    def looked_up(self, job: Job, inputs: Inputs, pairs: bool) -> Inputs:
        """`inputs`, with the entries that match as its first references."""
        for index in self._indexes:
            if (own := _shingle(index)) != self._run["shingle"]:
                job.tell(
                    f"{_name(index)} is searched by its own shingle, {own}; "
                    f"new documents meet each other by {self._run['shingle']}"
                )
        numbers: dict[tuple[int, Any], int] = {}  # of the entries, by their index and id
        found = [
            (row, numbers.setdefault((which, match.id), len(numbers)), match[1], match.distance)
            for row, matches in self._search(job, inputs, pairs)
            for which, match in matches
        ]
        if not found:
            return inputs
        rows, entries, similarity, distance = np.array(found).T
        edges = Edges.certain(
            rows + len(numbers) + inputs.references, entries, similarity, distance
        )
        ids = [str(id) if inputs.unit == "files" else id for _, id in numbers]
        others = [inputs.reference_set] if inputs.reference_set else []
        return replace(
            inputs,
            reference_set=ChainedCorpus([_Entries(ids), *others]),
            modified=None if inputs.modified is None else np.pad(inputs.modified, (len(ids), 0)),
            entries=len(ids),
            indexed=edges._replace(estimated=~edges.estimated),
        )

    def _search(
        self, job: Job, inputs: Inputs, pairs: bool
    ) -> Iterator[tuple[int, list[tuple[int, Match]]]]:
        """For each new document that has any: its best match, or all, each with its index."""
        corpus, is_files = inputs.new, inputs.unit == "files"
        by = "threshold" if self._run["max_distance"] is None else "max_distance"
        limit = {by: self._run[by], "top": None if pairs or is_files else 1}
        threads = job.cores if job.executor is None else 1
        for run in job.cut(corpus.sizes, scale=4):
            found: dict[int, list[tuple[int, Match]]] = {}
            for which, index in enumerate(self._indexes):
                read = partial(_as_indexed, not index.reads_text) if is_files else _contents
                digest = partial(
                    _digests, read, Subset(corpus, run), index.method, index.options, threads
                )
                answers = index.query_many(job.call(digest), threads=job.cores, **limit)
                for row, matches in zip(run, answers, strict=True):
                    for match in matches:
                        found.setdefault(row, []).append((which, match))
            for row, both in sorted(found.items()):
                if not (is_files and any(_is_same_file(corpus.ids[row], m.id) for _, m in both)):
                    yield row, both if pairs else [min(both, key=lambda each: each[1].distance)]
            job.progress(STAGE, run.stop, len(corpus.sizes))


class _Entries(MemoryCorpus):
    """Ids without content. A fingerprint tells entries apart, and equals no document's."""

    def __init__(self, ids: Sequence[object]) -> None:
        super().__init__(ids, [""] * len(ids))

    def read(self, positions: Sequence[int]) -> Batch:
        names = (f"\0entry {id!r}" for id in ids_at(self.ids, positions))
        return Batch(self.contents(positions), text_fingerprints(names), {})

    def portable(self, positions: Sequence[int]) -> Corpus:
        return _Entries(ids_at(self.ids, positions))


def _digests(
    read: Callable[[Subset], list[Content]],
    documents: Subset,
    method: str,
    options: Mapping[str, Any],
    threads: int,
) -> Digests:
    return digest_many(read(documents), method=method, threads=threads, **options)


def _contents(records: Subset) -> list[Content]:
    return records.read().contents


def _as_indexed(raw: bool, documents: Subset) -> list[Content]:
    """A file's digest is made of other content than a run compares: an archive's of its bytes."""
    files = [File(str(path), documents.size(row), 0) for row, path in enumerate(documents.ids())]
    found = read_batch(files, raw, digested=True)
    return ["" if isinstance(each, OSError) else each.content for each in found]


def _is_same_file(path: Any, id: object) -> bool:
    """A file that is in the index does not repeat it."""
    with suppress(OSError, ValueError):
        return os.path.samefile(path, str(id))
    return False


def _require_fit(index: Index, unit: Unit, matcher: Matcher) -> None:
    run = matcher.describe()
    if unit == "vectors" or run["method"] == "exact" or run["containment"] or run["ignore_common"]:
        raise OptionError(
            f"{_name(index)} holds only digests, so it cannot be used with vectors, --exact, "
            "--containment or --ignore-common"
        )
    if index.method != run["method"]:
        raise IncompatibleError(
            f"{_name(index)} has method {index.method}, not {run['method']}: "
            f"give --method {index.method}"
        )
    if unit == "files" and index.reads_text != matcher.reads_text:
        shingle = _shingle(index)
        raise IncompatibleError(f"{_name(index)} has shingle {shingle}: give --shingle {shingle}")


def _shingle(index: Index) -> object:
    return scheme_for(index.method, str, index.options).settings.get("shingle")


def _name(index: Index) -> str:
    return "the index" if index.path is None else os.fspath(index.path)


def _state(path: Path | None) -> object:
    if path is None:
        return os.urandom(16)
    # Adds may lie in the log alone. Opening the index makes an empty one.
    names = [os.path.realpath(path) + suffix for suffix in ("", "-wal")]
    files = {name: os.stat(name) for name in names if os.path.exists(name)}
    return [(name, each.st_size, each.st_mtime_ns) for name, each in files.items() if each.st_size]
