"""The files that a run was asked to write. Each is checked before the work starts."""

import os
from functools import partial
from typing import Any, TypedDict

from fuzzyhash.duplicates.execution.resources import Limits
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.errors import OptionError
from fuzzyhash.features.shingle import Content
from fuzzyhash.sources.corpus import other_fields_at
from fuzzyhash.sources.files import read_document
from fuzzyhash.sources.inputs import Inputs, Path, Sources, Unit


class Writing(TypedDict, total=False):
    output: Path | None  # for the records that are kept
    annotate: bool  # to write them all, with what was found of each
    report: Path | None  # for the page


class Writers:
    def __init__(
        self,
        unit: Unit,
        pairs: bool,
        output: Path | None = None,
        annotate: bool = False,
        report: Path | None = None,
    ) -> None:
        self.output = None if output is None else os.fspath(output)
        self.report = None if report is None else os.fspath(report)
        self.annotate = annotate
        if annotate and output is None:
            raise OptionError("--annotate needs --output, to say where the records go")
        if output is not None and unit != "records":
            raise OptionError(
                "--output writes records, chosen by --field or --lines; not files or vectors"
            )
        if output is not None and pairs:
            raise OptionError("--output cannot be used with --pairs, which chooses no keepers")
        if output and report and os.path.realpath(output) == os.path.realpath(report):
            raise OptionError("--output and --report name the same file")
        if self.report is not None:
            from fuzzyhash.reports.page import without_earlier_page

            self._without_page = partial(without_earlier_page, self.report)
            self._without_page([])

    def spare(self, sources: Sources) -> None:
        """The page of an earlier run is no input."""
        if self.report is not None:
            sources.leave_out(self._without_page)

    def check_reachable(self, sources: Sources, limits: Limits) -> None:
        if limits.get("scheduler") and "-" in (*sources.paths, *sources.against, self.output):
            raise OptionError("--scheduler needs files that the workers can reach, not -")

    def check(self, sources: Sources, inputs: Inputs) -> None:
        if self.output is not None:
            from fuzzyhash.duplicates.output import Output

            self._records = Output(self.output, sources, inputs, self.annotate)

    def write(self, findings: Findings) -> Findings:
        if self.output is not None:
            from fuzzyhash.duplicates.output import edit_for

            findings.written = self._records.write(findings.job, edit_for(findings))
        if self.report is not None:
            _write_page(findings, self.report)
        return findings


def _write_page(findings: Findings, path: str) -> None:
    from fuzzyhash.reports.page import Located, write_page

    def located(positions: Any) -> list[Located]:
        return list(map(Located, findings.name(positions), positions.tolist()))

    def text_of(document: Located) -> Content:
        if findings.inputs.unit == "files" and not findings.matcher.reads_text:
            return read_document(str(document.id)).content
        content: Content = findings.inputs.corpus.contents([document.position])[0]
        return content

    def fields_of(documents: list[Located]) -> list[dict[str, str]]:
        return other_fields_at(findings.inputs.corpus, [each.position for each in documents])

    report = findings.renamed(located).report() | findings.outline()
    write_page(report, text_of, path, fields_of, findings.job.threads)
