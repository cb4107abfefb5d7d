"""Move the duplicates of a report into a quarantine, and move them back.

Each run of `apply` fills a numbered folder of its own, so two runs never compete for a name.
Either operation may be killed at any point and run again.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from fuzzyhash.errors import StorageError
from fuzzyhash.progress import Progress, no_progress
from fuzzyhash.reports.quarantine import journal, moves
from fuzzyhash.reports.quarantine.checks import Movable, Stays, check
from fuzzyhash.reports.quarantine.journal import Entry
from fuzzyhash.reports.review import Hold
from fuzzyhash.reports.schema import Report


class Move(NamedTuple):
    """A move that was made, or refused."""

    original: str  # the file's place outside the quarantine
    size: int = 0
    stays: str | None = None  # why it did not move
    hold: Hold | None = None  # if that is as it should be


def apply(
    report: Report,
    folder: str,
    *,
    similar: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> list[Move]:
    """Move each duplicate that is spare, and still what was compared. With `similar`, none needs
    approval. One that is there already is left out of the outcomes. Raises, with nothing moved, if
    the journal cannot be written."""
    earlier = {entry.original for entry in _held(folder, _entries_of_target(folder))}
    movable, staying = check(report, progress, similar=similar)
    outcomes = [
        Move(path, stays=why.value, hold=why) if isinstance(why, Hold) else Move(path, stays=why)
        for path, why in staying.items()
        if path not in earlier or os.path.lexists(path)
    ]
    if dry_run or not movable:
        return outcomes + [Move(each.duplicate.path, each.duplicate.size) for each in movable]

    journal.create(folder)
    folder = os.path.realpath(folder)
    with journal.locked(folder):
        entries = journal.read(folder)
        run = _next_run(folder, entries)
        planned = list(_plan(movable, run))
        journal.write(folder, entries + planned)
        # Private, because the folders that the files leave may have been.
        os.mkdir(os.path.join(folder, run), 0o700)
        for done, (each, entry) in enumerate(zip(movable, planned, strict=True)):
            progress("moving", done, len(planned))
            outcomes.append(_put_away(each, os.path.join(folder, entry.stored)))
        _tidy(folder, entries + planned, keep=entries + _held(folder, planned))
    return outcomes


def undo(folder: str, *, dry_run: bool = False, progress: Progress = no_progress) -> list[Move]:
    """Put every file back whose place is free. One that is back already is left out."""
    journal.read(folder)  # says what is wrong with the folder better than locking it would
    folder = os.path.realpath(folder)
    with nullcontext() if dry_run else journal.locked(folder):  # locking makes a file
        entries = journal.read(folder)
        outcomes = []
        # If one path was quarantined twice, the later file gets it.
        for done, entry in enumerate(sorted(entries, key=lambda entry: -_run_of(entry))):
            progress("restoring", done, len(entries))
            stored = os.path.normpath(os.path.join(folder, entry.stored))
            if not dry_run:
                moves.discard_partial_copy(stored)
                moves.discard_partial_copy(entry.original)
            if os.path.lexists(stored) or not os.path.lexists(entry.original):
                outcomes.append(_put_back(stored, entry.original, dry_run))
        if not dry_run:
            _tidy(folder, entries, keep=_held(folder, entries))
        return outcomes + list(_strays(folder, entries))


def _entries_of_target(folder: str) -> list[Entry]:
    if journal.is_quarantine(folder):
        return journal.read(folder)
    if not folder or (os.path.lexists(folder) and set(os.listdir(folder)) - {journal.LOCK}):
        raise StorageError(
            f"{folder or '.'}: it holds other files, which later scans would skip along with the "
            "quarantine; name a new or empty folder"
        )
    return []


def _held(folder: str, entries: list[Entry]) -> list[Entry]:
    """Leave out only the entries whose files are certainly not in the quarantine."""

    def may_exist(entry: Entry) -> bool:
        try:
            os.lstat(os.path.join(folder, entry.stored))
        except OSError as error:
            return not isinstance(error, FileNotFoundError)
        return True

    return list(filter(may_exist, entries))


def _strays(folder: str, entries: list[Entry]) -> Iterator[Move]:
    """Files whose entries were lost. Unless they are named, the quarantine passes for empty."""
    known = {Path(folder, entry.stored) for entry in entries}
    for path in sorted(set(Path(folder).glob("[0-9]*/**/*")) - known):
        # File managers leave a .DS_Store wherever they look.
        if path.is_file() and not path.name.startswith((moves.SCRATCH_PREFIX, ".DS_Store")):
            yield Move(str(path), stays="the journal does not say where it came from")


def _run_of(entry: Entry) -> int:
    return int(entry.stored.partition("/")[0])


def _next_run(folder: str, entries: list[Entry]) -> str:
    on_disk = map(int, filter(str.isdecimal, os.listdir(folder)))
    return str(1 + max([0, *on_disk, *map(_run_of, entries)]))


def _plan(movable: list[Movable], run: str) -> Iterator[Entry]:
    """Mirror the tree below the folder that all the duplicates and their keepers share."""
    folders = {PurePath(file.path).parent.parts for each in movable for file in each}
    shared = list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False)))
    for duplicate, keeper in movable:
        # At least the root goes, even where Windows drives have none in common.
        below = PurePath(duplicate.path).parts[max(len(shared), 1) :]
        yield Entry(duplicate.path, "/".join([run, *below]), keeper.path)


def _put_away(movable: Movable, stored: str) -> Move:
    duplicate = movable.duplicate
    if not all(file.is_unchanged() for file in movable):
        return Move(duplicate.path, stays="it or its keeper changed while apply was running")
    try:
        moves.move_in(duplicate.path, stored)
    except OSError as error:
        return _failure(duplicate.path, error)
    return Move(duplicate.path, duplicate.size)


def _put_back(stored: str, original: str, dry_run: bool) -> Move:
    try:
        size = _size_in_quarantine(stored)
        if not os.path.lexists(original):
            if not dry_run:
                moves.move_out(stored, original)
        elif not moves.is_second_copy(stored, original):
            raise Stays(f"another file has taken its place; it stays at {stored}")
        elif not dry_run:  # a move was killed just before its last step
            os.unlink(stored)
    except Stays as reason:
        return Move(original, stays=str(reason))
    except OSError as error:
        return _failure(original, error)
    return Move(original, size)


def _size_in_quarantine(stored: str) -> int:
    try:
        status = os.lstat(stored)
    except FileNotFoundError:
        raise Stays("it is no longer in the quarantine") from None
    if os.path.realpath(stored) != stored or not stat.S_ISREG(status.st_mode):
        raise Stays(f"{stored} is a link, or not a regular file")
    return status.st_size


def _failure(original: str, error: OSError) -> Move:
    return Move(original, stays=f"it cannot be moved: {error.strerror or error}")


def _tidy(folder: str, entries: list[Entry], keep: list[Entry]) -> None:
    """Drop spent entries and the folders that they leave empty. Both are harmless if they stay."""
    spent = set(entries).difference(keep)
    parents = {parent for entry in spent for parent in PurePath(entry.stored).parents[:-1]}
    for parent in sorted(parents, reverse=True):
        with suppress(OSError):
            os.rmdir(os.path.join(folder, parent))
    if spent:
        with suppress(OSError):
            journal.write(folder, keep)
