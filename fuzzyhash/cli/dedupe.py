"""`fuzzyhash dedupe`: its options, and what is printed and returned."""

import os
from contextlib import ExitStack
from typing import Any

import click

from fuzzyhash.cli.options import (
    against_field_option,
    file_filter_options,
    format_option,
    limit_options,
    method_option,
    prints_results,
    record_options,
    walk_options,
)
from fuzzyhash.cli.terminal import DONE, FAILED, NO_MATCH, counted, note, progress_bar
from fuzzyhash.duplicates.keep import KEEP_RULES
from fuzzyhash.features.shingle import SPELLINGS


@click.command("dedupe")
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False)
)
@click.option(
    "--threshold",
    type=float,
    metavar="T",
    help="The least similarity, up to 1.  [default: 0.8, or the method's own]",
)
@click.option(
    "--shingle",
    metavar="UNIT:N",
    help=f"What is compared: {SPELLINGS}.  [default: text:3, bytes:8 for binary]",
)
@click.option(
    "--typos",
    is_flag=True,
    help="For names, addresses, citations and OCR: compare by letters:3, at a threshold of 0.6.",
)
@click.option(
    "--keep",
    metavar="RULE",
    default="longest",
    show_default=True,
    help=f"Which document of a group to keep: {', '.join(KEEP_RULES)}.",
)
@click.option(
    "--prefer",
    multiple=True,
    metavar="GLOB",
    help="Keep matching files, or those in matching folders. May be repeated, best first.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="A reference set, or an index of one: nothing in it is ever a duplicate. May be repeated.",
)
@against_field_option
@click.option("--containment", is_flag=True, help="Find documents that stand inside larger ones.")
@click.option(
    "--ignore-common",
    type=float,
    metavar="F",
    help="Leave out shingles that occur in more than this share of the documents.",
)
@click.option(
    "--count-boilerplate",
    is_flag=True,
    help="Let files match by text that many others hold too, such as a licence.",
)
@click.option(
    "--exact", is_flag=True, help="List only copies: identical, or the same text saved another way."
)
@click.option("--pairs", is_flag=True, help="List every matching pair in place of groups.")
@format_option("table", "json", "csv")
@click.option("--report", metavar="FILE.html", help="Also write a page that shows what differs.")
@click.option("--fail-on-duplicates", is_flag=True, help="Exit with 1 if there are duplicates.")
@click.option(
    "--accept",
    multiple=True,
    metavar="FILE",
    help="An earlier JSON report, whose duplicates are known and are left out. May be repeated.",
)
@walk_options
@file_filter_options
@record_options
@click.option(
    "--output",
    metavar="FILE|DIR/",
    help="Write the kept records there, unchanged: as one file, or as shards that mirror the "
    "inputs. Groups are then listed only with --format.",
)
@click.option(
    "--annotate",
    is_flag=True,
    help="Write every record, with the fields duplicate_of, similarity and cluster.",
)
@method_option("With any other than minhash, the digests decide.  [default: minhash]")
@click.option("--max-distance", type=int, metavar="D", help="For those, in place of --threshold.")
@click.option("--bands", type=int, metavar="B", help="MinHash bands.  [default: from --threshold]")
@click.option("--rows", type=int, metavar="R", help="Rows in a band.  [default: from --threshold]")
@limit_options
def command(output_format: str, fail_on_duplicates: bool, **options: Any) -> int:
    """Find near-duplicate files, records or vectors. No input is changed.

    \b
    Examples:
      fuzzyhash dedupe ./docs --threshold 0.9 --exclude drafts
      fuzzyhash dedupe posts.jsonl --field text --output clean.jsonl
    """
    # Our own threads do the work, and those of BLAS would spin for a while once NumPy is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from fuzzyhash.cli.findings import print_findings, print_summary
    from fuzzyhash.duplicates.api import scan_files

    with ExitStack() as run:
        with progress_bar() as progress:
            findings = run.enter_context(scan_files(**options, progress=progress, tell=note))
        if findings.written is not None:
            note(f"wrote {counted(findings.written, 'record')} to {options['output']}")
        if prints_results(options["output"]):
            print_findings(findings, output_format)
        print_summary(findings)
    if any(each.failed for each in findings.skipped):
        return FAILED
    return NO_MATCH if fail_on_duplicates and len(findings.edges.match) else DONE
