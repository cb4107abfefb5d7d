"""The library's functions. Each names its sources, and leaves the rest to `find_duplicates`."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_128_hexdigest

from fuzzyhash.duplicates.accepted import Accepted
from fuzzyhash.duplicates.against import is_one_index, split_paths
from fuzzyhash.duplicates.execution.resources import Limits, Resources
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.duplicates.keep import checked_rule, field_of
from fuzzyhash.duplicates.matchers.choice import Matching, choose_kinds, choose_matcher
from fuzzyhash.duplicates.needs import needs_of
from fuzzyhash.duplicates.results import Result, as_pairs, as_result
from fuzzyhash.duplicates.run import Settings, find_duplicates
from fuzzyhash.duplicates.writers import Writers, Writing
from fuzzyhash.errors import OptionError, divide_options
from fuzzyhash.matches import Pair
from fuzzyhash.sources.corpus import VectorCorpus
from fuzzyhash.sources.inputs import (
    Documents,
    Inputs,
    Path,
    Paths,
    Reading,
    Sources,
    Unit,
    documents_in_memory,
)

if TYPE_CHECKING:
    from fuzzyhash.search.index import Index

T = TypeVar("T")
Values = Iterable[Any] | Mapping[Any, Any]


class Options(Matching, Limits, total=False):
    pass


class FileOptions(Matching, Reading, Writing, Limits, total=False):
    pass


def dedupe(
    documents: Documents,
    *,
    keep: Literal["longest", "first"] | Values = "longest",
    against: "Documents | Index | Path" = (),
    **options: Unpack[Options],
) -> Result:
    """Group near-duplicates around the documents to keep.

    `documents` is a sequence, whose ids are positions, or a mapping of id → str or bytes. Scores
    are the true Jaccard similarity of shingle sets, and `threshold` is 0.8 unless given. Nothing
    in `against` is ever a duplicate; it may be an `Index` or its path, whose scores are estimates.
    `keep` may be a number or a date for each document, and the greatest is then kept.
    `typos=True` suits short, noisy records such as names, addresses and citations.
    docs/scale.md describes `memory`, `work_dir` and `executor`.
    """
    matching, limits = divide_options("dedupe", options, Matching, Limits)
    settings = _settings("records", matching, keep, pairs=False)
    given: Any = against
    indexes, references = ([given], ()) if is_one_index(given) else ([], given)
    inputs = _ranked(documents_in_memory(documents, references), keep)
    with _consulting(indexes, "records", settings) as settings:
        return _run(inputs, settings, limits, as_result)


def pairs(documents: Documents, **options: Unpack[Options]) -> list[Pair]:
    """Every pair that meets the threshold, with `a` before `b` in the input.

    With `containment`, `a` is the one that stands inside `b`.
    """
    matching, limits = divide_options("pairs", options, Matching, Limits)
    settings = _settings("records", matching, "first", pairs=True)
    return _run(documents_in_memory(documents), settings, limits, as_pairs)


def clusters(documents: Documents, **options: Unpack[Options]) -> NDArray[np.int64]:
    """A number for each document, such that no matching pair lies in two clusters.

    Split a data set by these, and no near-duplicate crosses from training to test. They count from
    0 in input order. Unlike groups, clusters follow chains, so two members need not be alike.
    """
    matching, limits = divide_options("clusters", options, Matching, Limits)
    settings = _settings("records", matching, "first", pairs=False)
    settings = replace(settings, clusters=True, clusters_only=True)
    found = _run(documents_in_memory(documents), settings, limits, attrgetter("clusters"))
    return cast(NDArray[np.int64], found)


def dedupe_vectors(
    vectors: ArrayLike,
    threshold: float = 0.95,
    *,
    keep: Literal["first"] | Values = "first",
    against: ArrayLike | None = None,
    pairs: bool = False,
    report: str | os.PathLike[str] | None = None,
    **options: Unpack[Limits],
) -> Result:
    """Group the rows whose cosine similarity to an earlier kept row meets the threshold.

    Ids are row numbers. With `pairs`, the result lists every matching pair in place of groups.
    """
    from fuzzyhash.vectors.space import as_numbers

    [limits] = divide_options("dedupe_vectors", options, Limits)
    settings = _settings("vectors", {"threshold": threshold}, keep, pairs)
    references = None if against is None else VectorCorpus(as_numbers(against))
    writers = Writers("vectors", pairs, report=report)
    inputs = Inputs("vectors", VectorCorpus(as_numbers(vectors)), references)
    inputs = _ranked(inputs, keep)
    return _run(inputs, settings, limits, lambda findings: as_result(writers.write(findings)))


def dedupe_files(
    paths: Paths,
    *,
    keep: str = "longest",
    pairs: bool = False,
    accept: Paths = (),
    **options: Unpack[FileOptions],
) -> Result:
    """Do what `fuzzyhash dedupe` does, to the files, records or vectors under `paths`.

    The keywords are the command's options: `field="text", output="clean.jsonl"` cleans a data set.
    """
    with scan_files(paths, keep=keep, pairs=pairs, accept=accept, **options) as findings:
        return as_result(findings)


@contextmanager
def scan_files(
    paths: Paths,
    *,
    keep: str = "longest",
    pairs: bool = False,
    accept: Paths = (),
    **options: Unpack[FileOptions],
) -> Iterator[Findings]:
    """`dedupe_files`, for a caller that prints millions of matches without holding them all.

    What the run has spilled is kept until the block ends, so that printing too can be resumed.
    """
    matching, reading, writing, limits = divide_options(
        "dedupe_files", options, Matching, Reading, Writing, Limits
    )
    if not isinstance(keep, str):
        raise OptionError("for files, keep must be a rule such as 'longest' or 'max:FIELD'")
    indexes, reading["against"] = split_paths(reading.get("against"))
    as_files = any(map(matching.get, ("method", "shingle", "exact")))
    sources = Sources(paths, vectors=not as_files, **reading)
    settings = _settings(sources.unit, matching, keep, pairs)
    writers = Writers(sources.unit, pairs, **writing)
    writers.spare(sources)
    accepted = Accepted(accept, sources)
    settings = replace(settings, clusters=writers.annotate)
    given = {"given": matching.get("threshold")}  # the default depends on what a field holds
    writers.check_reachable(sources, limits)
    with (
        _consulting(indexes, sources.unit, settings) as settings,
        Resources(_state(settings) | given, sources.identity, **limits) as resources,
    ):
        if settings.indexes is not None:
            settings.indexes.spare(sources, writers.output)
        raw, room = not settings.matcher.reads_text, resources.memory // 8
        inputs = sources.open(
            raw=raw, memory=room, scanner=resources.scanner, value_field=field_of(settings.keep)
        )
        if inputs.unit != sources.unit:  # the field holds vectors
            if indexes:
                raise OptionError("an index holds digests, to which vectors cannot be compared")
            clusters = settings.clusters
            settings = replace(_settings(inputs.unit, matching, keep, pairs), clusters=clusters)
        writers.check(sources, inputs)
        needs = needs_of(inputs, settings, writers.report is not None)
        job = resources.job(inputs.corpus, settings.matcher.sketch_size, needs)
        findings = find_duplicates(job, inputs, settings)
        findings.settings |= {"against": sources.against, "prefer": sources.prefer}
        yield writers.write(accepted.left_out_of(findings))


def _settings(unit: Unit, matching: Matching, keep: object, pairs: bool) -> Settings:
    matcher = choose_matcher(unit, matching, pairs)
    return Settings(matcher, checked_rule(keep, unit), pairs, kinds=choose_kinds(unit, matcher))


@contextmanager
def _consulting(given: list[Any], unit: Unit, settings: Settings) -> Iterator[Settings]:
    if not given:
        yield settings
        return
    from fuzzyhash.duplicates.indexes import Indexes

    with Indexes(given, unit, settings.matcher) as indexes:
        yield replace(settings, indexes=indexes)


def _ranked(inputs: Inputs, keep: str | Values) -> Inputs:
    if not isinstance(keep, str):
        from fuzzyhash.duplicates.stages.values import given_values

        inputs.values = given_values(keep, inputs.new.ids)
    elif field_of(keep):
        raise OptionError(
            "documents in memory have no fields: pass the values, as keep=df['score']"
        )
    return inputs


def _state(settings: Settings) -> dict[str, Any]:
    state = {**settings.describe(), "pairs": settings.pairs, "clusters": settings.clusters}
    return state if settings.indexes is None else state | {"indexes": settings.indexes.state()}


def _run(inputs: Inputs, settings: Settings, limits: Limits, collect: Callable[[Findings], T]) -> T:
    state = _state(settings)
    if isinstance(inputs.values, np.ndarray):
        state["values"] = xxh3_128_hexdigest(inputs.values.tobytes())
    with Resources(state, inputs.identity, **limits) as resources:
        job = resources.job(inputs.corpus, settings.matcher.sketch_size, needs_of(inputs, settings))
        return collect(find_duplicates(job, inputs, settings))
