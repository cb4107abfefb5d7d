import json
import shutil

import pytest

from fuzzyhash.errors import InputError
from fuzzyhash.reports.quarantine.report import parse_report_of_files
from tests.report_files import files_under, report_of_files, write_files

ODD_NAMES = ["new\nline", 'quo"te', "año", "-dash", "\x1b[2Jescape", "byte\udcff", "n" * 255]


@pytest.fixture
def sample(corpora):
    return (corpora.parent / "tests/formats/report-1.json").read_text("utf-8")


@pytest.mark.posix("file names with any byte")
def test_odd_names_go_and_come_back(cli, tmp_path):
    files = {name: name.encode("utf-8", "replace") for name in ["keep", *ODD_NAMES]}
    write_files(tmp_path / "docs", files)
    report = json.dumps(report_of_files(tmp_path / "docs", list(files))).encode()
    moved = cli("apply", "-", "--move-to", "set aside", input=report, cwd=tmp_path)
    assert moved.returncode == 0
    assert len(moved.stdout.splitlines()) == 7
    assert "docs/\\x1b[2Jescape\ndocs/byte\\xff\n" in moved.stdout
    assert "fuzzyhash undo 'set aside'" in moved.stderr
    assert list(files_under(tmp_path / "docs")) == ["keep"]
    restored = cli("undo", "set aside", cwd=tmp_path)
    assert (restored.returncode, restored.stdout) == (0, moved.stdout)
    assert files_under(tmp_path / "docs") == files


def test_version_1_is_still_applied(cli, tmp_path, corpora, sample):
    shutil.copytree(corpora / "docs", tmp_path / "docs")
    (tmp_path / "report.json").write_text(json.dumps({**json.loads(sample), "base": str(tmp_path)}))
    (tmp_path / "docs/zh/green-tea-old.md").write_text("rewritten")
    done = cli("apply", "report.json", "--move-to", "q", "--dry-run", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "docs/inbox/travel-copy.md\n")
    assert "Would leave 6 similar files" in done.stderr and "--report" in done.stderr
    done = cli("apply", "report.json", "--move-to", "q", "--dry-run", "--similar", cwd=tmp_path)
    assert done.returncode == 2
    assert "docs/inbox/travel-copy.md" in done.stdout.splitlines()
    assert "docs/zh/green-tea-old.md: not moved: it has changed since the report" in done.stderr
    assert "Would move 6 files" in done.stderr


def test_any_line_of_a_duplicate_may_be_deleted(sample):
    lines = [line for line in sample.splitlines() if "backups-2023" not in line]
    report = parse_report_of_files("\n".join(lines).replace("draft", '\\",]').encode(), "r")
    assert [each["id"] for each in report["groups"][0]["duplicates"]] == [
        'docs/inbox/backups-",].txt'
    ]


def test_from_dedupe_to_a_clean_folder_and_back(cli, tmp_path, corpora):
    shutil.copytree(corpora / "docs", tmp_path / "docs")
    report = cli("dedupe", "docs", "--format", "json", cwd=tmp_path).stdout.encode()
    done = cli("apply", "-", "--move-to", "docs/old", "--similar", input=report, cwd=tmp_path)
    assert done.returncode == 0
    again = json.loads(cli("dedupe", "docs", "--format", "json", cwd=tmp_path).stdout)
    assert (again["documents"], again["groups"]) == (9, [])
    assert cli("undo", "docs/old", cwd=tmp_path).returncode == 0
    shutil.rmtree(tmp_path / "docs/old")
    assert files_under(tmp_path / "docs") == files_under(corpora / "docs")


def test_undo_of_an_ordinary_folder_is_refused(cli, tmp_path):
    done = cli("undo", tmp_path)
    assert done.returncode == 2
    assert "not a quarantine" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_report_saved_by_a_windows_editor(sample, encoding):
    text = sample.replace("reglement", "règlement")
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert parse_report_of_files(saved, "r") == parse_report_of_files(text.encode(), "r")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"fuzzyhash-report"', '"other"', "not a fuzzyhash report"),
        ('"version": 1', '"version": 3', "has version 3"),
        ('"files"', '"records"', "only files can be moved"),
        ('"groups"', '"pairs": [], "other"', "without --pairs"),
        ('"groups"', '"other"', 'needs a list "groups"'),
        ('"base": "/', '"base": "', "absolute path"),
        ('"links": []', '"links": [1]', '"links" of the report is malformed'),
        ('"links": []', '"links": [', r"line \d+, column \d+: not valid JSON"),
        ('"reference"', '"keep"', '"keep" twice'),
        ('"id": "docs', '"id": "\\u0000', 'duplicate 1 of group 1 needs "id"'),
        ('"fingerprint": "', '"fingerprint": "x', 'group 1 .* needs the "fingerprint"'),
    ],
)
def test_a_report_that_cannot_be_applied_says_why(sample, old, new, message):
    with pytest.raises(InputError, match=f"^r.json: .*{message}"):
        parse_report_of_files(sample.replace(old, new).encode(), "r.json")


@pytest.mark.parametrize(
    "data", [b"", b"keep,id\n", b"<!doctype html>", b"\xff\0", b"[]", b"[" * 9999], ids=len
)
def test_other_files_are_refused(data):
    with pytest.raises(InputError, match=r"^r.json: "):
        parse_report_of_files(data, "r.json")
