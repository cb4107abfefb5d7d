"""Write the files that a run was asked for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.features.shingle import Content
from fuzzyhash.reports.page import write_page


def write_findings(findings: Findings, text_at: Callable[[int], Content], path: str) -> None:
    def located(positions: Any) -> list[_Located]:
        return list(map(_Located, findings.name(positions), positions.tolist()))

    write_page(replace(findings, name=located).report(), lambda id: text_at(id.position), path)


class _Located(NamedTuple):
    """An id that leads to its own document, even where records share an id."""

    id: object
    position: int

    def __str__(self) -> str:
        return str(self.id)
