"""`dedupe` and `pairs`, for documents that are in memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, Literal, TypedDict, Unpack

from xxhash import xxh3_128_hexdigest

from fuzzyhash.duplicates.execution.job import Executor
from fuzzyhash.duplicates.execution.resources import Resources
from fuzzyhash.duplicates.pipeline import find_duplicates
from fuzzyhash.duplicates.results import Result, as_pairs, as_result, in_pair_order
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.errors import InputTypeError, OptionError
from fuzzyhash.features.shingle import BINARY_TYPES, refusal
from fuzzyhash.matches import Pair
from fuzzyhash.sources.corpus import MemoryCorpus

Documents = Iterable[str | bytes] | Mapping[Any, str | bytes]


class Matching(TypedDict, total=False):
    """What counts as a match. docs/dedupe.md describes each option."""

    method: str
    threshold: float | None
    max_distance: int | None
    shingle: str | None
    containment: bool
    ignore_common: float | None
    bands: int | None
    rows: int | None


def dedupe(
    documents: Documents,
    *,
    keep: Literal["longest", "first"] = "longest",
    against: Documents = (),
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    **matching: Unpack[Matching],
) -> Result:
    """Group near-duplicates around the documents to keep.

    `documents` is a sequence, whose ids are positions, or a mapping of id → str or bytes. Scores
    are the true Jaccard similarity of shingle sets, and `threshold` is 0.8 unless given. Nothing
    in `against` is ever a duplicate. docs/scale.md describes `memory`, `work_dir` and `executor`.
    """
    if keep not in ("longest", "first"):
        raise OptionError(f"keep must be longest or first for documents in memory, not {keep!r}")
    settings = Settings.checked(keep=keep, **matching)
    corpus, references = _corpus(documents, against)
    identify = partial(_identify, corpus, references)
    with Resources(settings, identify, threads, memory, work_dir, executor) as resources:
        edges, survey = find_duplicates(resources.job(corpus), corpus, references=references)
        return as_result(edges, survey, corpus.ids, references)


def pairs(
    documents: Documents,
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    work_dir: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    **matching: Unpack[Matching],
) -> list[Pair]:
    """Every pair that meets the threshold, with `a` before `b` in the input.

    With `containment`, `a` is the one that stands inside `b`.
    """
    settings = Settings.checked(keep="first", pairs=True, **matching)
    corpus, _ = _corpus(documents, ())
    identify = partial(_identify, corpus, 0)
    with Resources(settings, identify, threads, memory, work_dir, executor) as resources:
        edges, _ = find_duplicates(resources.job(corpus), corpus)
    return as_pairs(in_pair_order(edges, directed=settings.containment), corpus.ids)


def _identify(corpus: MemoryCorpus, references: int) -> tuple[str, str]:
    """Documents in memory have no name but their content."""
    content = xxh3_128_hexdigest(corpus.read(range(len(corpus.sizes))).fingerprints, references)
    return content, content


def _corpus(documents: Documents, against: Documents) -> tuple[MemoryCorpus, int]:
    ids, items = _ids_and_items(documents)
    reference_ids, references = _ids_and_items(against)
    if references:
        ids, items = [*reference_ids, *ids], references + items
    return MemoryCorpus(ids, items), len(references)


def _ids_and_items(documents: Any) -> tuple[Sequence[Any], list[Any]]:
    if isinstance(documents, (str, *BINARY_TYPES)):
        raise InputTypeError(
            f"expected a list or a mapping of documents, not one {type(documents).__name__}; "
            "for the files of a folder, run `fuzzyhash dedupe FOLDER`"
        )
    if hasattr(documents, "columns"):  # iterating over a data frame gives its column names
        raise InputTypeError("expected documents, not a table: pass one column, as in df['text']")
    if not isinstance(documents, Iterable):
        raise refusal(documents, "a list or a mapping of documents")
    ids: Sequence[Any]
    if isinstance(documents, Mapping):
        ids, items = list(documents), list(documents.values())
    else:
        items = documents if type(documents) is list else list(documents)
        ids = range(len(items))
    types = set(map(type, items))
    if wrong := {each for each in types if not issubclass(each, (str, *BINARY_TYPES))}:
        position = next(i for i, item in enumerate(items) if type(item) in wrong)
        raise refusal(items[position], f"str or bytes as document {ids[position]!r}")
    if memoryview in types:  # its length may count something other than bytes
        items = [bytes(item) if isinstance(item, memoryview) else item for item in items]
    return ids, items
