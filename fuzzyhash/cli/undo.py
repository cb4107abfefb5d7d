"""`fuzzyhash undo`: move the files of a quarantine back."""

import click

from fuzzyhash.cli.apply import dry_run_option, print_outcomes
from fuzzyhash.cli.terminal import progress_bar
from fuzzyhash.reports.quarantine.operations import undo


@click.command("undo")
@click.argument("folder", metavar="DIR")
@dry_run_option
def command(folder: str, dry_run: bool) -> int:
    """Move the files of a quarantine back.

    A file whose place has been taken stays in the quarantine: nothing is overwritten.

    \b
    Example:
      fuzzyhash undo quarantine
    """
    with progress_bar() as progress:
        outcomes = undo(folder, dry_run=dry_run, progress=progress)
    return print_outcomes(outcomes, "Would restore" if dry_run else "Restored", "not restored")
