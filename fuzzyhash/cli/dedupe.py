"""`fuzzyhash dedupe`: its options, and what is printed and returned."""

import os
from typing import Any

import click

from fuzzyhash.cli.inputs import VECTOR_SUFFIXES, record_options
from fuzzyhash.cli.options import format_option, method_option, threads_option, walk_options
from fuzzyhash.cli.terminal import DONE, FAILED, NO_MATCH
from fuzzyhash.duplicates.settings import KEEP_RULES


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
    help="What is compared: words:N, chars:N or bytes:N.  [default: words:3, bytes:8 for binary]",
)
@click.option(
    "--keep",
    type=click.Choice(KEEP_RULES, case_sensitive=False),
    default="longest",
    show_default=True,
    help="Which document of a group to keep.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="A reference set: nothing in it is ever a duplicate. May be repeated.",
)
@click.option("--containment", is_flag=True, help="Find documents that stand inside larger ones.")
@click.option(
    "--ignore-common",
    type=float,
    metavar="F",
    help="Leave out shingles that occur in more than this share of the documents.",
)
@click.option("--pairs", is_flag=True, help="List every matching pair in place of groups.")
@format_option("table", "json", "csv")
@click.option("--report", metavar="FILE.html", help="Also write a page that shows what differs.")
@click.option("--fail-on-duplicates", is_flag=True, help="Exit with 1 if there are duplicates.")
@walk_options
@record_options
@click.option(
    "--output",
    metavar="FILE",
    help="Write the kept records there, unchanged. Groups are then listed only with --format.",
)
@method_option("With any other than minhash, the digests decide.", default="minhash")
@click.option("--max-distance", type=int, metavar="D", help="For those, in place of --threshold.")
@click.option("--bands", type=int, metavar="B", help="MinHash bands.  [default: from --threshold]")
@click.option("--rows", type=int, metavar="R", help="Rows in a band.  [default: from --threshold]")
@threads_option
@click.option(
    "--memory",
    metavar="SIZE",
    help="Spill to disk so as to stay within this, such as 4GB.  [default: half of the machine's]",
)
@click.option("--work-dir", metavar="DIR", help="Spill there, and resume from there if killed.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
def command(output_format: str, fail_on_duplicates: bool, **options: Any) -> int:
    """Find near-duplicate files, records or vectors. No input is changed.

    \b
    Examples:
      fuzzyhash dedupe ./docs --threshold 0.9 --exclude drafts
      fuzzyhash dedupe posts.jsonl --field text --output clean.jsonl
    """
    if not options["paths"][0].lower().endswith(VECTOR_SUFFIXES):
        # Only vectors need BLAS, whose threads would spin for a while once NumPy is imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from fuzzyhash.cli.dedupe_run import Request, run
    from fuzzyhash.cli.findings import print_findings, print_summary

    request = Request(
        **{name: options.pop(name) for name in Request._fields[:-1]}, matching=options
    )
    with run(request) as findings:
        if _prints_results(request.output):
            print_findings(findings, output_format)
        print_summary(findings)
    if any(each.failed for each in findings.skipped):
        return FAILED
    return NO_MATCH if fail_on_duplicates and len(findings.edges.match) else DONE


def _prints_results(output: str | None) -> bool:
    """With --output that file is the result, and the groups are listed only on request."""
    source = click.get_current_context().get_parameter_source("output_format")
    return output is None or (output != "-" and source is not click.core.ParameterSource.DEFAULT)
