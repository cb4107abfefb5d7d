"""Tell a person which inputs took no part."""

from collections.abc import Sequence

from fuzzyhash.cli.terminal import complain, note
from fuzzyhash.notes import Note

MOST_SHOWN = 10  # of records that have nothing to compare


def report_skipped(notes: Sequence[Note], most: int | None = None) -> bool:
    """Whether any could not be read, which makes the run a failure. Those are all listed."""
    harmless = 0
    for each in notes:
        if each.failed or each.is_warning:
            complain(f"{'skipped' if each.failed else 'warning:'} {each.id}: {each.reason}")
            continue
        harmless += 1
        if most is None or harmless <= most:
            note(f"skipped {each.id}: {each.reason}")
    if most is not None and harmless > most:
        note(f"skipped {harmless - most:,} more")
    return any(each.failed for each in notes)
