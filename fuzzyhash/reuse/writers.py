"""The files that a search for passages was asked to write."""

from typing import Literal, TypedDict

import numpy as np

from fuzzyhash.duplicates.writers import Writers
from fuzzyhash.errors import OptionError
from fuzzyhash.reuse.findings import Findings
from fuzzyhash.sources.inputs import Path, Unit
from fuzzyhash.sources.records.cuts import Cuts

Removal = Literal["passages", "documents"]


class Writing(TypedDict, total=False):
    output: Path | None
    remove: Removal | None
    report: Path | None


class PassageWriters(Writers):
    def __init__(
        self,
        unit: Unit,
        output: Path | None = None,
        remove: Removal | None = None,
        report: Path | None = None,
    ) -> None:
        if output is not None and remove is None:
            raise OptionError("--output needs --remove passages or --remove documents")
        if output is None and remove is not None:
            raise OptionError("--remove needs --output, since no input is ever changed")
        super().__init__(unit, False, output, report=report)
        self._remove = remove

    def write_passages(self, findings: Findings) -> None:
        if self.output is not None:
            from fuzzyhash.sources.writers.output import Edit

            if self._remove == "documents":
                edit = Edit(findings.removable() - findings.references)
            else:
                edit = Edit(np.empty(0, np.int64), cuts=cuts_of(findings))
            findings.written = self._records.write(findings.job, edit)
        if self.report is not None:
            from fuzzyhash.reuse.page import write_page

            write_page(findings, self.report)


def cuts_of(findings: Findings) -> Cuts:
    repeats = findings.repeats
    rows = repeats["position"].astype(np.int64) - findings.references
    return Cuts(rows, repeats["start"], repeats["end"])
