"""A run that cannot keep within `memory` says so before it reads anything."""

import re

import pytest

import fuzzyhash as fh
from tests.truth import Writer

TEXTS = Writer().families(1000, 3)


def remarks(function, texts, tmp_path, **options):
    events = []
    tell, progress = events.append, lambda *step: events.append(None)
    function(texts, work_dir=tmp_path, tell=tell, progress=progress, **options)
    start = events.index(None)
    assert not any(events[start:])
    return events[:start]


def test_a_limit_that_holds_needs_no_remark(tmp_path):
    assert remarks(fh.dedupe, TEXTS, tmp_path, memory="150MB") == []
    assert remarks(fh.pairs, TEXTS, tmp_path) == []


@pytest.mark.parametrize(
    ("texts", "options"),
    [
        (TEXTS, {"memory": "50MB"}),
        (["ab " * 3_000_000], {"memory": "150MB"}),
        (TEXTS * 4, {"memory": "135MB", "containment": True, "shingle": "chars:5"}),
    ],
    ids=["any input", "a large document", "containment"],
)
def test_the_figure_that_a_run_names_is_enough(texts, options, tmp_path):
    [remark] = remarks(fh.dedupe, texts, tmp_path, **options)
    needed = max(map(int, re.findall(r"(\d+) MB", remark)))
    assert remarks(fh.dedupe, texts, tmp_path, **options | {"memory": f"{needed + 1}MB"}) == []


def test_pairs_say_how_many_fit(tmp_path):
    [remark] = remarks(fh.pairs, TEXTS, tmp_path, memory="200MB")
    assert re.search(r"room for about \d{3},000$", remark)
