"""Print what dedupe found: as a table, as JSON or as CSV, and in a summary."""

import sys
from collections.abc import Iterator
from operator import itemgetter

import numpy as np

from fuzzyhash.cli.findings_table import table_lines
from fuzzyhash.cli.printer import Row, print_csv, print_json_text, print_lines
from fuzzyhash.cli.skipped import report_notes
from fuzzyhash.cli.terminal import counted, note, readable_size
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.features.shingle import TEXT
from fuzzyhash.reports.json import report_lines

SHORT = 300  # characters; a citation has about 250
_MEASURES = ("similarity", "exact", "estimated")
_measures = itemgetter(*_MEASURES)
_NOUNS = {"files": "file", "records": "record", "vectors": "vector"}


def print_findings(findings: Findings, output_format: str) -> None:
    if output_format == "json":
        groups, pairs = (
            (None, findings.pairs()) if findings.paired else (findings.groups(lazily=True), None)
        )
        print_json_text(report_lines(findings.outline(), groups, pairs))
    elif output_format == "table":
        print_lines(table_lines(findings))
    elif findings.paired:
        print_csv(["a", "b", *_MEASURES, "verdict"], _pair_rows(findings))
    else:
        print_csv(["keep", "id", *_MEASURES, "size", "verdict"], _duplicate_rows(findings))


def _pair_rows(findings: Findings) -> Iterator[Row]:
    for pair in findings.pairs():
        yield str(pair["a"]), str(pair["b"]), *_measures(pair), pair["verdict"]


def _duplicate_rows(findings: Findings) -> Iterator[Row]:
    for group in findings.groups(lazily=True):
        for each in group["duplicates"]:
            ids = str(group["keep"]), str(each["id"])
            yield *ids, *_measures(each), each["size"], each["verdict"]


def _may_miss_typos(findings: Findings) -> bool:
    """One typo changes three shingles of words, and a short record has few."""
    by_words = findings.settings.get("shingle") == str(TEXT)
    return findings.kind == "records" and by_words and findings.usual_length() < SHORT


def print_summary(findings: Findings) -> None:
    edges = findings.edges
    if len(edges.match) and sys.stdout.isatty():
        note("")
    report_notes(findings.skipped, findings.warnings)
    if findings.indexed.any():
        note("~ marks an estimate: an index holds digests, not the documents")
    if (edges.estimated & ~findings.indexed).any():
        note("~ marks an estimate from a sample of the shingles of a very large file")

    if findings.accepted:
        known = counted(findings.accepted, "known pair" if findings.paired else "known duplicate")
        note(f"accepted {known}")
    if findings.turned_down:
        matches = counted(findings.turned_down, "match", "matches")
        note(f"turned down {matches} that rested on boilerplate; --count-boilerplate lists them")
    if _may_miss_typos(findings):
        note("most records are short; for names, addresses, citations or OCR, try --typos")

    if findings.matcher.recall is not None:
        note(f"the search found {findings.matcher.recall:.2%} of the matches in a sample")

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
