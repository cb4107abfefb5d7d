"""Cleaning a new batch against what came before: a data set, or an index of one."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import fuzzyhash as fh


def write(path, texts, field="text", first=0):
    rows = ({"id": number, field: text} for number, text in enumerate(texts, first))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_the_reference_set_may_have_another_field(tmp_path, cli):
    write(tmp_path / "new.jsonl", ["what is the capital of Peru", "something else"])
    (tmp_path / "test.csv").write_text("question,answer\nwhat is the capital of Peru,Lima\n")
    options = "--field text --id-field id --against test.csv --against-field question --format json"
    [group] = json.loads(cli("dedupe", "new.jsonl", *options.split(), cwd=tmp_path).stdout)[
        "groups"
    ]
    assert (group["keep"], [each["id"] for each in group["duplicates"]]) == ("test.csv:2", [0])
    with pytest.raises(fh.OptionError, match="--against-field needs"):
        fh.dedupe_files(tmp_path / "new.jsonl", field="text", against_field="question")


def text(seed, changed=0):
    """Sixty words, of which the last `changed` are others."""
    return " ".join(f"w{seed}x{at}{'y' * (at >= 60 - changed)}" for at in range(60))


OLD = [text(seed) for seed in range(20)]
BATCH = [text(3), text(50), text(7, 1), "", text(50, 1), text(3), text(51), text(8, 40)]
KEPT = [3, 4, 6, 7]  # of the two alike, the longer


@pytest.fixture
def seen(tmp_path, cli):
    write(tmp_path / "old.jsonl", OLD, first=100)
    options = ["--field", "text", "--id-field", "id"]
    assert cli("index", "add", "seen.db", "old.jsonl", *options, cwd=tmp_path).returncode == 0
    (tmp_path / "old.jsonl").unlink()
    write(tmp_path / "new.jsonl", BATCH)
    return tmp_path / "seen.db"


def test_a_batch_is_cleaned_without_the_old_corpus(seen, cli):
    command = "dedupe new.jsonl --field text --id-field id --against seen.db --output clean.jsonl"
    done = cli(*command.split(), "--format", "json", "--report", "page.html", cwd=seen.parent)
    lines = (seen.parent / "clean.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in lines] == KEPT
    report = json.loads(done.stdout)
    found = [
        (group["keep"], group.get("indexed", False), each["id"], each["estimated"], each["verdict"])
        for group in report["groups"]
        for each in group["duplicates"]
    ]
    assert found == [
        (103, True, 0, True, "similar"),
        (103, True, 5, True, "similar"),
        (107, True, 2, True, "similar"),
        (4, False, 1, False, "similar"),
    ]
    assert (report["documents"], [each["id"] for each in report["skipped"]]) == (7, [3])
    table = cli(*command.split()[:-2], cwd=seen.parent)
    assert table.stdout.count("~") == 3 and "3 of those repeat" in table.stderr


@pytest.mark.parametrize(
    "settings",
    [{}, {"shingle": "chars:9", "size": 256, "seed": 5, "threshold": 0.95}, {"threshold": 0.1}],
)
def test_an_index_keeps_its_shingle_and_size_and_the_run_its_threshold(settings):
    index = fh.Index(**settings)
    index.add_many(enumerate(OLD))
    result = fh.dedupe(BATCH, against=index)
    assert result.kept == fh.dedupe(BATCH, against=OLD).kept == KEPT
    assert result.estimated == {0, 2, 5} and not result.exact
    digests = (fh.minhash(each, **index.options) for each in (OLD[7], BATCH[2]))
    assert result.repeats[1] == (7, [(2, fh.MinHash.compare(*digests))])
    assert len(index) == len(OLD)


def test_what_repeats_an_index_is_nobodys_keeper():
    words = [f"w{at}" for at in range(140)]
    old, near, far = (" ".join(words[start : start + 100]) for start in (0, 20, 40))
    index = fh.Index(size=1024)
    index.add("old", old)
    assert fh.dedupe([near, far], keep="first", threshold=0.55).kept == [0]
    assert fh.dedupe([near, far], keep="first", threshold=0.55, against=index).kept == [1]


def test_an_index_goes_with_other_references_pairs_and_annotations(seen):
    new, other = seen.parent / "new.jsonl", write(seen.parent / "test.jsonl", [text(51)], first=9)
    options = {"field": "text", "id_field": "id"}
    result = fh.dedupe_files(new, against=[seen, other], keep="min:id", **options)
    assert ([group.keep for group in result.repeats], result.kept) == ([103, 107, 9], [1, 3, 7])
    pairs = fh.dedupe_files(new, against=seen, pairs=True, **options).pairs
    assert [pair[:2] for pair in pairs] == [(103, 0), (103, 5), (107, 2), (0, 5), (1, 4)]
    output = seen.parent / "all.jsonl"
    fh.dedupe_files(new, against=seen, annotate=True, output=output, **options)
    rows = list(map(json.loads, output.read_text().splitlines()))
    assert [row["cluster"] for row in rows] == [0, 1, 2, 3, 1, 0, 4, 5]
    assert [str(rows[at]["duplicate_of"]) for at in (0, 1, 6)] == ["103", "4", "None"]


@pytest.mark.unsanitized
def test_an_index_on_an_executor(seen):
    options = {"field": "text", "id_field": "id", "against": seen}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        spread = {"executor": executor, "work_dir": seen.parent / "work"}
        result = fh.dedupe_files(seen.parent / "new.jsonl", **options, **spread)
    assert result == fh.dedupe_files(seen.parent / "new.jsonl", **options)


def test_a_killed_run_is_not_resumed_once_the_index_has_changed(seen):
    def stop(stage, done, total):
        if stage == "checking":
            raise KeyboardInterrupt

    def resumed():
        told = []
        result = fh.dedupe(BATCH, against=seen, work_dir=seen.parent / "work", tell=told.append)
        return result.kept, any("resuming" in each for each in told)

    for grows in (False, True):
        with pytest.raises(KeyboardInterrupt):
            fh.dedupe(BATCH, against=seen, work_dir=seen.parent / "work", progress=stop)
        if grows:
            with fh.Index(seen) as index:
                index.add("more", text(51))
        assert resumed() == (([3, 4, 7], False) if grows else (KEPT, True))


@pytest.mark.parametrize("method", ["minhash", "tlsh"])
def test_a_file_does_not_repeat_its_own_entry(tmp_path, method):
    (tmp_path / "old.txt").write_text(text(1))
    with fh.Index(tmp_path / "seen.db", method=method) as index:
        index.add_files([tmp_path])
    (tmp_path / "the copy.txt").write_text(text(1))
    result = fh.dedupe_files(tmp_path, against=tmp_path / "seen.db", method=method, keep="newest")
    assert result.kept == [str(tmp_path / "old.txt")]
    assert [match.verdict for match in result.repeats[0].duplicates] == ["similar"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "simhash"}, "give --method minhash"),
        ({"containment": True}, "only digests"),
        ({"exact": True}, "only digests"),
        ({"output": "seen.db"}, "overwrite the index"),
    ],
)
def test_what_an_index_cannot_do_is_refused(seen, monkeypatch, options, message):
    monkeypatch.chdir(seen.parent)
    with pytest.raises(fh.FuzzyHashError, match=message):
        fh.dedupe_files("new.jsonl", field="text", against="seen.db", **options)
    assert fh.dedupe(BATCH, against="seen.db").kept == KEPT
