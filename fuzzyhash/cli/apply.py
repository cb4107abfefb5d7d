"""`fuzzyhash apply`: move the duplicates of a report into a quarantine."""

import os
import shlex
from collections import Counter
from typing import BinaryIO

import click

from fuzzyhash.cli.printer import print_table
from fuzzyhash.cli.terminal import (
    DONE,
    FAILED,
    complain,
    counted,
    note,
    progress_bar,
    readable_size,
)
from fuzzyhash.reports.quarantine.operations import Move, apply
from fuzzyhash.reports.quarantine.report import parse_report_of_files
from fuzzyhash.reports.review import Hold

dry_run_option = click.option(
    "--dry-run", "-n", is_flag=True, help="Check and list the files, but move nothing."
)


@click.command("apply")
@click.argument("report", type=click.File("rb"), metavar="REPORT.json")
@click.option(
    "--move-to",
    "folder",
    required=True,
    metavar="DIR",
    help="The quarantine: a new or empty folder, or one that apply has used before.",
)
@click.option(
    "--similar",
    is_flag=True,
    help="Also move similar files that nobody has approved. They may hold what their keepers lack.",
)
@dry_run_option
def command(report: BinaryIO, folder: str, similar: bool, dry_run: bool) -> int:
    """Move a report's spare copies into a quarantine.

    Exact and same copies move. A similar file moves once it is approved on the page of `dedupe
    --report`, and a spared one never does. Each must still have the content that was compared, and
    so must its keeper. Nothing is deleted or overwritten, and `fuzzyhash undo` moves all back.

    \b
    Example:
      fuzzyhash dedupe ./docs --format json > report.json
      fuzzyhash apply report.json --move-to quarantine
    """
    parsed = parse_report_of_files(report.read(), report.name)
    with progress_bar() as progress:
        outcomes = apply(parsed, folder, similar=similar, dry_run=dry_run, progress=progress)
    tried = [outcome for outcome in outcomes if not outcome.hold]
    status = print_outcomes(tried, "Would move" if dry_run else "Moved", "not moved")
    _explain_holds(
        Counter(outcome.hold for outcome in outcomes), "Would leave" if dry_run else "Left"
    )
    if not dry_run and any(outcome.stays is None for outcome in outcomes):
        note(f"To take this back: fuzzyhash undo {shlex.quote(folder)}")
    return status


def _explain_holds(holds: Counter[Hold | None], left: str) -> None:
    if count := holds[Hold.SPARED]:
        note(f"{left} {counted(count, 'spared file')}.")
    if count := holds[Hold.NOT_COMPARED]:
        note(f"{left} {counted(count, 'file')} not compared with the new keeper: run dedupe again.")
    if count := holds[Hold.UNREVIEWED]:
        note(f"{left} {counted(count, 'similar file')}, which may hold what a keeper lacks.")
        note("To review: run dedupe with --report review.html, and apply what that page saves.")
        note("To move without a review: add --similar.")


def print_outcomes(outcomes: list[Move], done: str, not_done: str) -> int:
    """List what moved, explain what did not, and return the exit status."""
    here = os.path.join(os.getcwd(), "")
    moved = [outcome for outcome in outcomes if outcome.stays is None]
    print_table("{}", ([outcome.original.removeprefix(here)] for outcome in moved))
    for outcome in outcomes:
        if outcome.stays is not None:
            complain(f"{outcome.original.removeprefix(here)}: {not_done}: {outcome.stays}")
    size = readable_size(sum(outcome.size for outcome in moved))
    left = len(outcomes) - len(moved)
    summary = f"{done} {counted(len(moved), 'file')} ({size})"
    note(f"{summary}; {left:,} {not_done}." if left else f"{summary}.")
    return FAILED if left else DONE
