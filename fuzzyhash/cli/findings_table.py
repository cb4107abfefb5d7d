"""What dedupe found, as the table that a person reads. It is made a block at a time."""

import os
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import repeat
from typing import Any

import click
import numpy as np

from fuzzyhash.cli.printer import table_line
from fuzzyhash.cli.terminal import readable_size
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.reports.review import fates
from fuzzyhash.reports.schema import MatchEntry

_ROLES = np.array(["index", "ref", "keep"], object)  # in the order of their positions
_readable_size = lru_cache(1 << 12)(readable_size)


def table_lines(findings: Findings) -> Iterator[str]:
    def quoted(positions: Any) -> list[str]:
        """A record's id says little, so its first words follow it."""
        named = zip(findings.name(positions), findings.openings(positions), strict=True)
        return [f"{id}  {opening}" if opening else str(id) for id, opening in named]

    shown = findings.renamed(quoted) if findings.kind == "records" else findings
    return _pair_lines(shown) if findings.paired else _group_lines(shown)


def _pair_lines(findings: Findings) -> Iterator[str]:
    for pair in findings.pairs():
        score = _score(pair["verdict"], pair["similarity"], pair["estimated"])
        cells = pair["verdict"], score, pair["a"], pair["b"], _remarks(pair)
        yield table_line("{:<7} {:>6}  {}\t{}{}", cells)


def _group_lines(findings: Findings) -> Iterator[str]:
    """From the columns, since making the entries of a report would take longer than the search."""

    def sizes_and_names(positions: Any) -> tuple[Iterable[str], list[Any]]:
        return map(_readable_size, findings.sizes[positions].tolist()), findings.name(positions)

    size = _styled("{:>7}", dim=True)
    of_keeper = f"{_styled('{:<14}', fg='green', bold=True)}  {size}  {{}}"
    of_duplicate = f"{{:<7}} {{:>6}}  {size}  {{}}{_styled('{}', dim=True)}"
    starts_group = np.diff(findings.edges.match, prepend=-1) != 0
    remarks, gap = _remarks_on_files(findings) if findings.kind == "files" else repeat(""), ""
    for block in findings.blocks():
        edges, verdicts = findings.edges.take(block), findings.verdicts(block)
        kept = edges.match[starts_group[block]]
        roles = _ROLES[
            np.searchsorted([findings.inputs.entries, findings.references], kept, "right")
        ]
        keepers = zip(roles, *sizes_and_names(kept), strict=True)
        scores = map(_score, verdicts, edges.similarity.tolist(), edges.estimated.tolist())
        rows = zip(verdicts, scores, *sizes_and_names(edges.document), remarks, strict=False)
        lines: list[str] = []
        for is_first, row in zip(starts_group[block].tolist(), rows, strict=True):
            if is_first:
                role, size, name = next(keepers)
                lines += gap, table_line(of_keeper, (role, size * (role != "index"), name))
                gap = "\n"
            lines.append(table_line(of_duplicate, row))
        yield "".join(lines)


def _remarks_on_files(findings: Findings) -> Iterator[str]:
    for group in findings.groups():
        yield from (_remarks(entry, twin and twin["id"]) for entry, _, twin in fates(group))


def _styled(field: str, **style: Any) -> str:
    is_coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return click.style(field, **style) if is_coloured else field


def _score(verdict: str, similarity: float, estimated: bool) -> str:
    if verdict != "similar":
        return ""
    # 1.000 is for equal sets alone.
    return f"{'~' * estimated}{similarity if similarity == 1 else min(similarity, 0.999):.3f}"


def _remarks(entry: MatchEntry, twin: object = None) -> str:
    if twin is not None:
        return f"  (exact copy of {twin})"
    return f"  ({' '.join(entry['differences'])})" if entry.get("differences") else ""
