"""Tell a person which inputs took no part."""

from collections.abc import Sequence

from fuzzyhash.cli.terminal import complain, note
from fuzzyhash.notes import Note


def report_skipped(skipped: Sequence[Note]) -> bool:
    """Whether any could not be read, which makes the run a failure."""
    for each in skipped:
        (complain if each.failed else note)(f"skipped {each.id}: {each.reason}")
    return any(each.failed for each in skipped)
