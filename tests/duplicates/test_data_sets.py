"""Data sets as people hold them: shards out, and labels added."""

import csv
import gzip
import io
import json
import lzma
import os
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import numpy as np
import pytest

import fuzzyhash as fh
from tests.datasets import save
from tests.report_files import files_under
from tests.truth import Writer

WORDS = Writer().text(60).split()
# The first three make a chain: the ends are both like the middle, and not like each other.
TEXTS = [" ".join(WORDS[start : start + 50]) for start in (0, 4, 8)] + ["oak", "elm", "oak", ""]
ROWS = [{"id": number + 10, "text": text} for number, text in enumerate(TEXTS)]
ADDED = [
    (None, None, 0),
    (10, 44 / 52, 0),
    (None, None, 0),
    (None, None, 1),
    (None, None, 2),
    (13, 1.0, 1),
    (None, None, 3),
]
NAMES = ["duplicate_of", "similarity", "cluster"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return file.getvalue()


def parquet(rows):
    arrow, module = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    module.write_table(arrow.Table.from_pylist(rows), file := io.BytesIO(), compression="zstd")
    return file.getvalue()


def rows_of_parquet(data):
    return pytest.importorskip("pyarrow.parquet").read_table(io.BytesIO(data)).to_pylist()


def clean(paths="in", **options):
    return fh.dedupe_files(paths, field="text", id_field="id", keep="first", **options)


@pytest.mark.parametrize("remote", [False, True])
def test_shards_mirror_the_inputs(remote):
    save(
        {
            "in/lang=de/a.jsonl.gz": gzip.compress(jsonl(ROWS[:2])),
            "in/lang=en/b.parquet": parquet(ROWS[2:4]),
            "in/lang=en/c.csv": lzma.compress(table(ROWS[4:]).encode("utf-16")),
            "in/lang=fr/d.json": json.dumps(ROWS[3:4]),
            "in/_SUCCESS": b"",
        }
    )
    with ThreadPoolExecutor(2) as executor:
        clean(output="out/", **({"executor": executor, "work_dir": "work"} if remote else {}))
    written = files_under("out")
    assert written.keys() == files_under("in").keys() - {"_SUCCESS"}
    assert gzip.decompress(written["lang=de/a.jsonl.gz"]) == jsonl(ROWS[:1])
    assert rows_of_parquet(written["lang=en/b.parquet"]) == ROWS[2:4]
    assert lzma.decompress(written["lang=en/c.csv"]) == table(ROWS[4::2]).encode("utf-16")
    assert written["lang=fr/d.json"] == b"[]"


def test_shards_never_land_among_the_inputs():
    save({"in/a.jsonl": jsonl(ROWS), "old/b.jsonl": jsonl(ROWS), "file": "x"})
    for paths, output, cause in [
        ("in", "in/clean/", "lies in the input"),
        ("in", "old/", "lies in the input"),
        ("in/a.jsonl", "in", "overwrite the input"),
        ("in", "file/", "not a folder"),
    ]:
        with pytest.raises(fh.OptionError, match=cause):
            clean(paths, output=output, against="old")


def test_a_run_that_dies_among_its_shards_resumes():
    save({f"in/{number}.jsonl": jsonl([row]) for number, row in enumerate(ROWS)})

    def die(stage, done, total):
        if (stage, done) == ("writing", 3):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        clean(output="out/", work_dir="work", progress=die)
    assert sorted(os.listdir("out")) == ["0.jsonl", "1.jsonl", "2.jsonl"]
    first = os.stat("out/0.jsonl")
    os.unlink("out/2.jsonl")
    clean(output="out/", work_dir="work")
    clean(output="whole/")
    assert files_under("out") == files_under("whole")
    assert os.path.samestat(first, os.stat("out/0.jsonl"))


@pytest.mark.parametrize(
    ("suffix", "saved"),
    [
        ("jsonl", jsonl),
        ("jsonl", lambda rows: jsonl(rows).decode().replace("\n", " \r\n\r\n").encode("utf-16")),
        ("json", lambda rows: json.dumps({"data": rows}).encode()),
        ("csv", lambda rows: b"Export\r\n\r\n" + table(rows, delimiter=";").encode()),
        ("tsv", lambda rows: table(rows, delimiter="\t").encode("utf-16")),
        ("parquet", parquet),
    ],
    ids=range(6),
)
def test_annotations_are_added_and_nothing_else_changes(suffix, saved):
    expected = [
        row | dict(zip(NAMES, added, strict=True)) for row, added in zip(ROWS, ADDED, strict=True)
    ]
    save({f"in/a.{suffix}": saved(ROWS[:3]), f"in/b.{suffix}": saved(ROWS[3:])})
    clean(output="out/", annotate=True)
    clean(output="one", annotate=True)
    read = rows_of_parquet if suffix == "parquet" else lambda data: data.replace(b"},\n{", b"}, {")
    for name, rows in (f"out/a.{suffix}", expected[:3]), (f"out/b.{suffix}", expected[3:]):
        assert read(Path(name).read_bytes()) == read(saved(rows))
    assert read(Path("one").read_bytes()) == read(saved(expected))


def test_rows_of_another_width_get_their_annotations_in_the_right_columns():
    save({"in/a.csv": 'id,text,note\n"a,b",oak\nc,oak,,,\nd,too,many,cells\n'})
    clean(output="one", annotate=True)
    assert Path("one").read_text().splitlines()[1:] == [
        '"a,b",oak,,,,0',
        'c,oak,,"a,b",1.0,0',
        "d,too,many,cells",
    ]


@pytest.mark.parametrize("place", [0, 2001])
def test_a_field_that_annotations_would_hide_is_an_error(place):
    rows = [{"id": number, "text": 'a "cluster"'} for number in range(3000)]
    rows[place]["cluster"] = 5
    save({"in/a.jsonl": jsonl(rows)})
    with pytest.raises(fh.FuzzyHashError, match="'cluster'"):
        clean(output="one", annotate=True)
    assert not os.path.exists("one")


@pytest.mark.parametrize(
    "values",
    [
        [9, None, 10, -3],
        ["9,5", "", "10", "-3e2"],
        [2**62 + 1, None, 2**62 + 2, 2**62],
        ["2026-01-31T12:00:00+02:00", "NA", "2026-01-31 11:00", "Fri, 30 Jan 2026 09:00:00 GMT"],
        [date(2025, 1, 2), None, date(2025, 2, 1), date(1900, 1, 1)],
    ],
)
def test_the_keeper_has_the_most_or_least_of_a_field(values):
    rows = [{"id": id, "text": "oak" + "!" * (id % 2), "Rank": v} for id, v in enumerate(values)]
    save({"a.csv": table(rows), "a.parquet": parquet(rows)})
    save({"a.jsonl": "\n".join(json.dumps(row, default=str) for row in rows)})
    options = {"field": "text", "id_field": "id", "threshold": 0.3, "shingle": "chars:1"}
    for name in "a.csv", "a.parquet", "a.jsonl":
        for rule, keeper in ("max:rank", 2), ("MIN:rank", 3):
            assert list(map(int, fh.dedupe_files(name, keep=rule, **options).kept)) == [keeper]
    assert fh.dedupe(["oak"] * 4, keep=values, against=["elm"]).kept == [2]
    assert fh.dedupe(
        dict.fromkeys("abcd", "oak"), keep=dict(zip("abcd", values, strict=True))
    ).kept == ["c"]


def test_values_as_arrays():
    days = np.array(["2025-01-02", "NaT", "2025-02-01"], "datetime64[ns]")
    for values in days, np.array([1, np.nan, 2]), np.array([1, 0, 2], np.uint8):
        assert fh.dedupe(["oak"] * 3, keep=values).kept == [2]
        assert fh.dedupe_vectors(np.ones((3, 4)), keep=values).kept == [2]
    with pytest.raises(fh.OptionError, match="each of the 3 documents"):
        fh.dedupe(["oak"] * 3, keep=[1, 2])


@pytest.mark.parametrize("value", ["01/02/2024", "1,234", "soon"])
def test_an_ambiguous_value_is_named(value):
    save({"a.csv": table([{"text": "oak", "n": 1}, {"text": "oak", "n": value}])})
    with pytest.raises(fh.InputError, match=f"a.csv:3: '{value}' cannot say"):
        fh.dedupe_files("a.csv", field="text", keep="max:n")
    with pytest.raises(fh.InputError, match="no field 'm'"):
        fh.dedupe_files("a.csv", field="text", keep="max:m")
