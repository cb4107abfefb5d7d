"""`fuzzyhash passages`, as users run it."""

import csv
import io
import json
import random
import shutil
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.reuse.api import scan_files
from tests.truth import Writer

WRITER = Writer()
SHARED = WRITER.text(40)
QUESTION = 'Is "Zoë" 😀 the one, who wrote\nthe first line of it?'


def own():
    return WRITER.text(60)


def write_records(path, texts, field="text"):
    path.write_text("".join(json.dumps({field: text}) + "\n" for text in texts))


def clean(source, target, remove="passages", **options):
    with scan_files(source, output=target, remove=remove, **options) as findings:
        return findings.written


@pytest.fixture
def pages(tmp_path):
    (tmp_path / "a.txt").write_bytes(f"{own()}\r\n\r\nÉ {SHARED}.".encode())
    (tmp_path / "b.html").write_text(f"<p>{SHARED.upper()}</p><p>{own()}</p>")
    (tmp_path / "c.txt").write_text(own())
    return tmp_path


def test_the_three_formats(cli, pages):
    done = cli("passages", "a.txt", "b.html", "c.txt", cwd=pages)
    assert done.stdout.splitlines() == [
        f"40 words in 2 places: {SHARED[:72]}...",
        "      a.txt:3",
        "      b.html  line 1 of its text",
    ]
    assert (done.returncode, done.stderr) == (0, "3 files, 1 passage in 2 of them\n")
    [passage] = json.loads(cli("passages", pages, "--format", "json").stdout)["passages"]
    place = passage["places"][0]
    assert (pages / "a.txt").read_bytes().decode()[place["start"] : place["end"]] == SHARED
    rows = csv.DictReader(io.StringIO(cli("passages", pages, "--format", "csv").stdout))
    assert [(row["passage"], row["line"]) for row in rows] == [("1", "3"), ("1", "1")]


def test_an_accepted_passage_may_move_but_not_spread(cli, pages):
    (pages / "known.json").write_text(cli("passages", pages, "--format", "json").stdout)
    check = "passages", pages, "--fail-on-duplicates", "--accept", pages / "known.json"
    (pages / "a.txt").write_text(f"{SHARED} {own()}")
    assert cli(*check).returncode == 0
    (pages / "c.txt").write_text(f"{own()} {SHARED}")
    assert cli(*check).returncode == 1


def test_decontamination(cli, tmp_path):
    tests = [QUESTION, f"{own()} {SHARED}", own(), "Too short?"]
    train = [f"{own()} {QUESTION.lower()} {own()}", own(), SHARED, *[own()] * 2, "Too short?"]
    write_records(tmp_path / "test.jsonl", tests, "question")
    write_records(tmp_path / "train.jsonl", train)
    options = "--field text --against test.jsonl --against-field question --output clean.jsonl"
    done = cli("passages", "train.jsonl", *options.split(), "--remove", "documents", cwd=tmp_path)
    assert "2 of 4 references leaked\n1 reference was too short" in done.stderr
    kept = [json.loads(line)["text"] for line in (tmp_path / "clean.jsonl").open()]
    assert kept == [train[1], *train[3:]]
    done = cli("dedupe", "train.jsonl", *options.split(), "--containment", cwd=tmp_path)
    assert "find those with fuzzyhash passages --against" in done.stderr


@pytest.mark.parametrize("name", ["test.jsonl", "test.csv", "test.parquet"])
def test_a_question_may_leak_without_its_answer(tmp_path, name):
    tests = {"q": [QUESTION, own(), "Short?", "So?"], "a": [own(), own(), SHARED, "No."]}
    frame = pytest.importorskip("pandas").DataFrame(tests)
    frame.to_json(tmp_path / "test.jsonl", orient="records", lines=True)
    frame.to_csv(tmp_path / "test.csv")
    frame.to_parquet(tmp_path / "test.parquet")
    write_records(tmp_path / "in.jsonl", [f"{own()} {QUESTION}", SHARED, tests["a"][0], own()])
    against = {"against": tmp_path / name, "against_field": ["q", "a"]}
    with scan_files(tmp_path / "in.jsonl", field="text", **against) as findings:
        report, references = findings.outline(), [each["places"][0] for each in findings.entries()]
    assert (report["references"], report["leaked"], report["too_short"]) == (4, 2, 1)
    assert [(at["field"], at["start"]) for at in references] == [("a", 0), ("a", 0), ("q", 0)]


def test_files_are_searched_for_the_records_of_a_test_set(cli, pages):
    write_records(pages / "test.jsonl", [own(), SHARED], "question")
    done = cli("passages", ".", "--against", "test.jsonl", "--against-field", "question", cwd=pages)
    assert done.stdout.splitlines()[1:3] == [
        f"  ref test.jsonl:2  characters 0-{len(SHARED)} of question",
        "      ./a.txt:3",
    ]
    assert done.stderr == "3 files, 1 passage in 2 of them\n1 of 2 references leaked\n"


