"""Whatever interrupts apply or undo, every file is whole somewhere, and undo brings it back."""

import errno
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from fuzzyhash.reports.quarantine import journal, moves
from fuzzyhash.reports.quarantine.operations import apply, undo
from tests.report_files import files_under, report_of_files, write_files

resource = pytest.importorskip("resource", reason="needs POSIX for fork and limits on file size")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

FILES = {"keep": b"kept", "small": b"kept?", "a/b/large": random.Random(1).randbytes(200_000)}


@pytest.fixture
def docs(tmp_path):
    write_files(tmp_path / "docs", FILES)
    return tmp_path / "docs"


@pytest.fixture
def report(docs):
    return report_of_files(docs, list(FILES))


@pytest.fixture
def other_device(tmp_path):
    if not os.access("/dev/shm", os.W_OK) or os.stat("/dev/shm").st_dev == tmp_path.stat().st_dev:
        pytest.skip("there is no second device to write to")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield folder + "/quarantine"


@pytest.fixture(params=["same device", "other_device"])
def folder(request, tmp_path):
    if request.param == "other_device":
        return request.getfixturevalue("other_device")
    return str(tmp_path / "quarantine")


def in_child(work):
    """Return the exit status of a process that does `work`."""
    if not (child := os.fork()):
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def was_killed(step, operation):
    """Send SIGKILL to `operation` after its `step`th call that may have changed the disk."""
    writing = {"open", "write", "writelines", "flush", "mkdir", "rmdir", "chmod", "utime"}
    writing |= {"rename", "replace", "link", "unlink"}
    steps = itertools.count()

    def watch(frame, event, function):
        if event == "c_return" and function.__name__ in writing and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    status = in_child(lambda: (sys.setprofile(watch), operation()))
    assert status in (0, -signal.SIGKILL)
    return status != 0


def assert_nothing_is_lost(docs, folder):
    places = [files_under(docs), *map(files_under, Path(folder).glob("[0-9]*"))]
    for name, content in FILES.items():
        assert {place[name] for place in places if name in place} == {content}


def assert_undo_restores(docs, folder):
    assert_nothing_is_lost(docs, folder)
    if journal.is_quarantine(folder):
        assert not any(outcome.stays for outcome in undo(folder))
        assert not any(map(files_under, Path(folder).glob("[0-9]*")))
    assert files_under(docs) == FILES
    shutil.rmtree(folder, ignore_errors=True)


def test_apply_killed_at_every_step(docs, report, folder):
    step = 0
    while was_killed(step, lambda: apply(report, folder)):
        assert_undo_restores(docs, folder)
        step += 1
    assert step > 10
    assert list(files_under(docs)) == ["keep"]


def test_undo_killed_at_every_step(docs, report, folder):
    step = 0
    while apply(report, folder) and was_killed(step, lambda: undo(folder)):
        assert_undo_restores(docs, folder)
        step += 1
    assert step > 10
    assert files_under(docs) == FILES


def test_runs_killed_at_random_one_after_another(docs, report, folder):
    chance = random.Random(6)
    journal.create(folder)
    for _ in range(40):
        operation = chance.choice([lambda: apply(report, folder), lambda: undo(folder)])
        was_killed(chance.randrange(40), operation)
        assert_nothing_is_lost(docs, folder)
    assert not any(outcome.stays for outcome in apply(report, folder))
    assert_undo_restores(docs, folder)


def with_room_for(size, operation):
    """Writes past `size` bytes of a file fail, as on a full disk."""
    return in_child(lambda: (resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)), operation()))


def test_no_room_for_the_journal_moves_nothing(docs, report, folder):
    assert with_room_for(60, lambda: apply(report, folder)) == 1
    assert files_under(docs) == FILES
    assert_undo_restores(docs, folder)


def test_no_room_for_a_file_leaves_it_whole(docs, report, other_device):
    assert with_room_for(100_000, lambda: apply(report, other_device)) == 0
    assert set(files_under(docs)) == {"keep", "a/b/large"}
    assert list(files_under(other_device + "/1")) == ["small"]
    apply(report, other_device)
    assert with_room_for(0, lambda: undo(other_device)) == 0
    assert list(files_under(docs)) == ["keep"]
    assert_undo_restores(docs, other_device)


def failing(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def test_a_full_disk_is_named(docs, report, other_device, monkeypatch):
    monkeypatch.setattr(shutil, "copyfileobj", failing(errno.ENOSPC))
    outcomes = apply(report, other_device)
    assert {each.stays for each in outcomes} == {"it cannot be moved: No space left on device"}
    assert files_under(docs) == FILES


def test_a_file_saved_while_it_is_copied_stays(docs, report, other_device, monkeypatch):
    monkeypatch.setattr(moves, "sync_folder", lambda folder: None)
    rename = os.rename

    def save_then_rename(source, target):
        if source.endswith(".part") and target.endswith("small"):
            (docs / "small").write_bytes(b"new work")
        rename(source, target)

    monkeypatch.setattr(os, "rename", save_then_rename)
    assert "changed while" in apply(report, other_device)[0].stays
    assert (docs / "small").read_bytes() == b"new work"


def test_a_file_system_without_hard_links(docs, report, folder, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EPERM))
    assert len(apply(report, folder)) == 2
    assert_undo_restores(docs, folder)


def test_mode_and_time_survive(docs, report, folder):
    (docs / "small").chmod(0o440)
    os.utime(docs / "small", (10**9, 10**9))
    apply(report, folder)
    assert not (docs / "small").exists()
    undo(folder)
    status = (docs / "small").stat()
    assert (status.st_mode & 0o777, status.st_mtime) == (0o440, 10**9)
