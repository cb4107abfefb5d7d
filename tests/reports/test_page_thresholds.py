"""The page's table of higher thresholds, and its groups that lead to an index."""

import pytest

import fuzzyhash as fh
from fuzzyhash.reports.page import data

pytestmark = pytest.mark.unsanitized


def text(seed, shared=100):
    return " ".join(f"<b>{seed}x{at}" for at in range(shared))


@pytest.fixture
def run(tab, monkeypatch):
    monkeypatch.chdir(tab.path.parent)

    def show(texts, **options):
        (tab.path.parent / "a.txt").write_text("\n".join(texts))
        result = fh.dedupe_files("a.txt", lines=True, report=tab.path, **options)
        tab.open()
        return result

    return show


def test_the_page_counts_as_the_library_does_and_leads_to_examples(tab, run, monkeypatch):
    monkeypatch.setattr(data, "MOST_ROWS", 1)  # examples are listed all the same
    result = run([text(0), text(0, 82), text(0, 82), text(1), text(1, 92), text(2), text(2)])
    assert [each.duplicates for each in result.thresholds()] == [4, 3, 3, 2, 2]
    counts = ["4 duplicates", *(f"about {count} duplicates" for count in (3, 3, 2, 2))]
    assert tab.texts(".threshold .count") == counts
    assert tab.texts(".example .name") == [f"a.txt:{line}" for line in (1, 2, 4, 5, 6, 7)]
    assert tab.texts(".example bdi.quiet")[0].startswith("<b>0x0 <b>0x1")
    tab.click("#thresholds summary")
    tab.click(".threshold:nth-of-type(3) button")
    assert tab.texts(".toggle > .name") == ["a.txt:5"]


@pytest.mark.parametrize("pairs", [False, True])
def test_an_entry_of_an_index_has_no_text_to_differ_in(tab, run, pairs):
    index = fh.Index()
    index.add("old", text(0))
    run([text(0), text(1)], against=index, pairs=pairs)
    assert tab.texts(".row .badge") == ["similar ≈100%"]
    assert "only digests" in tab.texts(".details")[0]
    assert tab.texts("del, ins") == []
