"""From the arguments of `fuzzyhash dedupe` to its findings, and the files that it was asked for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_128_hexdigest

from fuzzyhash.cli.inputs import VECTOR_SUFFIXES, open_corpus
from fuzzyhash.cli.terminal import counted, note, progress_bar
from fuzzyhash.duplicates.execution.resources import Resources
from fuzzyhash.duplicates.findings import Findings, findings_of
from fuzzyhash.duplicates.matchers.jaccard.common import most_occurrences
from fuzzyhash.duplicates.pipeline import find_duplicates
from fuzzyhash.duplicates.settings import Settings
from fuzzyhash.errors import OptionError
from fuzzyhash.features.shingle import Content
from fuzzyhash.sources.corpus import ChainedCorpus, Corpus
from fuzzyhash.sources.files import read_document
from fuzzyhash.sources.walk import STANDARD_INPUT, File, Walk


class Request(NamedTuple):
    paths: tuple[str, ...]
    against: tuple[str, ...]
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    hidden: bool
    fields: tuple[str, ...]
    id_field: str | None
    lines: bool
    output: str | None
    report: str | None
    threads: int | None
    memory: str | None
    work_dir: str | None
    scheduler: str | None
    matching: dict[str, Any]  # as `Settings.checked` takes them

    @property
    def reads_records(self) -> bool:
        return bool(self.fields or self.lines)


@contextmanager
def run(request: Request) -> Iterator[Findings]:
    """What a run has spilled is kept until the block ends, so that printing too can be resumed."""
    settings = Settings.checked(**request.matching, bytes_may_be_text=False)
    _check_combination(request, settings)
    walk = Walk(request.include, request.exclude, request.hidden)
    # References first: a file that both lead to is then protected.
    references, files = walk.add(request.against), walk.add(request.paths)
    if references and not files:
        note("there is no file outside the reference set")
    if request.report is not None:
        from fuzzyhash.reports.page import without_earlier_page

        references = without_earlier_page(request.report, references)
        files = without_earlier_page(request.report, files)

    if [file.path for file in files] == list(request.paths[:1]) and _holds_vectors(request):
        from fuzzyhash.cli.dedupe_vectors import find_among_vectors

        yield find_among_vectors(request)
        return
    identify = partial(_identify, request, references, files)
    limits = request.threads, request.memory, request.work_dir
    with Resources(settings, identify, *limits, tell=note) as resources:
        if request.scheduler is not None:
            resources.connect(request.scheduler)
        findings = _find(request, settings, resources, references, files)
        findings.skipped[:0] = walk.skipped
        findings.links = walk.links
        yield findings


def _check_combination(request: Request, settings: Settings) -> None:
    output, report = request.output, request.report
    if output is not None and not request.reads_records:
        raise OptionError(
            "--output writes records, chosen by --field or --lines; not files or vectors"
        )
    if output is not None and settings.pairs:
        raise OptionError("--output cannot be used with --pairs, which chooses no keepers")
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise OptionError("--output and --report name the same file")
    if request.reads_records and settings.keep in ("newest", "oldest"):
        raise OptionError(f"--keep {settings.keep} is for files: records have no date")
    if request.scheduler and STANDARD_INPUT in (*request.paths, *request.against, output):
        raise OptionError("--scheduler needs files that the workers can reach, not -")


def _holds_vectors(request: Request) -> bool:
    return len(request.paths) == 1 and request.paths[0].lower().endswith(VECTOR_SUFFIXES)


def _identify(request: Request, references: list[File], files: list[File]) -> tuple[str, str]:
    name = ascii([list(map(os.path.abspath, each)) for each in (request.against, request.paths)])
    state = [len(references), request.fields, request.lines, *map(_state, references + files)]
    return name, xxh3_128_hexdigest(ascii(state).encode())


def _state(file: File) -> object:
    if file.path == STANDARD_INPUT:
        return os.urandom(16)  # a pipe is never the same twice
    return os.path.abspath(file.path), *file[1:]


def _find(
    request: Request,
    settings: Settings,
    resources: Resources,
    reference_files: list[File],
    files: list[File],
) -> Findings:
    opened = partial(
        open_corpus,
        fields=request.fields,
        id_field=request.id_field,
        lines=request.lines,
        raw=not settings.reads_text,
        alone=not reference_files,
        memory=resources.memory // 8,
        scanner=resources.scanner,
    )
    new, left_out = opened(files)
    corpus, references = new, 0
    if reference_files:
        protected, more_left_out = opened(reference_files)
        corpus, references = ChainedCorpus([protected, new]), len(protected.sizes)
        left_out += more_left_out
    if request.output is not None:
        from fuzzyhash.sources.records.corpus import RecordCorpus
        from fuzzyhash.sources.writers.output import check_output, write_records

        assert isinstance(new, RecordCorpus)
        check_output(new, request.output, [file.path for file in reference_files], request.paths)
        target = request.output if request.output == "-" else os.path.abspath(request.output)
        write_without = partial(write_records, new, path=target, named=request.paths)

    share, count = settings.ignore_common, len(corpus.sizes)
    if share is not None and count > 1 and most_occurrences(share, count) < 2:
        note(
            f"--ignore-common {share:g} leaves out all that any two of these {count} documents "
            "share, so only exact copies can match: raise it"
        )

    ages = np.array([file.modified_ns for file in reference_files + files], np.int64)
    with progress_bar() as progress:
        job = resources.job(corpus, progress)
        outcome = find_duplicates(job, corpus, references=references, ages=ages)
    kind = "records" if request.reads_records else "files"
    findings = findings_of(kind, job, corpus, references, outcome)
    findings.settings["against"] = list(request.against)
    findings.skipped[:0] = left_out

    if request.output is not None:
        written = job.call(partial(write_without, findings.edges.document - references))
        note(f"wrote {counted(written, 'record')} to {request.output}")
    if request.report is not None:
        from fuzzyhash.duplicates.writers import write_findings

        as_text = settings.reads_text or request.reads_records
        write_findings(findings, partial(_text_at, corpus, as_text), request.report)
    return findings


def _text_at(corpus: Corpus, read_as_text: bool, position: int) -> Content:
    if read_as_text:
        return corpus.contents([position])[0]
    return read_document(str(corpus.ids[position])).content
