"""Move one file so that nothing is overwritten and, at every moment, one whole copy has a name."""

import errno
import filecmp
import os
import shutil
import stat
from collections.abc import Callable
from contextlib import suppress

from xxhash import xxh3_64_hexdigest

SCRATCH_PREFIX = ".fuzzyhash-"

Rename = Callable[[str, str], None]


def move_in(original: str, stored: str) -> None:
    # Nobody else writes in a quarantine, and a rename cannot lose a save made to `original`.
    _move(original, stored, _rename_unless_taken)


def move_out(stored: str, original: str) -> None:
    # Anyone may create `original` at any moment, and only a link refuses that atomically.
    _move(stored, original, _link_and_unlink)


def discard_partial_copy(target: str) -> None:
    """Remove what a killed move to another device left beside `target`."""
    with suppress(OSError):
        os.unlink(_scratch_for(target))


def is_second_copy(path: str, other: str) -> bool:
    """Whether `other` would still hold these bytes if `path` were removed."""
    filecmp.clear_cache()
    return (
        stat.S_ISREG(os.lstat(other).st_mode)
        and not os.path.samefile(os.path.dirname(path), os.path.dirname(other))
        and filecmp.cmp(path, other, shallow=False)
    )


def state_of(path: str) -> tuple[int, ...]:
    """A value that changes whenever the file is written or replaced."""
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def sync_folder(folder: str) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _move(source: str, target: str, rename: Rename) -> None:
    _make_folder(os.path.dirname(target))
    try:
        rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_between_devices(source, target, rename)


def _make_folder(folder: str) -> None:
    missing = []
    while not os.path.lexists(folder):
        missing.append(folder)
        folder = os.path.dirname(folder)
    for each in reversed(missing):
        os.mkdir(each)
        sync_folder(os.path.dirname(each))


def _move_between_devices(source: str, target: str, rename: Rename) -> None:
    before, scratch = state_of(source), _scratch_for(target)
    discard_partial_copy(target)
    try:
        _copy(source, scratch)
        if not is_second_copy(source, scratch):
            raise OSError(errno.EIO, "its copy came out different")
        rename(scratch, target)
    finally:
        discard_partial_copy(target)
    sync_folder(os.path.dirname(target))
    if state_of(source) != before:
        os.unlink(target)
        raise OSError(errno.EBUSY, "it changed while it was being copied")
    _unlink_or_take_back(source, target)


def _copy(source: str, target: str) -> None:
    status = os.stat(source)
    with open(source, "rb") as old, open(target, "xb", opener=_open_private) as new:
        shutil.copyfileobj(old, new)
        new.flush()
        # The other device may have no owners or modes, and only root can give a file away.
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(OSError, AttributeError):
                os.fchown(new.fileno(), *owner)
        with suppress(OSError):
            shutil.copystat(source, target)
        os.fsync(new.fileno())


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _scratch_for(target: str) -> str:
    # Not random, so that a later run can find it.
    folder, name = os.path.split(target)
    return os.path.join(folder, f"{SCRATCH_PREFIX}{xxh3_64_hexdigest(os.fsencode(name))}.part")


def _rename_unless_taken(source: str, target: str) -> None:
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
    os.rename(source, target)


def _link_and_unlink(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:  # FAT and many network shares have no links; other faults will recur
        _rename_unless_taken(source, target)
    else:
        sync_folder(os.path.dirname(target))
        _unlink_or_take_back(source, target)


def _unlink_or_take_back(source: str, target: str) -> None:
    try:
        os.unlink(source)
    except OSError:
        if os.path.lexists(source):
            os.unlink(target)
        raise
