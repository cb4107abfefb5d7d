import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash.errors import InputError
from fuzzyhash.reports.json import parse_report, read_report, report_lines
from tests.report_files import report_of

MATCH = {"similarity": 1.0, "exact": True, "estimated": False}


@pytest.fixture
def sample(corpora):
    return corpora.parent / "tests/formats/report-2.json"


@given(st.text(st.characters() | st.sampled_from("\udcff\x9b\u202e\u2028,]")))
def test_a_name_comes_back_exactly_and_takes_one_line(name):
    name = name.translate(dict.fromkeys(range(0xD800, 0xDC00)))  # no file name has these
    report = report_of([], warnings=[], links=[name])
    text = "".join(report_lines(report))
    assert parse_report(text.encode(), "r") == report
    assert len(text.splitlines()) == 14
    assert not {"\x9b", "\u202e"} & set(text)


def test_names_are_readable_in_any_locale(cli, environment, tmp_path, monkeypatch):
    monkeypatch.setitem(environment, "PYTHONIOENCODING", "ascii")
    for name in "año", "緑茶":
        (tmp_path / name).write_text("the same few words")
    for command in "dedupe", "hash":
        printed = cli(command, tmp_path, "--format", "json").stdout
        assert 'año"' in printed and '緑茶"' in printed


def test_groups_are_written_as_they_come():
    def groups():
        yield {"keep": "first", "duplicates": []}
        pytest.fail("the second group was not needed yet")

    assert any("first" in piece for piece in report_lines(report_of([]), groups()))


@pytest.mark.parametrize(("exact", "verdict"), [(True, "exact"), (False, "similar")])
def test_pairs_of_version_1_gain_verdicts(exact, verdict):
    pair = {"a": 2**70, "b": "x", **MATCH, "exact": exact}
    report = report_of([], version=1, kind="records", pairs=[pair])
    del report["groups"]
    assert parse_report(json.dumps(report).encode(), "r")["pairs"] == [pair | {"verdict": verdict}]


def test_version_2_is_read_whole(sample):
    assert read_report(sample) == json.loads(sample.read_bytes())


def test_version_2_is_still_applied(cli, tmp_path, corpora, sample):
    shutil.copytree(corpora / "docs", tmp_path / "docs")
    report = json.dumps(read_report(sample) | {"base": str(tmp_path)}).encode()
    done = cli("apply", "-", "--move-to", "q", input=report, cwd=tmp_path)
    assert done.returncode == 0
    assert sorted(done.stdout.split()) == [
        "docs/handbook/backups.md",
        "docs/inbox/reglement-windows.txt",
        "docs/inbox/travel-copy.md",
        "docs/zh/green-tea-old.md",
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"spared"', '"spare"', r'"decision" of duplicate 2 of group \d must be "approved" or'),
        ('"verdict"', '"other"', 'duplicate 1 of group 1 needs "verdict"'),
        ('"size": 508', '"size": "508"', r'"size" of group \d is malformed: expected int, got str'),
        ('"skipped": [', '"skipped": [{"id": 1},', 'the report needs "reason" in "skipped"'),
        ('"groups": [', '"groups": [1,', "group 1 is malformed: expected object"),
    ],
)
def test_a_slip_in_an_edit_is_named_with_its_place(sample, old, new, message):
    with pytest.raises(InputError, match=f"^r: {message}"):
        parse_report(sample.read_text("utf-8").replace(old, new).encode(), "r")
