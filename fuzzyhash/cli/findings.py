"""Print what dedupe found: as a table, as JSON or as CSV, and in a summary."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import click
import numpy as np

from fuzzyhash.cli.terminal import (
    complain,
    counted,
    note,
    print_csv,
    printable,
    readable_size,
    spreadsheet_cell,
)
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.reports.schema import DuplicateEntry, GroupEntry, PairEntry

MOST_SHOWN = 10  # of skipped inputs, and of warnings
_NOUNS = {"files": "file", "records": "record", "vectors": "vector"}


def print_findings(findings: Findings, output_format: str) -> None:
    if output_format == "csv":
        print_csv(_csv_rows(findings))
        return
    lines = _json_lines(findings) if output_format == "json" else _table_lines(findings)
    while block := "".join(islice(lines, 1024)):
        sys.stdout.write(block)


def _table_lines(findings: Findings) -> Iterator[str]:
    colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    kept, dimmed = (
        click.style("{}", **style) if colour else "{}"
        for style in ({"fg": "green", "bold": True}, {"dim": True})
    )

    def line(label: str, size: int, id: object) -> str:
        return f"{label}  {dimmed.format(readable_size(size).rjust(7))}  {printable(id)}\n"

    if findings.paired:
        for pair in findings.pairs():
            yield f"{_score(pair):>6}  {printable(pair['a'])}\t{printable(pair['b'])}\n"
        return
    for number, group in enumerate(findings.groups()):
        label = kept.format("   ref" if group["reference"] else "  keep")
        yield "\n" * (number > 0) + line(label, group["size"], group["keep"])
        for duplicate in group["duplicates"]:
            yield line(_score(duplicate).rjust(6), duplicate["size"], duplicate["id"])


def _score(entry: DuplicateEntry | PairEntry) -> str:
    if entry["exact"]:
        return "exact"
    # 1.000 is for equal sets alone.
    score = entry["similarity"] if entry["similarity"] == 1 else min(entry["similarity"], 0.999)
    return f"{'~' * entry['estimated']}{score:.3f}"


def _json_lines(findings: Findings) -> Iterator[str]:
    """One document to a line, so that the report is easy to edit by hand."""
    yield "{\n"
    outline = dict(findings.outline())
    lists = {key: outline.pop(key) for key in ("skipped", "warnings", "links")}
    yield from (f'  "{key}": {json.dumps(value)},\n' for key, value in outline.items())
    if findings.paired:
        yield from _json_list("pairs", map(json.dumps, findings.pairs()))
    else:
        yield from _json_list("groups", map(_json_group, findings.groups()))
    for key, entries in lists.items():
        yield ",\n"
        yield from _json_list(key, map(json.dumps, entries))  # type: ignore[call-overload]
    yield "\n}\n"


def _json_group(group: GroupEntry) -> str:
    opening = json.dumps({**group, "duplicates": []}).removesuffix("]}")
    duplicates = ",\n      ".join(map(json.dumps, group["duplicates"]))
    return f"{opening}\n      {duplicates}\n    ]}}"


def _json_list(key: str, entries: Iterable[str]) -> Iterator[str]:
    yield f'  "{key}": ['
    comma = ""
    for entry in entries:
        yield f"{comma}\n    {entry}"
        comma = ","
    yield "\n  ]" if comma else "]"


def _csv_rows(findings: Findings) -> Iterator[tuple[object, ...]]:
    def measures(entry: DuplicateEntry | PairEntry) -> tuple[object, ...]:
        return entry["similarity"], str(entry["exact"]).lower(), str(entry["estimated"]).lower()

    if findings.paired:
        yield "a", "b", "similarity", "exact", "estimated"
        for pair in findings.pairs():
            yield spreadsheet_cell(pair["a"]), spreadsheet_cell(pair["b"]), *measures(pair)
        return
    yield "keep", "id", "similarity", "exact", "estimated", "size"
    for group in findings.groups():
        keep = spreadsheet_cell(group["keep"])
        for duplicate in group["duplicates"]:
            yield keep, spreadsheet_cell(duplicate["id"]), *measures(duplicate), duplicate["size"]


def _tell_first(label: str, remarks: list[tuple[Any, str]], tell: Callable[[str], None]) -> None:
    for id, reason in remarks[:MOST_SHOWN]:
        tell(f"{label} {id}: {reason}")
    if len(remarks) > MOST_SHOWN:
        tell(f"{label} {len(remarks) - MOST_SHOWN:,} more; --format json lists them")


def print_summary(findings: Findings) -> None:
    sys.stdout.flush()
    edges = findings.edges
    if len(edges.match) and sys.stdout.isatty():
        note("")
    harmless = [each for each in findings.skipped if not each.failed]
    _tell_first("skipped", [each[:2] for each in harmless], note)
    _tell_first("warning:", findings.warnings, complain)
    for each in findings.skipped:
        if each.failed:
            complain(f"{each.id}: {each.reason}")
    if edges.estimated.any():
        note("~ marks an estimate from a sample of the shingles of a very large file")

    compared = counted(findings.documents, _NOUNS[findings.kind])
    exact = f" ({findings.exact.sum():,} exact)" if findings.exact.any() else ""
    if not len(edges.match):
        note(f"{compared}, no duplicates")
    elif findings.paired:
        note(f"{compared}, {counted(len(edges.match), 'pair')}{exact}")
    else:
        groups = counted(1 + int(np.count_nonzero(np.diff(edges.match))), "group")
        size = readable_size(int(findings.sizes[edges.document].sum()))
        note(f"{compared}, {counted(len(edges.match), 'duplicate')}{exact} in {groups}, {size}")
        if findings.references:
            repeats = int(np.count_nonzero(edges.match < findings.references))
            note(f"{repeats:,} of those repeat{'s' * (repeats == 1)} the reference set")
