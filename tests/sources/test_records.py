import codecs
import csv
import gzip
import io
import json
import lzma
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuzzyhash.errors import InputError, OptionError
from fuzzyhash.sources.corpus import MemoryCorpus
from fuzzyhash.sources.inputs import Sources
from fuzzyhash.sources.records import json_spans
from fuzzyhash.sources.writers.output import check_output
from tests.datasets import kept_output, opened


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def reviews(corpora):
    return json.loads((corpora / "formats/reviews/reviews.json").read_bytes())


def read(corpus):
    return corpus.read(range(len(corpus.sizes)))


def table(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return file.getvalue()


def lines(rows, end="\n"):
    return "".join(json.dumps(row, ensure_ascii=False) + end for row in rows)


def shouted(rows):
    return [{f" {name.upper()}": value for name, value in row.items()} for row in rows]


SAVED = {
    "plain.jsonl": lines,
    "crlf.ndjson": lambda rows: lines(rows, "\r\n"),
    "mark.jsonl": lambda rows: lines(rows).encode("utf-8-sig"),
    "wide.jsonl": lambda rows: codecs.BOM_UTF16_BE + lines(rows).encode("utf-16-be"),
    "capitals.jsonl": lambda rows: lines(shouted(rows)),
    "lines.json": lines,
    "unnamed": lines,
    "list.json": json.dumps,
    "list.jsonl": lambda rows: json.dumps(rows, indent=1),
    "wrapped.json": lambda rows: json.dumps({"by": [{"a": 1}], "data": rows, "n": 6}, indent=2),
    "plain.csv": table,
    "semicolons.csv": lambda rows: "sep=;\r\n" + table(rows, delimiter=";"),
    "tabs.csv": lambda rows: table(rows, delimiter="\t").encode("utf-16"),
    "windows.TSV": lambda rows: table(rows, delimiter="\t").encode("cp1252"),
    "mac.csv": lambda rows: table(rows, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "titled.csv": lambda rows: "Text,,\nKitchen, 2026\n\n" + table(shouted(rows)) + ",,\n\n",
    "pipes.txt": lambda rows: table(rows, delimiter="|"),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_and_is_written_back_alike(reviews, name):
    corpus = opened({name: SAVED[name](reviews)}, "text", id_field="id")
    assert read(corpus).contents == [row["text"] for row in reviews]
    assert corpus.contents([4, 0]) == [reviews[4]["text"], reviews[0]["text"]]
    assert list(corpus.ids) == [row["id"] for row in reviews]
    for dropped in ([], [0, 3], [2, 4, 5]):
        expected = SAVED[name]([row for at, row in enumerate(reviews) if at not in dropped])
        assert kept_output(corpus, dropped) == (
            expected.encode() if isinstance(expected, str) else expected
        )


@given(st.lists(st.text('a ,;"\\\n\r\té{[').map("x{}".format), min_size=1, max_size=8))
def test_any_text_survives_each_format(texts):
    rows = [{"n": number, "text": text} for number, text in enumerate(texts)]
    for name in ("mark.jsonl", "list.json", "wrapped.json", "tabs.csv"):
        assert read(opened({name: SAVED[name](rows)}, "text")).contents == texts


def test_json_values_that_lie_across_windows(reviews, monkeypatch):
    monkeypatch.setattr(json_spans, "CHUNK", 7)
    printed = "\n".join(json.dumps(row, indent=1) for row in reviews)
    for data in (json.dumps([*reviews, 1234567890123]), printed):
        corpus = opened({"a.json": data}, "text")
        assert read(corpus).contents[:6] == [row["text"] for row in reviews]
    assert corpus.ids[1] == "a.json:6"


def test_compressed_in_and_out(reviews):
    corpus = opened({"a.csv.xz": lzma.compress(table(reviews).encode())}, "product", "text")
    assert corpus.contents([5]) == [f"Sieve\n{reviews[5]['text']}"]
    assert gzip.decompress(kept_output(corpus, [0], "b.csv.gz")).decode() == table(reviews[1:])
    with pytest.raises(InputError, match=r"a\.jsonl\.gz: damaged gzip"):
        opened({"a.jsonl.gz": gzip.compress(lines(reviews).encode())[:-30]}, "text")


def test_values_that_are_not_plain_strings():
    rows = [{"a": {"b": value}} for value in ([{"role": "user", "says": "hi"}], 7, None, "\ud800")]
    data = "".join(json.dumps({**row, "score": float("nan")}) + "\n" for row in rows)
    assert read(opened({"a.jsonl": data}, "a.b")).contents == ["user\nhi", "7", "", "\ud800"]


@pytest.mark.parametrize(
    ("name", "data", "bad"),
    [
        ("a.jsonl", 'Title\n{"t":"oak"}\n\n{"t":"cut\n[1]\n{"u":1}\n{"t":"elm"}', [1, 4, 5, 6]),
        ("a.csv", 'n,t\n1,oak\n\n2,"open\n3,too,many\n4\n5,elm', [4, 5, 6]),
    ],
)
def test_malformed_rows_are_named_and_written(name, data, bad):
    corpus = opened({name: data}, "t")
    batch = read(corpus)
    assert [each.id for each in batch.notes.values()] == [f"{name}:{line}" for line in bad]
    assert list(filter(None, batch.contents)) == ["oak", "elm"]
    assert kept_output(corpus, []).decode() == data


def test_a_malformed_row_with_an_id_still_names_its_line():
    corpus = opened({"a.csv": "id,t\nx,oak\ny,too,many\n"}, "t", id_field="id")
    assert "at a.csv:3 has 3 cells" in read(corpus).notes[1].reason


def test_a_file_that_is_one_record():
    corpus = opened({"a.json": '{"t": "oak", "tags": [{"name": "tree"}]}'}, "t")
    assert read(corpus)[:2] == MemoryCorpus([0], ["oak"]).read([0])[:2]


def test_quotes_that_quote_nothing():
    data = 't\tn\n"Stop" she said\t1\n"never closed\t2\n6" nail\t3\n'
    texts = read(opened({"a.tsv": data}, "t")).contents
    assert texts == ['"Stop" she said', '"never closed', '6" nail']


def test_a_table_of_one_column():
    assert read(opened({"a.csv": "Export\ntext\noak\ntext, more\nelm; ash\nfir\n"}, "text"))[0] == [
        "oak",
        "",
        "elm; ash",
        "fir",
    ]


def test_lines_of_several_files():
    corpus = opened({"a.txt": "oak\r\n \r\nelm", "b.txt": "", "c.txt": "oak\nash\n"}, lines=True)
    assert read(corpus).contents == ["oak", "elm", "oak", "ash"]
    assert list(corpus.ids) == ["a.txt:1", "a.txt:3", "c.txt:1", "c.txt:2"]
    assert kept_output(corpus, [2]) == b"oak\r\n \r\nelm\r\nash\n"


@pytest.mark.parametrize(("suffix", "save"), [("csv", table), ("json", json.dumps)])
def test_shards_become_one_file(reviews, suffix, save):
    shards = {f"a.{suffix}": save(reviews[:3]), "README": "Hello", f"b.{suffix}": save(reviews[3:])}
    corpus = opened(shards, "text")
    assert [each.id for each in corpus.notes] == ["README"]
    output = kept_output(corpus, [2, 4]).decode().replace("},\n{", "}, {")
    assert output == save([reviews[at] for at in (0, 1, 3, 5)])


def test_parquet(reviews):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = [{**row, "meta": {"n": at}, "raw": b"oak"} for at, row in enumerate(reviews)]
    parquet.write_table(arrow.Table.from_pylist(rows), "a.parquet", row_group_size=4)
    corpus = Sources("a.parquet", field=["TEXT", "raw"], id_field="meta.n").open().new
    assert read(corpus).contents == [row["text"] + "\noak" for row in rows]
    assert list(corpus.ids) == list(range(6))
    kept_output(corpus, [1, 4], "b.parquet")
    assert parquet.read_table("b.parquet").to_pylist() == [rows[at] for at in (0, 2, 3, 5)]
    with pytest.raises(OptionError, match="'id', 'product', 'text', 'meta', 'raw'"):
        Sources("a.parquet").open()
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        opened({"c.parquet": kept_output(corpus, [])[:-50]}, "text")


@pytest.mark.parametrize("name", ["plain.jsonl", "wrapped.json", "semicolons.csv", "tabs.csv"])
def test_the_fields_are_listed_when_none_or_a_wrong_one_is_given(reviews, name):
    files = {name: SAVED[name](reviews)}
    with pytest.raises(OptionError, match=r"NAME\. Its fields are 'id', 'product', 'text'"):
        opened(files)
    with pytest.raises(InputError, match="no field 'body': its fields are 'id', 'product', 'text'"):
        opened(files, "body")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.json", '[\n{"t": "oak"},\n{"t": oak}]', r"a\.json:3: not valid JSON"),
        ("a.json", '{"x": [{"t": "a"}], "y": [{"t": "b"}]}', "under 'x', 'y'"),
        ("a.json", '{"t": "post", "replies": [{"t": "b"}]}', "'replies' and at the top"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        ("a.csv", "t,t\n1,2\n", "2 columns named 't'"),
        ("a.csv", b"\0\1\2", "not text"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused_with_the_cause(name, data, message):
    with pytest.raises(InputError, match=message):
        opened({name: data}, "t")


def test_output_is_refused_where_it_would_do_harm(reviews):
    corpus = opened({"a.jsonl": lines(reviews)}, "text")
    os.link("a.jsonl", "link.jsonl")
    for path, message in [
        ("link.jsonl", "overwrite the input"),
        ("b.csv", "named as CSV"),
        ("nowhere/b.jsonl", "folder that exists"),
    ]:
        with pytest.raises(OptionError, match=message):
            kept_output(corpus, [], path)
    mixed = opened({"a.csv": "t,u\n1,2\n", "b.csv": "u,t\n1,2\n"}, "t")
    with pytest.raises(OptionError, match="columns"):
        check_output(mixed, "c.csv")


def test_a_data_set_that_changes_gives_no_text_and_no_output(reviews):
    corpus = opened({"a.jsonl": lines(reviews)}, "text")
    before = kept_output(corpus, [0])
    opened({"a.jsonl": lines(reviews[1:])}, "text")
    with pytest.raises(InputError, match="changed"):
        corpus.contents([0])
    with pytest.raises(InputError, match="changed"):
        kept_output(corpus, [], "out")
    assert sorted(os.listdir()) == ["a.jsonl", "out"]
    assert os.path.getsize("out") == len(before)


def test_a_real_data_set(outside):
    path = outside("data/reuters21578.jsonl.xz")
    corpus = Sources(path, field="text").open().new
    originals = lzma.decompress(path.read_bytes()).splitlines(keepends=True)
    assert read(corpus).contents == [json.loads(line)["text"] for line in originals]
    assert kept_output(corpus, range(0, len(originals), 2)) == b"".join(originals[1::2])
