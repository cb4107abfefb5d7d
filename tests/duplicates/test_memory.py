"""A run that cannot keep within `memory` says so at its start, and what it spills comes back."""

import re

import numpy as np
import pytest

import fuzzyhash as fh
from fuzzyhash.duplicates.execution.folder_checkpoints import FolderCheckpoints
from fuzzyhash.errors import StorageError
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


def test_spilled_arrays_come_back_whole_or_not_at_all(tmp_path):
    arrays = {
        "column": np.arange(24, dtype=np.uint64).reshape(4, 6)[:, 1],
        "transposed": np.arange(6.0).reshape(2, 3).T,
        "fields": np.array([(1, 2)], [("a", "u4"), ("b", "u4")]),
        "digests": np.frombuffer(b"one\ntwo\n", "V4"),
        "empty": np.empty((0, 3), bool),
        "scalar": np.array(7),
    }
    checkpoints = FolderCheckpoints(tmp_path)
    checkpoints.put("result", arrays)
    for name, array in arrays.items():
        np.testing.assert_array_equal(checkpoints.get("result", name), array, strict=True)
    [path] = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-1] + b"x")
    with pytest.raises(StorageError, match="was damaged"):
        checkpoints.get("result", "scalar")
    assert "result" not in checkpoints
