"""`fuzzyhash passages`: its options, and what is returned."""

import os
from contextlib import ExitStack
from typing import Any

import click

from fuzzyhash.cli.options import (
    against_field_option,
    file_filter_options,
    format_option,
    limit_options,
    prints_results,
    record_options,
    walk_options,
)
from fuzzyhash.cli.terminal import DONE, FAILED, NO_MATCH, counted, note, progress_bar


@click.command("passages")
@click.argument(
    "paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(readable=False)
)
@click.option(
    "--min-words", default=30, show_default=True, metavar="N", help="The shortest passage of text."
)
@click.option(
    "--min-bytes", default=256, show_default=True, metavar="N", help="The same in binary files."
)
@click.option("--loose", is_flag=True, help="Also find text that has been rewritten.")
@click.option(
    "--against",
    multiple=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="A reference set, such as a test set: only its passages count. May be repeated.",
)
@against_field_option
@format_option("table", "json", "csv")
@click.option("--report", metavar="FILE.html", help="Also write a page that shows the passages.")
@click.option("--fail-on-duplicates", is_flag=True, help="Exit with 1 if there are passages.")
@click.option(
    "--accept",
    multiple=True,
    metavar="FILE",
    help="An earlier JSON report, whose passages are known and are left out. May be repeated.",
)
@walk_options
@file_filter_options
@record_options
@click.option(
    "--output",
    metavar="FILE|DIR/",
    help="Write the records there, less what --remove says: as one file, or as shards that mirror "
    "the inputs. Passages are then listed only with --format.",
)
@click.option(
    "--remove",
    type=click.Choice(("passages", "documents"), case_sensitive=False),
    help="Cut each passage from all but its first place; or drop the records that hold a "
    "reference's passage, or are mostly repeats.",
)
@limit_options
def command(output_format: str, fail_on_duplicates: bool, **options: Any) -> int:
    """Find passages that are copied between files or records. No input is changed.

    \b
    Examples:
      fuzzyhash passages ./docs --report passages.html
      fuzzyhash passages train.jsonl --field text --against test.jsonl
          --against-field question --output clean.jsonl --remove documents
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or its threads would spin for a while
    from fuzzyhash.cli.passage_findings import print_passages, print_summary
    from fuzzyhash.reuse.api import scan_files

    with ExitStack() as run:
        with progress_bar() as progress:
            findings = run.enter_context(scan_files(**options, progress=progress, tell=note))
        if findings.written is not None:
            note(f"wrote {counted(findings.written, 'record')} to {options['output']}")
        if prints := prints_results(options["output"]):
            print_passages(findings, output_format)
        print_summary(findings, has_table=prints and output_format == "table")
    if any(each.failed for each in findings.skipped):
        return FAILED
    return NO_MATCH if fail_on_duplicates and len(findings) else DONE
