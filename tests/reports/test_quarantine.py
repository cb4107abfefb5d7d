import json
import os
import shutil
from pathlib import Path

import pytest

from fuzzyhash.duplicates.api import scan_files
from fuzzyhash.errors import InputError, StorageError
from fuzzyhash.reports.quarantine import journal
from fuzzyhash.reports.quarantine.operations import apply, undo
from fuzzyhash.reports.quarantine.report import parse_report_of_files
from fuzzyhash.reports.review import Hold
from fuzzyhash.sources.walk import QUARANTINE_JOURNAL, walk
from tests.report_files import files_under, report_of_files, write_files

FILES = {"keep": b"the keeper", "near": b"the keeper?", "sub/far": b"a keeper"}


@pytest.fixture
def docs(tmp_path):
    write_files(tmp_path / "docs", FILES)
    return tmp_path / "docs"


@pytest.fixture
def report(docs):
    return report_of_files(docs, ["keep", "near", "sub/far"])


@pytest.fixture
def folder(tmp_path):
    return str(tmp_path / "quarantine")


def reasons(outcomes):
    return {os.path.basename(each.original): each.stays for each in outcomes}


def swap_names(report):
    group = report["groups"][0]
    group["keep"], group["duplicates"][0]["id"] = group["duplicates"][0]["id"], group["keep"]


def test_apply_and_undo_can_each_be_repeated(docs, report, folder):
    assert reasons(apply(report, folder)) == {"near": None, "far": None}
    assert list(files_under(docs)) == ["keep"]
    assert files_under(f"{folder}/1") == {"near": FILES["near"], "sub/far": FILES["sub/far"]}
    assert apply(report, folder) == []
    (docs / "sub").rmdir()
    assert reasons(undo(folder)) == {"near": None, "far": None}
    assert files_under(docs) == FILES
    assert undo(folder) == []
    assert set(os.listdir(folder)) - {journal.LOCK} == {QUARANTINE_JOURNAL}


def test_dry_runs_change_nothing(tmp_path, report, folder):
    planned = apply(report, folder, dry_run=True)
    assert not os.path.exists(folder)
    assert apply(report, folder) == planned
    before = files_under(tmp_path)
    assert undo(folder, dry_run=True) == planned
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("near", b"THE KEEPER?", "it has changed since the report"),
        ("near", None, "it no longer exists"),
        ("keep", b"THE KEEPER", "its keeper keep has changed since the report"),
        ("keep", None, "its keeper keep no longer exists"),
    ],
)
def test_a_changed_file_stays(docs, report, folder, name, content, reason):
    (docs / name).write_bytes(content) if content else (docs / name).unlink()
    outcomes = reasons(apply(report, folder))
    assert outcomes == {"near": reason, "far": reason if name == "keep" else None}


def test_a_file_that_changes_during_the_run_stays(docs, report, folder):
    def edit(stage, done, total):
        if (stage, done) == ("moving", 1):
            (docs / "keep").write_bytes(b"")

    assert "while apply was running" in reasons(apply(report, folder, progress=edit))["far"]
    assert [entry.stored for entry in journal.read(folder)] == ["1/near"]


@pytest.mark.posix("named pipes")
def test_a_fifo_in_place_of_a_file_does_not_hang(docs, report, folder):
    (docs / "near").unlink()
    os.mkfifo(docs / "near")
    assert reasons(apply(report, folder))["near"] == "it is not a regular file"


@pytest.mark.parametrize(("link", "listed"), [("other/link", True), (".made-later", False)])
@pytest.mark.posix("symbolic links")
def test_no_link_is_left_dangling(docs, report, folder, link, listed):
    (docs / "other").mkdir()
    (docs / link).symlink_to(docs / "sub/far")
    report["links"] = [link] * listed
    assert "points to it" in reasons(apply(report, folder))["far"]
    assert (docs / link).read_bytes() == FILES["sub/far"]


@pytest.mark.posix("symbolic links")
def test_a_file_is_never_its_own_duplicate(docs, folder):
    (docs / "alias").symlink_to(docs)
    (docs / "soft").symlink_to("keep")
    os.link(docs / "keep", docs / "hard")
    report = report_of_files(docs, ["soft", "keep", "alias/keep", "sub/../keep", "hard", "soft"])
    assert all(outcome.stays for outcome in apply(report, folder))
    assert not os.path.exists(folder)


def test_files_that_keep_each_other_both_stay(docs, folder):
    outcomes = apply(report_of_files(docs, ["keep", "near"], ["near", "keep"]), folder)
    assert set(reasons(outcomes).values()) == {"the report also lists it as a keeper"}


def test_a_duplicate_listed_twice_moves_once(docs, folder):
    outcomes = apply(report_of_files(docs, ["keep", "near", "./near"]), folder)
    assert [outcome.stays for outcome in outcomes] == [None]


