"""From decisions on the page, through the report that it saves, to what `apply` moves."""

import random
from pathlib import Path

import pytest

from fuzzyhash.reports.json import read_report
from fuzzyhash.reports.quarantine.operations import apply
from tests.report_files import files_under, report_of_files, write_files

pytestmark = pytest.mark.unsanitized

FILES = {
    "keep": b"the text\n",
    "copy": b"the text\n",
    "crlf": b"the text\r\n",
    "draft": b"the draft\n",
    "draft (1)": b"the draft\n",
    "other": b"the other\n",
    "letter": b"dear you",
    "lettre é": b"dear me",
}


@pytest.fixture
def report(tmp_path):
    write_files(tmp_path / "docs", FILES)
    report = report_of_files(tmp_path / "docs", list(FILES)[:6], list(FILES)[6:], decision=None)
    copy, crlf = report["groups"][0]["duplicates"][:2]
    copy |= {"similarity": 1.0, "verdict": "exact", "exact": True}
    crlf |= {"similarity": 1.0, "verdict": "same"}
    return report


def moving(tab):
    return {name for name, fate in tab.fates().items() if fate == "moves"}


def applied(tab, **options):
    saved = read_report(tab.save())
    moves = apply(saved, str(tab.path.parent / "q"), dry_run=True, **options)
    assert all(move.hold or not move.stays for move in moves)
    return {Path(move.original).name for move in moves if not move.stays}


def test_from_dedupe_by_mouse_to_apply(tab, cli, tmp_path):
    words = " ".join(f"word{at}" for at in range(100))
    texts = {"a": f"{words} and the most", "año": f"{words} mine", "byte\udcff": f"{words} yours"}
    files = {name: text.encode() for name, text in {**texts, "b": texts["a"]}.items()}
    write_files(tmp_path / "docs", files)
    cli("dedupe", "docs", "--report", tab.path, cwd=tmp_path)
    tab.open()
    tab.click(".spare", "docs/año")
    tab.click("#approve-shown")
    assert "1 spared" in tab.texts("#message")[0]
    tab.browser.refresh()
    assert moving(tab) == {"docs/b", "docs/byte\\xff"}
    saved = tab.save()
    assert '"docs/año"' in saved.read_text("utf-8")
    done = cli("apply", saved, "--move-to", tmp_path / "q")
    assert (done.returncode, "Left 1 spared file" in done.stderr) == (0, True)
    assert sorted(files_under(tmp_path / "docs")) == ["a", "año"]
    again = "dedupe", "docs", "--fail-on-duplicates"
    assert cli(*again, cwd=tmp_path).returncode == 1
    assert cli(*again, "--accept", saved, cwd=tmp_path).returncode == 0
    tab.click(".spare", "docs/b")
    assert "save again" in tab.texts("#message")[0]


def test_by_keyboard(tab, report):
    tab.show(report)
    assert moving(tab) == {"copy", "crlf", "draft (1)"}
    tab.press("jsjjjja")
    assert moving(tab) == {"crlf", "draft (1)", "other"}
    tab.press("ji")
    assert tab.texts("h2 .name") == ["keep", "lettre é"]
    tab.press("u")
    assert tab.texts("h2 .name") == ["keep", "letter"]
    tab.press("\t ")  # from the row to its first button
    assert moving(tab) == applied(tab) == {"crlf", "draft (1)", "other", "lettre é"}
    tab.find("#filter").send_keys("u")  # a letter, and no command
    assert moving(tab) == set() and "4 files will move" in tab.texts("#tally")[0]


def test_a_group_and_what_the_filter_shows(tab, report):
    tab.show(report)
    tab.click(".spare-group")
    assert applied(tab, similar=True) == {"lettre é"}
    tab.find("#filter").send_keys("draft")
    tab.click("#approve-shown")
    assert applied(tab) == {"draft", "draft (1)"}
    tab.click("#reset-shown")
    assert applied(tab) == {"draft (1)"}


def test_a_copy_of_the_keeper_takes_its_place_and_its_verdicts(tab, report):
    tab.show(report)
    tab.click(".keep-instead", "copy")
    assert applied(tab) == {"keep", "crlf", "draft (1)"}
    tab.click("#approve-shown")
    assert applied(tab) == set(FILES) - {"copy", "letter"}


def test_a_similar_keeper_inherits_no_verdict_and_no_approval(tab, report):
    tab.show(report)
    tab.click(".approve-group")
    tab.click(".keep-instead", "draft")
    assert applied(tab) == {"draft (1)", "copy"}  # one of two exact copies is still enough
    tab.click(".approve-group")
    assert applied(tab, similar=True) == {"draft (1)", "keep", "copy", "crlf", "lettre é"}
    group = read_report(tab.save())["groups"][0]
    assert (group["keep"], group["former_keeper"]) == ("draft", "keep")
    assert group["duplicates"][-1]["compared_with"] == "keep"


def test_no_other_keeper_for_a_reference_or_a_whole(tab, report):
    report["groups"][0]["reference"] = True
    tab.show(report)
    assert len(tab.texts(".keep-instead")) == 1
    report["settings"]["containment"] = True
    tab.show(report)
    assert tab.texts(".keep-instead") == []


def test_apply_moves_what_the_page_says_after_any_clicks(tab, report):
    tab.show(report)
    chance = random.Random(1)
    click = "const all = document.querySelectorAll('.group .actions button'); "
    click += "all[arguments[0] % all.length].click()"
    for _ in range(25):
        for _ in range(3):
            tab.browser.execute_script(click, chance.randrange(1000))
        assert applied(tab) == moving(tab)
