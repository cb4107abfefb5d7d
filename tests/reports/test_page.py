import json
import re

import pytest

import fuzzyhash as fh
from fuzzyhash.reports.json import read_report
from fuzzyhash.reports.page import data, details, write_page
from tests.pictures import photo
from tests.report_files import report_of

pytestmark = pytest.mark.unsanitized

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='x'\">&amp;$data"


def row(name, similarity=0.9, exact=False, **more):
    verdict = "exact" if exact else "similar"
    match = {"similarity": similarity, "verdict": verdict, "exact": exact, "estimated": False}
    return {"id": name, **match, "size": 10, "fingerprint": "kept" if exact else name, **more}


def group(keep, *rows, reference=False):
    facts = {"size": 12, "fingerprint": "kept", "reference": reference}
    return {"keep": keep, **facts, "duplicates": list(rows)}


def data_in(path):
    return json.loads(re.search('application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def test_summary_reasons_and_differences(tab):
    groups = [
        group("ash", row("elm", 0.999), row("fir"), row("copy", 1.0, exact=True)),
        group("oak", row("yew", 0.81), reference=True),
    ]
    notes = {key: [{"id": "void", "reason": key}] for key in ("skipped", "warnings")}
    tab.show(report_of(groups, **notes, turned_down=7))
    assert tab.texts("#summary dd") == ["6", "2", "4", "1", "3", "40 B", "7"]
    assert tab.texts(".row .badge") == ["similar 99%", "similar 90%", "exact", "similar 81%"]
    assert tab.texts("h2 .badge") == ["keep", "reference"]
    assert tab.texts(".notes li") == ["void warnings", "void skipped"]
    assert (tab.texts(".side del"), tab.texts(".side ins")) == (["elm", "yew"], ["ash", "oak"])
    assert tab.texts(".legend p")[:2] == ["Would be lost: only in elm", "Kept: only in ash"]
    tab.click(".toggle", "fir")
    assert tab.texts(".side del") == ["elm", "fir", "yew"]
    tab.find("#order").send_keys("Least")
    assert tab.texts(".heading .name") == ["oak", "yew", "ash", "fir", "elm", "copy"]


def test_what_would_be_lost_comes_first(tab):
    middle = " ".join(map(str, range(50)))
    texts = {"a": f"cut {middle}", "b": f"{middle} own"}
    tab.show(report_of([group("a", row("b", differences=["It is signed."]))]), texts.get)
    assert tab.texts(".details > :first-child") == ["It is signed."]
    assert tab.texts(".side del, .side ins") == ["own", "cut"]
    tab.click(".keep-instead")
    assert (tab.texts(".side del"), tab.texts(".side ins")) == (["cut"], ["own"])
    assert tab.texts(".side del, .side ins") == ["cut", "own"]


def test_spacing_and_the_way_to_the_rest_of_a_diff(tab):
    texts = {"a": "x\t\t1", "b": "x\t1", "it's": "word " * 200_000}
    tab.show(report_of([group("a", row("b")), group("a", row("it's"))]), texts.get)
    assert tab.texts(".spacing del, .spacing ins") == ["→", "→→"]
    assert tab.texts(".details code") == ["fuzzyhash compare --diff -- a 'it'\\''s'"]


@pytest.mark.parametrize(("width", "columns"), [(1200, 2), (360, 1)])
def test_the_page_fits_the_screen(tab, width, columns):
    tab.resize(width)
    tab.show(report_of([group("a" * 200, row("b" * 200), row("c"))]))
    sides = tab.browser.find_elements("css selector", ".side")
    assert len({side.rect["x"] for side in sides}) == columns
    assert tab.browser.execute_script("return document.documentElement.scrollWidth") <= width
    tab.click(".approve")
    assert tab.texts("#tally") == ["1 file will move (10 B) · 1 to review"]


def test_filters_are_visible_and_agree_with_the_list_after_back(tab):
    def state():
        name = tab.find("#filter").get_property("value")
        return name, tab.texts(".chip"), tab.texts(".toggle > .name")

    tab.show(report_of([group("ash", row("elm", 0.85), row("fir"), row("fig"))]))
    tab.click("#histogram button[title^='90%']")
    tab.find("#filter").send_keys("fir")
    both = ("fir", ["Name: fir ×", "Score: 90% ×"], ["fir"])
    assert state() == both
    tab.browser.get("about:blank")
    tab.browser.back()
    assert state() == both
    tab.browser.refresh()
    assert state() == both
    tab.click("#active > :last-child")
    assert state() == ("", [], ["elm", "fir", "fig"])
    tab.browser.back()
    tab.browser.back()
    assert state() == ("", ["Score: 90% ×"], ["fir", "fig"])
    tab.click(".chip")
    assert tab.texts("#histogram [aria-pressed=true]") == []


def test_ten_thousand_groups(tab):
    groups = [group(f"k{at}", row(f"d{at}", (80 + at % 20) / 100)) for at in range(10_000)]
    tab.show(report_of(groups))
    assert tab.path.stat().st_size < 5_000_000
    assert len(tab.texts(".group")) == 50
    tab.click("#groups > .more")
    assert len(tab.texts(".group")) == 100
    tab.click("#histogram button[title^='99%']")
    assert tab.texts("#status") == ["500 of 10,000 duplicates in 500 groups"]
    tab.find("#filter").send_keys("D9999")
    assert tab.texts(".side del") == ["d9999"]


def test_names_and_contents_stay_text(tab):
    texts = {MARKUP: "same", "a\n\u202etxt.\udcff": f"same {MARKUP}\0"}
    keep, duplicate = texts
    report = report_of([group(keep, row(duplicate))], skipped=[{"id": MARKUP, "reason": MARKUP}])
    report["settings"]["method"] = MARKUP
    tab.show(report, texts.get)
    assert tab.texts("h2 .name") == [MARKUP]
    assert tab.texts(".toggle .name") == ["a\\u{a}\\u{202e}txt.\\xff"]
    assert tab.texts(".side del") == [MARKUP + "\\u{0}"]
    assert (tab.texts("img"), len(tab.texts("script"))) == ([], 2)
    tab.click(".keep-instead")
    (saved,) = read_report(tab.save())["groups"]
    assert (saved["keep"], saved["duplicates"][0]["id"]) == (duplicate, keep)


def test_no_groups(tab):
    tab.show(report_of([]))
    assert tab.texts("#status") == ["No near-duplicates were found."]


def test_pairs_of_vectors(tab):
    pair = {
        "a": 3,
        "b": 7,
        "similarity": 0.31,
        "verdict": "similar",
        "exact": False,
        "estimated": True,
    }
    report = report_of([], kind="vectors", pairs=[pair])
    del report["groups"]
    tab.show(report, read_text=lambda name: pytest.fail("a vector has no text"))
    assert tab.texts(".group .name, .group .badge") == ["pair", "3", "similar ≈31%", "7"]
    assert read_report(tab.save())["pairs"] == [pair]


def test_an_unreadable_text_is_explained(tmp_path):
    report = report_of([group("a", row("b"))])
    write_page(report, lambda name: (tmp_path / name).read_text(), tmp_path / "p")
    (diff,) = data_in(tmp_path / "p")["groups"][0]["diffs"].values()
    assert "could not be read again" in diff["remarks"][0]


@pytest.mark.parametrize("limit", ["MOST_SHOWN", "MOST_READ"])
def test_the_page_is_bounded_and_says_so(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(details, limit, 20_000)
    monkeypatch.setattr(data, "MOST_ROWS", 100)
    groups = [group(f"k{at}", row(f"d{at}")) for at in range(300)]
    write_page(report_of(groups), lambda name: f"{name} " * 300, tmp_path / "p")
    found = data_in(tmp_path / "p")
    assert (len(found["groups"]), found["rowCount"], sum(found["histogram"])) == (100, 300, 300)
    assert found["groups"][-1]["diffs"]["1"]["remarks"] == ["The page is full."]
    assert (tmp_path / "p").stat().st_size < 110_000


def test_the_least_similar_are_listed_and_all_are_saved(tab, monkeypatch):
    monkeypatch.setattr(data, "MOST_ROWS", 3)
    monkeypatch.setattr(data, "MOST_ROWS_OF_GROUP", 2)
    monkeypatch.setattr(data, "EXAMPLES", 0)
    groups = [
        group("a", row("copy", 1.0, exact=True)),
        group("b", row("b1", 0.83), row("b2", 0.82), row("b3", 0.81)),
        group("c", row("c1", 0.99), row("c2", 0.9)),
    ]
    report = report_of(groups, warnings=[])
    tab.show(report)
    assert tab.texts(".toggle > .name") == ["b2", "b3", "c2"]
    assert "the least similar of 6" in tab.texts("#status")[0]
    tab.click("#approve-shown")
    for entry in *groups[1]["duplicates"][1:], groups[2]["duplicates"][1]:
        entry["decision"] = "approved"
    assert read_report(tab.save()) == report


def test_a_report_too_large_to_save_offers_no_review(tab, monkeypatch):
    monkeypatch.setattr(data, "MOST_SAVED", 100)
    tab.show(report_of([group("a", row("b"))]))
    assert "too large to save" in tab.texts("#tally")[0]
    assert tab.texts(".approve") == []


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_records_are_shown_whole(tab, cli, tmp_path, suffix):
    text = "the battery lasts all day and the screen is bright"
    records = [
        {"id": 2**62 + at, "text": own, "label": label, "source": "web"}
        for at, (own, label) in enumerate(
            [("one", "?"), ("two", "?"), (text, "good"), ("three", "?"), (text, "bad")]
        )
    ]
    path = tmp_path / f"data.{suffix}"
    if suffix == "parquet":
        arrow, parquet = map(pytest.importorskip, ("pyarrow", "pyarrow.parquet"))
        parquet.write_table(arrow.Table.from_pylist(records), path, row_group_size=2)
    elif suffix == "csv":
        lines = [records[0], *(record.values() for record in records)]
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    else:
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    arguments = "dedupe", path, "--field", "text", "--id-field", "id"
    table = cli(*arguments, "--report", tab.path).stdout
    assert f"{2**62 + 4}  the battery lasts all day" in table
    tab.open()
    assert "differs in label" in tab.texts(".toggle")[0]
    assert tab.texts("tbody tr > *") == [
        "label",
        "bad",
        "good",
        "compared text",
        text,
        "source",
        "web",
    ]
    assert tab.save().read_text("utf-8") == cli(*arguments, "--format", "json").stdout


def test_pictures_are_shown_side_by_side(tab, tmp_path):
    photo(1, (1200, 900)).save(tmp_path / "large.jpg")
    photo(1, (200, 150)).save(tmp_path / "small.png")
    fh.dedupe_files([tmp_path / "large.jpg", tmp_path / "small.png"], report=tab.path)
    tab.open()
    sizes = [text.partition(" pixels")[0] for text in tab.texts("figcaption .quiet")]
    assert sizes == ["200 × 150", "1,200 × 900"]
    script = "return [...document.images].map(each => each.naturalWidth)"
    assert tab.browser.execute_script(script) == [200, 400]
    assert tab.texts(".details p") == []
