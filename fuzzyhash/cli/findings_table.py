"""What dedupe found, as the table that a person reads. It is made a block at a time."""

import os
import sys
from collections.abc import Iterator
from typing import Any

import click

from fuzzyhash.cli.printer import table_line
from fuzzyhash.cli.terminal import readable_size
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.reports.review import Fate, fates
from fuzzyhash.reports.schema import MatchEntry


def table_lines(findings: Findings) -> Iterator[str]:
    def quoted(positions: Any) -> list[str]:
        """A record's id says little, so its first words follow it."""
        named = zip(findings.name(positions), findings.openings(positions), strict=True)
        return [f"{id}  {opening}" if opening else str(id) for id, opening in named]

    shown = findings.renamed(quoted) if findings.kind == "records" else findings
    return _pair_lines(shown) if findings.paired else _group_lines(shown)


def _pair_lines(findings: Findings) -> Iterator[str]:
    for pair in findings.pairs():
        cells = pair["verdict"], _score(pair), pair["a"], pair["b"], _remarks(pair)
        yield table_line("{:<7} {:>6}  {}\t{}{}", cells)


def _group_lines(findings: Findings) -> Iterator[str]:
    size = _styled("{:>7}", dim=True)
    of_keeper = f"{_styled('{:<14}', fg='green', bold=True)}  {size}  {{}}"
    of_duplicate = f"{{:<7}} {{:>6}}  {size}  {{}}{_styled('{}', dim=True)}"
    for number, group in enumerate(findings.groups()):
        role = "ref" if group["reference"] else "keep"
        role, size = ("index", "") if group.get("indexed") else (role, readable_size(group["size"]))
        keeper = table_line(of_keeper, (role, size, group["keep"]))
        yield "\n" * (number > 0) + keeper
        entries = group["duplicates"]
        listed = fates(group) if findings.kind == "files" else map(Fate, entries)
        for entry, _, twin in listed:
            cells = entry["verdict"], _score(entry), readable_size(entry["size"]), entry["id"]
            yield table_line(of_duplicate, (*cells, _remarks(entry, twin and twin["id"])))


def _styled(field: str, **style: Any) -> str:
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return click.style(field, **style) if is_coloured else field


def _score(entry: MatchEntry) -> str:
    if entry["verdict"] != "similar":
        return ""
    # 1.000 is for equal sets alone.
    score = entry["similarity"] if entry["similarity"] == 1 else min(entry["similarity"], 0.999)
    return f"{'~' * entry['estimated']}{score:.3f}"


def _remarks(entry: MatchEntry, twin: object = None) -> str:
    if twin is not None:
        return f"  (exact copy of {twin})"
    return f"  ({' '.join(entry['differences'])})" if entry.get("differences") else ""
