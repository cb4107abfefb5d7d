"""`fuzzyhash dedupe`: find the near-duplicates among files."""

from typing import Any

import click
import numpy as np

from fuzzyhash.cli.findings import print_findings, print_summary
from fuzzyhash.cli.options import format_option, threads_option, walk_options
from fuzzyhash.cli.terminal import DONE, FAILED, NO_MATCH, progress_bar
from fuzzyhash.duplicates.findings import Findings
from fuzzyhash.duplicates.pipeline import find_duplicates
from fuzzyhash.duplicates.resources import open_job
from fuzzyhash.duplicates.results import in_group_order, in_pair_order, skipped_inputs
from fuzzyhash.duplicates.settings import KEEP_RULES, Settings
from fuzzyhash.sources.corpus import FileCorpus
from fuzzyhash.sources.walk import Walk


@click.command("dedupe")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--threshold", type=float, metavar="T", help="Least similarity.  [default: 0.8]")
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
@click.option("--pairs", is_flag=True, help="List every matching pair in place of groups.")
@format_option("table", "json", "csv")
@click.option("--fail-on-duplicates", is_flag=True, help="Exit with 1 if there are duplicates.")
@walk_options
@click.option("--bands", type=int, metavar="B", help="MinHash bands.  [default: from --threshold]")
@click.option("--rows", type=int, metavar="R", help="Rows in a band.  [default: from --threshold]")
@threads_option
def command(
    paths: tuple[str, ...],
    output_format: str,
    fail_on_duplicates: bool,
    include: tuple[str, ...],
    exclude: tuple[str, ...],
    hidden: bool,
    threads: int | None,
    **matching: Any,
) -> int:
    """Find near-duplicate files. Nothing is changed.

    \b
    Example:
      fuzzyhash dedupe ./docs --threshold 0.9 --exclude drafts
    """
    settings = Settings.checked(**matching, bytes_may_be_text=False)
    walk = Walk(include, exclude, hidden)
    files = walk.add(paths)
    corpus = FileCorpus(files, raw=not settings.text_shingle.reads_text)
    ages = np.array([file.modified_ns for file in files], np.int64)
    with (
        progress_bar() as progress,
        open_job(corpus, settings, threads=threads, progress=progress) as job,
    ):
        edges, survey = find_duplicates(job, corpus, ages=ages)
    skipped = skipped_inputs(survey, corpus.ids)
    findings = Findings(
        "files",
        settings.describe(),
        in_pair_order(edges, directed=False) if settings.pairs else in_group_order(edges),
        settings.pairs,
        len(files) - len(skipped),
        0,
        corpus.sizes,
        lambda positions: [corpus.ids[each] for each in positions],
        survey.fingerprints,
        walk.skipped + skipped,
        walk.links,
    )
    print_findings(findings, output_format)
    print_summary(findings)
    if any(each.failed for each in findings.skipped):
        return FAILED
    return NO_MATCH if fail_on_duplicates and len(edges.match) else DONE
