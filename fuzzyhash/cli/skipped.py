"""Tell a person which inputs took no part."""

from collections.abc import Callable, Sequence

from fuzzyhash.cli.terminal import complain, note
from fuzzyhash.notes import Note

MOST_SHOWN = 10  # of skipped inputs, and of warnings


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


def report_notes(skipped: list[Note], warnings: list[Note]) -> None:
    """For a command whose JSON report lists them all."""
    _tell_first("skipped", [each for each in skipped if not each.failed], note)
    _tell_first("warning:", warnings, complain)
    for each in skipped:
        if each.failed:
            complain(f"{each.id}: {each.reason}")


def _tell_first(label: str, notes: list[Note], tell: Callable[[str], None]) -> None:
    for each in notes[:MOST_SHOWN]:
        tell(f"{label} {each.id}: {each.reason}")
    if len(notes) > MOST_SHOWN:
        tell(f"{label} {len(notes) - MOST_SHOWN:,} more; --format json lists them")