def test_swapped_names_move_the_old_keeper_only(docs, report, folder):
    swap_names(report)
    assert reasons(apply(report, folder)) == {
        "keep": None,
        "far": "it was not compared with its keeper near; run dedupe again",
    }


def test_a_swap_moves_no_reference_and_no_whole_for_its_part(docs, report, folder):
    swap_names(report)
    report["settings"]["containment"] = True
    assert "found inside it" in reasons(apply(report, folder))["keep"]
    report["groups"][0]["reference"] = True
    assert reasons(apply(report, folder))["keep"] == "it is in the reference set"


def test_a_keeper_from_the_page_moves_no_whole_for_its_part(report, folder):
    report["groups"][0]["former_keeper"] = "near"
    report["settings"]["containment"] = True
    assert "found inside it" in reasons(apply(report, folder))["near"]


@pytest.mark.parametrize(
    ("entry", "similar", "hold"),
    [
        ({"verdict": "same"}, False, None),
        ({"verdict": "same", "decision": "spared"}, False, Hold.SPARED),
        ({}, False, Hold.UNREVIEWED),
        ({}, True, None),
        ({"decision": "approved"}, False, None),
        ({"decision": "spared"}, True, Hold.SPARED),
        ({"verdict": "exact", "exact": True}, False, Hold.UNREVIEWED),
        ({"decision": "approved", "compared_with": "sub/far"}, True, Hold.NOT_COMPARED),
    ],
)
def test_verdict_and_decision_say_what_moves(docs, folder, entry, similar, hold):
    report = report_of_files(docs, ["keep", "near"], decision=None)
    report["groups"][0]["duplicates"][0] |= entry
    assert [each.hold for each in apply(report, folder, similar=similar)] == [hold]
    assert (docs / "near").exists() == bool(hold)


@pytest.fixture
def twins(docs):
    write_files(docs, {"near2": FILES["near"], "near3": FILES["near"], "keep2": FILES["keep"]})
    return report_of_files(docs, ["keep", "keep2", "near", "near2", "near3"], decision=None)


@pytest.mark.parametrize(
    ("decisions", "left"),
    [
        ([None, None, None], ["near"]),
        ([None, None, "spared"], ["near3"]),
        (["spared", None, "spared"], ["near", "near3"]),
        (["approved", None, None], ["near2"]),
        (["approved"] * 3, []),
    ],
)
def test_of_exact_copies_that_stay_one_is_enough(docs, twins, folder, decisions, left):
    for entry, decision in zip(twins["groups"][0]["duplicates"][1:], decisions, strict=True):
        entry |= {"decision": decision} if decision else {}
    apply(twins, folder)
    assert all(each.hold for each in apply(twins, folder))
    assert sorted(files_under(docs)) == ["keep", *left, "sub/far"]


@pytest.mark.parametrize(
    ("options", "left"),
    [({}, "n.txt"), ({"prefer": "z"}, "z/n.txt"), ({"keep": "oldest"}, "n (1).txt")],
)
def test_the_twin_that_stays_is_the_one_that_the_scan_would_keep(tmp_path, folder, options, left):
    text = " ".join(map(str, range(99))).encode()
    twins = dict.fromkeys(["n (1).txt", "n.txt", "z/n.txt"], text)
    write_files(scanned := tmp_path / "scanned", {"z/k": text + b" more", **twins})
    for age, name in enumerate(["z/k", *twins]):
        os.utime(scanned / name, (age, age))
    with scan_files(scanned, **options) as findings:
        apply(findings.report(), folder)
    assert sorted(files_under(scanned)) == sorted(["z/k", left])


def test_a_copy_stays_if_its_twin_has_changed(docs, twins, folder):
    (docs / "near").write_bytes(b"rewritten")
    assert reasons(apply(twins, folder))["near2"] == "its twin near has changed since the report"


def test_a_twin_that_another_group_would_move_stays(docs, twins, folder):
    twins["groups"] += report_of_files(docs, ["sub/far", "near"])["groups"]
    apply(twins, folder)
    assert sorted(files_under(docs)) == ["keep", "near", "sub/far"]


def test_nothing_under_a_reference_path_moves(report, folder):
    report["settings"]["against"] = ["sub/"]
    assert reasons(apply(report, folder)) == {"near": None, "far": "it is in the reference set"}


def test_a_quarantined_file_is_never_a_keeper(docs, report):
    apply(report, str(docs / "old"))
    assert [file.path for file in walk([docs]).files] == [str(docs / "keep")]
    outcomes = apply(report_of_files(docs, ["old/1/near", "keep"]), str(docs / "older"))
    assert reasons(outcomes) == {"keep": "its keeper old/1/near is in a quarantine"}


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_folder_with_other_files_is_refused(docs, report, dry_run):
    with pytest.raises(StorageError, match="holds other files"):
        apply(report, str(docs / "sub"), dry_run=dry_run)
    assert files_under(docs) == FILES


