"""The library's functions for passages, and the one that the command calls."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, Unpack

from fuzzyhash.duplicates.execution.job import Job
from fuzzyhash.duplicates.execution.resources import Limits, Resources
from fuzzyhash.errors import OptionError, divide_options
from fuzzyhash.reuse.accepted import Accepted
from fuzzyhash.reuse.findings import Findings
from fuzzyhash.reuse.settings import Finding, Settings
from fuzzyhash.reuse.writers import PassageWriters, Writing, cuts_of
from fuzzyhash.sources.corpus import ChainedCorpus
from fuzzyhash.sources.inputs import (
    Documents,
    Inputs,
    Paths,
    Reading,
    Sources,
    documents_in_memory,
    several,
)
from fuzzyhash.sources.records.cuts import cut

T = TypeVar("T")


class Place(NamedTuple):
    """Where a passage stands: `documents[id][start:end]`, or in `against` if it is a reference."""

    id: Any
    start: int
    end: int
    reference: bool


@dataclass(frozen=True, slots=True)
class Passage:
    """Text or bytes that several documents share. Its places are in the order of the input.

    `words` counts its shortest place, in bytes if the documents are binary. `whole` says that its
    documents are near-duplicates of each other.
    """

    words: int
    places: list[Place]
    whole: bool = False


class Options(Limits, total=False):
    min_bytes: int


class FileOptions(Finding, Reading, Writing, Limits, total=False):
    pass


def passages(
    documents: Documents,
    min_words: int = 30,
    loose: bool = False,
    against: Documents = (),
    **options: Unpack[Options],
) -> list[Passage]:
    """Every run of `min_words` that stands in two documents. Those that repeat most come first.

    `documents` is a sequence, whose ids are positions, or a mapping of id → str or bytes. `loose`
    also finds rewritten text. With `against`, only what is shared with those documents counts.
    """
    settings, limits = _divided("passages", options, min_words, loose)
    return _run(_in_memory(documents, against), settings, limits, _as_passages)


def remove_passages(
    documents: Documents,
    min_words: int = 30,
    loose: bool = False,
    against: Documents = (),
    **options: Unpack[Options],
) -> Any:
    """The documents, with each passage left only in its first place: a list, or else a dict if
    they are a mapping. With `against`, the passages of those documents are left nowhere."""
    settings, limits = _divided("remove_passages", options, min_words, loose)
    if isinstance(documents, Iterator):
        documents = list(documents)
    inputs = _in_memory(documents, against)
    contents = _as_list(documents)  # in which a missing value stays what it is
    for position, spans in _run(inputs, settings, limits, cuts_of).by_record():
        contents[position] = cut(contents[position], spans)
    is_mapping = isinstance(documents, Mapping)
    return dict(zip(inputs.new.ids, contents, strict=True)) if is_mapping else contents


@contextmanager
def scan_files(
    paths: Paths, *, accept: Paths = (), **options: Unpack[FileOptions]
) -> Iterator[Findings]:
    """What `fuzzyhash passages` does. What the run has spilled is kept until the block ends."""
    finding, reading, writing, limits = divide_options(
        "passages", options, Finding, Reading, Writing, Limits
    )
    settings, sources = Settings.checked(**finding), Sources(paths, mixed=True, **reading)
    if sources.unit == "vectors":
        raise OptionError("vectors have no passages: compare them with dedupe")
    writers = PassageWriters(sources.unit, **writing)
    writers.spare(sources)
    accepted = Accepted(accept, sources)
    writers.check_reachable(sources, limits)
    if sources.against and sources.paths == sources.against:
        raise OptionError(f"{sources.against[0]} is the reference set itself: name what to search")
    fields = tuple(several(reading.get("against_field")))
    fields = fields if len(fields) > 1 or sources.unit == "files" else ()
    sources.reference_selection = sources.reference_selection._replace(lone_fields=fields)
    with Resources(
        _state(settings) | {"apart": bool(fields)}, sources.identity, **limits
    ) as resources:
        inputs = sources.open(memory=resources.memory // 8, scanner=resources.scanner)
        if sources.against and not inputs.references:
            raise OptionError(f"--against {sources.against[0]} holds nothing to look for")
        writers.check(sources, inputs)
        if fields:
            inputs = _with_fields_apart(inputs, len(fields))
        findings = Findings(_job(resources, inputs, settings), inputs, settings, fields)
        if accepted.names:
            findings.accept(accepted.among(findings.entries()))
        writers.write_passages(findings)
        yield findings


def _with_fields_apart(inputs: Inputs, fields: int) -> Inputs:
    """The references field by field, since a question may leak without its answer."""
    records: Any = inputs.reference_set
    return replace(inputs, reference_set=ChainedCorpus(list(map(records.read_by, range(fields)))))


def _in_memory(documents: Documents, against: Documents) -> Inputs:
    inputs = documents_in_memory(documents, against)
    if not inputs.references and not isinstance(against, tuple):  # the default is no mistake
        raise OptionError("against holds nothing to look for")
    return inputs


def _as_list(documents: Any) -> list[Any]:
    if hasattr(documents, "to_pylist"):  # Arrow's own items are wrappers
        documents = documents.to_pylist()
    return list(documents.values() if isinstance(documents, Mapping) else documents)


def _divided(
    function: str, options: Options, min_words: int, loose: bool
) -> tuple[Settings, Limits]:
    finding, limits = divide_options(function, options, Finding, Limits)
    return Settings.checked(min_words, loose=loose, **finding), limits


def _state(settings: Settings) -> dict[str, Any]:
    return {"passages": settings._asdict()}


def _job(resources: Resources, inputs: Inputs, settings: Settings) -> Job:
    """Keys and candidates take about as much room as the documents that give all of theirs."""
    sizes = inputs.corpus.sizes
    keyed = int(sizes[: inputs.references or None].sum()) * (8 if settings.loose else 2)
    return resources.job(inputs.corpus, keyed // max(len(sizes), 1))


def _run(inputs: Inputs, settings: Settings, limits: Limits, collect: Callable[[Findings], T]) -> T:
    with Resources(_state(settings), inputs.identity, **limits) as resources:
        return collect(Findings(_job(resources, inputs, settings), inputs, settings))


def _as_passages(findings: Findings) -> list[Passage]:
    return [
        Passage(
            entry["words"],
            [Place(at["id"], at["start"], at["end"], at["reference"]) for at in entry["places"]],
            entry["whole"],
        )
        for entry in findings.entries()
    ]
