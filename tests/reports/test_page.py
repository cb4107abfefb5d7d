import json
import os
import re
import shutil

import pytest

from fuzzyhash.reports import page
from fuzzyhash.reports.page import write_page
from tests.report_files import report_of

pytestmark = pytest.mark.unsanitized

MARKUP = "</script><!--<script><img src=x onerror=\"document.title='x'\">&amp;$data"


def row(name, similarity=0.9, exact=False):
    return {"id": name, "similarity": similarity, "size": 10, "exact": exact, "estimated": False}


def group(keep, *rows, reference=False):
    return {"keep": keep, "size": 12, "reference": reference, "duplicates": list(rows)}


def text_of(name):
    return f"A note signed {name} at the end."


def data_in(path):
    return json.loads(re.search('application/json">(.*?)</script>', path.read_text("utf-8"))[1])


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    flags = ["headless", "no-first-run", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    unwanted = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags += [f"disable-{feature}" for feature in unwanted]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # it will not start as root otherwise
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Tab:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def show(self, report, read_text=text_of):
        write_page(report, read_text, self.path)
        self.browser.get(self.path.as_uri())

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)


@pytest.fixture
def tab(browser, tmp_path):
    yield Tab(browser, tmp_path / "report.html")
    assert browser.get_log("browser") == []


def test_summary_reasons_and_differences(tab):
    groups = [
        group("ash", row("elm", 0.999), row("fir"), row("copy", 1.0, exact=True)),
        group("oak", row("yew", 0.81), reference=True),
    ]
    tab.show(report_of(groups, skipped=[{"id": "void", "reason": "empty"}]))
    assert tab.texts("#summary dd") == ["6", "2", "4", "1", "40 B", "1"]
    assert tab.texts(".row .badge") == ["99%", "90%", "exact", "81%"]
    assert "reference set" in tab.texts(".row summary")[-1]
    assert tab.texts("#skipped li") == ["void empty"]
    assert (tab.texts("del"), tab.texts("ins")) == (["ash", "oak"], ["elm", "yew"])
    tab.find(".row:not([open]) summary").click()
    assert tab.texts("ins") == ["elm", "fir", "yew"]
    tab.find("#order").send_keys("Least")
    assert tab.texts("h2 .name") == ["oak", "ash"]


def test_ten_thousand_groups(tab):
    groups = [group(f"k{at}", row(f"d{at}", (80 + at % 20) / 100)) for at in range(10_000)]
    tab.show(report_of(groups))
    assert tab.path.stat().st_size < 4_000_000
    assert len(tab.texts(".group")) == 50
    tab.find("#groups > .more").click()
    assert len(tab.texts(".group")) == 100
    tab.find("#histogram button[title^='99%']").click()
    assert tab.texts("#status") == ["500 duplicates in 500 groups"]
    tab.find("#filter").send_keys("D9999")
    assert tab.texts("ins") == ["d9999"]


def test_names_and_contents_stay_text(tab):
    texts = {MARKUP: "same", "a\n\u202etxt.\udcff": f"same {MARKUP}\0"}
    keep, duplicate = texts
    report = report_of([group(keep, row(duplicate))], skipped=[{"id": MARKUP, "reason": MARKUP}])
    report["settings"]["method"] = MARKUP
    tab.show(report, texts.get)
    assert tab.texts("h2 .name") == [MARKUP]
    assert tab.texts(".row summary .name") == ["a\\u{a}\\u{202e}txt.\\xff"]
    assert tab.texts("ins") == [MARKUP + "\\u{0}"]
    assert (tab.texts("img"), len(tab.texts("script"))) == ([], 2)


def test_no_groups(tab):
    tab.show(report_of([]))
    assert tab.texts("#status") == ["No near-duplicates were found."]


def test_pairs_of_vectors(tab):
    pair = {"a": 3, "b": 7, "similarity": 0.31, "exact": False, "estimated": True}
    report = report_of([], kind="vectors", pairs=[pair])
    del report["groups"]
    tab.show(report, read_text=lambda name: pytest.fail("a vector has no text"))
    assert tab.texts(".group .name, .group .badge") == ["pair", "3", "≈31%", "7"]


def test_an_unreadable_text_is_explained(tmp_path):
    report = report_of([group("a", row("b"))])
    write_page(report, lambda name: (tmp_path / name).read_text(), tmp_path / "p")
    (duplicate,) = data_in(tmp_path / "p")["groups"][0]["rows"]
    assert "could not be read again" in duplicate["remarks"][0]


@pytest.mark.parametrize("limit", ["MOST_SHOWN", "MOST_READ"])
def test_the_page_is_bounded_and_says_so(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(page, limit, 20_000)
    monkeypatch.setattr(page, "MOST_ROWS", 100)
    groups = [group(f"k{at}", row(f"d{at}")) for at in range(300)]
    write_page(report_of(groups), lambda name: f"{name} " * 300, tmp_path / "p")
    data = data_in(tmp_path / "p")
    assert (len(data["groups"]), data["rowCount"], sum(data["histogram"])) == (100, 300, 300)
    assert "The page is full" in data["groups"][-1]["rows"][0]["remarks"][0]
    assert (tmp_path / "p").stat().st_size < 60_000