@pytest.mark.posix("file modes")
def test_a_quarantine_is_private(report, folder):
    os.mkdir(folder, 0o755)
    apply(report, folder)
    assert {entry.stat().st_mode & 0o077 for entry in os.scandir(folder)} == {0}


def test_two_runs_cannot_share_a_quarantine(report, folder):
    journal.create(folder)
    with journal.locked(folder), pytest.raises(StorageError, match="another apply or undo"):
        apply(report, folder)


def test_a_lock_file_that_was_left_behind_means_nothing(docs, report, folder):
    before = files_under(docs)
    os.mkdir(folder)
    Path(folder, journal.LOCK).touch()
    assert reasons(apply(report, folder)) == reasons(undo(folder)) == {"near": None, "far": None}
    assert files_under(docs) == before


@pytest.mark.posix("symbolic links")
def test_undo_overwrites_nothing(docs, report, folder):
    apply(report, folder)
    (docs / "near").write_bytes(b"new work")
    (docs / "sub/far").symlink_to(f"{folder}/1/sub/far")
    assert ["has taken its place" in each.stays for each in undo(folder)] == [True, True]
    (docs / "near").rename(docs / "saved")
    (docs / "sub/far").unlink()
    undo(folder)
    assert files_under(docs) == {**FILES, "saved": b"new work"}


@pytest.mark.posix("symbolic links")
def test_undo_sees_through_a_link_to_the_quarantine(docs, report, folder):
    apply(report, folder)
    (docs / "sub").rmdir()
    (docs / "sub").symlink_to(f"{folder}/1/sub")
    assert reasons(undo(folder))["far"]
    assert (docs / "sub/far").read_bytes() == FILES["sub/far"]


def test_a_path_quarantined_twice_gets_its_later_file_back(docs, report, folder):
    apply(report, folder)
    (docs / "near").write_bytes(b"later")
    apply(report_of_files(docs, ["keep", "near"]), folder)
    undo(folder)
    assert (docs / "near").read_bytes() == b"later"
    assert files_under(f"{folder}/1") == {"near": FILES["near"]}


def test_a_renamed_quarantine_that_lost_a_file(report, folder):
    apply(report, folder)
    os.unlink(f"{folder}/1/near")
    os.rename(folder, folder + "2")
    assert reasons(undo(folder + "2")) == {"near": "it is no longer in the quarantine", "far": None}


def test_files_that_the_journal_lost_are_named(report, folder):
    apply(report, folder)
    os.truncate(f"{folder}/{QUARANTINE_JOURNAL}", 0)
    lost = "the journal does not say where it came from"
    assert reasons(undo(folder)) == {"near": lost, "far": lost}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "line 1: version 2, and this fuzzyhash reads 1"),
        ("fuzzyhash-quarantine", "other", "line 1: not the header"),
        ('"1/near"', '"1/../../docs/keep"', "line 2: .* inside one of"),
        ('"1/near"', '"/1/near"', "line 2: .* inside one of"),
        ('"1/sub/far"', '"1/sub', "line 3: not valid JSON"),
        ('"original": "', '"original": "relative', "line 2: .* absolute"),
        ('"stored"', '"other"', "line 2: an entry needs"),
    ],
)
def test_a_damaged_journal_is_refused(tmp_path, report, folder, old, new, message):
    apply(report, folder)
    path = tmp_path / "quarantine" / QUARANTINE_JOURNAL
    path.write_text(path.read_text().replace(old, new))
    before = files_under(tmp_path)
    for operation in (lambda: undo(folder), lambda: apply(report, folder)):
        with pytest.raises(StorageError, match=message):
            operation()
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\r"), ("utf-8-sig", "\n"), ("utf-16", "\r\n")]
)
def test_version_1_is_still_restored(tmp_path, corpora, folder, encoding, end):
    shutil.copytree(corpora.parent / "tests/formats/quarantine-1", folder)
    path = tmp_path / "quarantine" / QUARANTINE_JOURNAL
    text = path.read_text().replace("/srv", json.dumps(str(tmp_path))[1:-1])
    path.write_text(text, encoding, newline=end)
    assert reasons(undo(folder)) == {"copy.txt": None}
    assert files_under(tmp_path / "docs") == {"inbox/copy.txt": b"Water the ferns on Fridays.\n"}


def test_a_version_in_quotes_is_not_taken_for_a_newer_one(report):
    with pytest.raises(InputError, match="must be a number, not '1'"):
        parse_report_of_files(json.dumps({**report, "version": "1"}).encode(), "report.json")
