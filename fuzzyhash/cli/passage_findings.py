"""Print the passages that were found: as a table, as JSON or as CSV, and in a summary."""

import sys
from collections.abc import Iterator
from itertools import islice

import numpy as np

from fuzzyhash.cli.printer import Row, print_csv, print_json_text, print_lines, table_line
from fuzzyhash.cli.skipped import report_notes
from fuzzyhash.cli.terminal import counted, note
from fuzzyhash.reports.passages import PlaceEntry, report_lines, whereabouts
from fuzzyhash.reuse.findings import Findings
from fuzzyhash.reuse.keys import SHORTEST_REFERENCE

# In the table. JSON and CSV have them all.
MOST_PLACES = 10
MOST_WHOLE = 10
OPENING = 72  # characters
_COLUMNS = ("id", "start", "end", "line", "reference")


def print_passages(findings: Findings, output_format: str) -> None:
    if output_format == "json":
        print_json_text(report_lines(findings.outline(), findings.entries()))
    elif output_format == "csv":
        print_csv(["passage", "words", *_COLUMNS], _rows(findings))
    else:
        print_lines(_table_lines(findings))


def _rows(findings: Findings) -> Iterator[Row]:
    for number, passage in enumerate(findings.entries(), 1):
        for at in passage["places"]:
            place = str(at["id"]), at["start"], at["end"], at["line"] or "", at["reference"]
            yield number, passage["words"], *place


def _table_lines(findings: Findings) -> Iterator[str]:
    places, bounds, words, whole = findings.passages[:4]
    shown = findings.most_telling(MOST_WHOLE)
    starts, counts = bounds[shown], np.diff(bounds)[shown]
    first = places.take(starts)
    ends = np.minimum(first["end"], first["start"] + 2 * OPENING)
    openings = findings.excerpts(first["position"], first["start"], ends)
    described = findings.place_entries(findings.first_places(shown, MOST_PLACES))
    columns = words[shown].tolist(), counts.tolist(), whole[shown].tolist(), openings
    for number, (length, count, is_whole, opening) in enumerate(zip(*columns, strict=True)):
        unit = "words" if isinstance(opening, str) else "bytes"
        cells = length, unit, count, " (near-duplicates)" * is_whole, _quoted(opening)
        yield "\n" * (number > 0) + table_line("{:,} {} in {:,} places{}{}", cells)
        for place in islice(described, min(count, MOST_PLACES)):
            role = "ref" if place["reference"] else ""
            yield table_line("{:>5} {}", (role, _location(place, findings.inputs.unit)))
        if count > MOST_PLACES:
            yield f"      and {count - MOST_PLACES:,} more\n"


def _quoted(opening: str | bytes) -> str:
    if not isinstance(opening, str):
        return ""
    text = " ".join(opening.split())
    return f": {text[:OPENING]}{'...' * (len(text) > OPENING or len(opening) == 2 * OPENING)}"


def _location(place: PlaceEntry, kind: str) -> str:
    if kind == "files" and place["line"] and not place.keys() & {"extracted", "field"}:
        return f"{place['id']}:{place['line']}"  # which an editor opens
    return f"{place['id']}  {whereabouts(place, kind)}"


def print_summary(findings: Findings, has_table: bool) -> None:
    if len(findings) and sys.stdout.isatty():
        note("")
    report_notes(findings.skipped, findings.warnings)
    if findings.accepted:
        note(f"accepted {counted(findings.accepted, 'known passage')}")
    noun = findings.inputs.unit.removesuffix("s")
    compared = counted(findings.documents, noun)
    if len(findings):
        note(f"{compared}, {counted(len(findings), 'passage')} in {findings.holders:,} of them")
    else:
        note(f"{compared}, no passages")
    if (whole := int(findings.passages.whole.sum())) > MOST_WHOLE:
        shown = f"; the table shows {MOST_WHOLE} of them" * has_table
        note(f"{whole:,} of those only join near-duplicates, which dedupe groups{shown}")
    if findings.references:
        note(f"{findings.leaked:,} of {counted(findings.reference_items, 'reference')} leaked")
    if findings.too_short:
        least = min(SHORTEST_REFERENCE, findings.settings.min_words)
        were = "was" if findings.too_short == 1 else "were"
        short = counted(findings.too_short, "reference")
        note(f"{short} {were} too short to look for: text needs {least} words")
