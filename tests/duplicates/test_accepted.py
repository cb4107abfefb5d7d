"""Known duplicates, from an earlier report."""

import json
import shutil
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.api import scan_files
from tests.truth import Writer

TEXT = Writer().text(200)


def record(path, *arguments, **options):
    with scan_files(*arguments, **options) as findings:
        Path(path).write_text(json.dumps(findings.report()))


def new(paths=".", accept="known.json", **options):
    result = fh.dedupe_files(paths, accept=accept, **options)
    return [Path(match.id).name for group in result.groups for match in group.duplicates]


@pytest.fixture(params=[False, True], ids=["groups", "pairs"])
def repo(request, tmp_path, monkeypatch):
    (tmp_path / "repo/docs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "repo")
    Path("docs/a.md").write_text(TEXT + " end")
    Path("docs/b.md").write_text(TEXT)
    record("known.json", "docs", pairs=request.param)
    return tmp_path / "repo"


def test_a_known_match_is_counted_and_does_not_fail(repo, cli):
    options = "--accept", "known.json", "--fail-on-duplicates", "--format", "json"
    done = cli("dedupe", ".", *options, cwd=repo)
    report = json.loads(done.stdout)
    assert (done.returncode, report["accepted"], report["groups"]) == (0, 1, [])
    assert report["documents"] == 2 and "1 known duplicate" in done.stderr


def test_edits_and_roles_do_not_matter_but_a_third_copy_does(repo):
    Path("docs/b.md").write_text(TEXT + " now the longer")
    assert new() == new("docs/b.md", against=".") == []
    shutil.copy("docs/a.md", "docs/c.md")
    assert new() == ["c.md"]
    assert len(fh.dedupe_files(".", accept="known.json", pairs=True).pairs) == 2


def test_another_checkout_or_folder(repo, monkeypatch):
    other = shutil.copytree(repo, repo.parent / "elsewhere/checkout")
    assert new(other) == []
    monkeypatch.chdir(other / "docs")
    assert new(accept="../known.json") == new("..", accept=repo / "known.json") == []


def test_the_same_names_in_another_folder_are_new(repo):
    for name in ("a.md", "b.md"):
        Path(name).write_text(TEXT[::-1])
    assert new() == ["b.md"]


def test_a_review_accepts_only_what_it_spared(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "abcd":
        Path(name).write_text(f"{TEXT} {name}")
    record("known.json", ".")
    report = json.loads(Path("known.json").read_text())
    spared, approved, _ = report["groups"][0]["duplicates"]
    spared["decision"], approved["decision"] = "spared", "approved"
    Path("known.json").write_text(json.dumps(report))
    assert new() == ["c", "d"]


def test_a_report_of_version_1_from_windows(repo):
    report = json.loads(Path("known.json").read_text().replace("docs/", "docs\\\\"))
    Path("known.json").write_text(json.dumps(report | {"base": "C:\\work", "version": 1}))
    assert new() == []


def test_known_records_stay_in_the_output_wherever_they_move(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = "one two three four\n", "five six seven eight\n"
    Path("data.txt").write_text(a + a)
    record("known.json", "data.txt", lines=True)
    Path("data.txt").write_text(b + b + a + a + a)
    result = fh.dedupe_files("data.txt", lines=True, accept="known.json", output="out.txt")
    assert Path("out.txt").read_text() == b + a + a
    assert result.mask.tolist() == [True, False, True, True, False]
    with pytest.raises(fh.OptionError, match="lists records"):
        new()
    with pytest.raises(fh.InputError, match=r"missing\.json"):
        new(accept="missing.json")