def test_a_malformed_record_is_named(tmp_path):
    write_records(tmp_path / "in.jsonl", [SHARED, "", SHARED])
    with (tmp_path / "in.jsonl").open("a") as file:
        file.write("{broken\n")
    with scan_files(tmp_path / "in.jsonl", field="text") as findings:
        assert (len(findings), [note.id[-2:] for note in findings.skipped]) == (1, [":4"])


def test_records_that_are_mostly_repeats_are_dropped(tmp_path):
    texts = [f"{SHARED} first", f"{own()} {SHARED}", f"mostly {SHARED}"]
    write_records(tmp_path / "in.jsonl", texts)
    assert clean(tmp_path / "in.jsonl", tmp_path / "out.jsonl", "documents", field="text") == 2
    assert "mostly" not in (tmp_path / "out.jsonl").read_text()


@pytest.mark.parametrize(
    ("name", "layout", "options"),
    [
        (
            "a.jsonl",
            '{"n":1.0, "text" : "1 @"}\r\n{"text":"\\ud83d\\ude00\\n@\\u00e9","x":"@@"}',
            {},
        ),
        ("a.json", '[{"text": ["@"]},\n {"text": ["", "é @!", 5]}\n]', {}),
        ("a.jsonl", '{"a": {"b": "@"}}\n{"c": "c", "a": {"b": "@!"}}\n', {"field": ["c", "a.b"]}),
        ("a.csv", 'id,text,x\r\n1,@,\r\n2,"""So"", @\n", 7\r\n', {}),
        ("a.tsv", "text\tx\n@\t1\né @ z\t@@\n", {}),
        ("a.txt", "@\nSo: @.\n", {"field": None, "lines": True}),
    ],
)
def test_a_cut_leaves_every_other_byte(tmp_path, name, layout, options):
    layout = layout.replace("@@", "UNTOUCHED").replace("@\\u", "@ \\u")
    source, target = tmp_path / name, tmp_path / f"clean-{name}"
    source.write_bytes(layout.replace("@", SHARED).replace("UNTOUCHED", SHARED).encode())
    before = source.read_bytes()
    clean(source, target, **{"field": "text", **options})
    expected = layout.replace("@", SHARED, 1).replace("@", "").replace("UNTOUCHED", SHARED)
    assert (target.read_bytes().decode(), source.read_bytes()) == (expected, before)


def test_cuts_in_parquet_shards(tmp_path):
    pyarrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")

    def table(*texts):
        return pyarrow.table({"n": range(len(texts)), "doc": [{"text": each} for each in texts]})

    (tmp_path / "in").mkdir()
    parquet.write_table(table(SHARED, None, f"é {SHARED}!"), tmp_path / "in/0.parquet")
    parquet.write_table(table("own", f"{SHARED} z"), tmp_path / "in/1.parquet")
    clean(tmp_path / "in", f"{tmp_path}/out/", field="doc.text")
    written = [parquet.read_table(tmp_path / f"out/{number}.parquet") for number in (0, 1)]
    assert written == [table(SHARED, None, "é !"), table("own", " z")]


def test_binary_files(cli, tmp_path):
    noise = random.Random(0).randbytes
    shared = noise(300)
    (tmp_path / "a").write_bytes(bytes(4096) + shared + noise(2000))
    (tmp_path / "b").write_bytes(noise(16) + shared + bytes(9000) + noise(2000))
    assert cli("passages", "a", "b", cwd=tmp_path).stdout.splitlines() == [
        "300 bytes in 2 places",
        "      a  bytes 0x1000-0x112c",
        "      b  bytes 0x10-0x13c",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lines": True, "output": "out.txt"}, "needs --remove"),
        ({"lines": True, "remove": "passages"}, "needs --output"),
        ({"output": "out.txt", "remove": "passages"}, "writes records"),
        ({"lines": True, "output": "a.txt", "remove": "passages"}, "a.txt"),
        ({"against": "a.txt"}, "the reference set itself"),
        ({"accept": "c.txt"}, "not a report of passages"),
    ],
)
def test_mistakes_are_named(pages, monkeypatch, options, cause):
    monkeypatch.chdir(pages)
    with pytest.raises(fh.FuzzyHashError, match=cause), scan_files("a.txt", **options):
        pass


@pytest.mark.parametrize("stage", ["sorting", "checking"])
def test_an_interrupted_run_is_resumed(pages, tmp_path_factory, stage):
    def interrupt(now, done, total):
        if now == stage and done:
            raise KeyboardInterrupt

    work, told = tmp_path_factory.mktemp("work"), []
    with pytest.raises(KeyboardInterrupt), scan_files(pages, work_dir=work, progress=interrupt):
        pass
    with scan_files(pages, work_dir=work, tell=told.append) as resumed, scan_files(pages) as fresh:
        assert list(resumed.entries()) == list(fresh.entries()) != []
    assert "resuming" in told[0]


def test_the_report_of_version_1_is_still_accepted(tmp_path):
    sample = Path(__file__).parent.parent / "formats/passages-1"
    shutil.copytree(sample, tmp_path / "copy")
    with scan_files(tmp_path / "copy", accept=tmp_path / "copy/report.json") as findings:
        assert (len(findings), findings.accepted) == (0, 2)
