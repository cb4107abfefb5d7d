"""The records of data sets in an index."""

import json

import pytest

import fuzzyhash as fh

TEXTS = [" ".join(f"w{seed}x{at}" for at in range(30)) for seed in range(4)]


def write(path, texts):
    rows = ({"id": number, "text": text} for number, text in enumerate(texts))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


@pytest.fixture
def index(tmp_path, cli):
    return lambda command, **more: cli("index", *command.split(), cwd=tmp_path, **more)


def test_each_record_is_an_entry_and_a_query(tmp_path, index):
    write(tmp_path / "old.jsonl", [*TEXTS[:3], *[None] * 12])
    done = index("add seen.db old.jsonl --field text --id-field id --shingle chars:5")
    assert "skipped 2 more" in done.stderr and "3 added, 12 skipped;" in done.stderr
    with fh.Index(tmp_path / "seen.db") as seen:
        assert seen.get(2) == fh.minhash(TEXTS[2], shingle="chars:5")
    lines = f"{TEXTS[3]}\n{TEXTS[1]}\n".encode()
    found = json.loads(index("query seen.db - --lines --format json", input=lines).stdout)
    assert [[match["id"] for match in each["matches"]] for each in found["queries"]] == [[], [1]]


def test_a_new_index_of_records_tells_signs_apart_as_dedupe_does(tmp_path, index, cli):
    write(tmp_path / "old.jsonl", ["Reading glasses +2.50"])
    write(tmp_path / "new.jsonl", ["Reading glasses -2.50", "reading glasses +2.50"])
    index("add seen.db old.jsonl --field text")
    options = "new.jsonl --field text --against seen.db --output -"
    kept = cli("dedupe", *options.split(), cwd=tmp_path).stdout
    assert json.loads(kept)["text"] == "Reading glasses -2.50"


@pytest.mark.parametrize("id_field", [None, "id"])
def test_a_batch_with_last_weeks_ids_replaces_nothing(tmp_path, id_field):
    with fh.Index(tmp_path / "seen.db") as seen:
        counts = []
        for texts in TEXTS[:2], TEXTS[2:], TEXTS[2:]:
            write(tmp_path / "batch.jsonl", texts)
            result = seen.add_records(tmp_path / "batch.jsonl", field="text", id_field=id_field)
            counts.append((result.added, result.unchanged))
        assert counts == [(2, 0), (2, 0), (0, 2)]
        assert list(map(len, seen.query_many(TEXTS))) == [1] * 4


def test_a_data_set_does_not_silently_become_one_entry(tmp_path, index):
    (tmp_path / "shards").mkdir()
    for name in "ab":
        write(tmp_path / f"shards/{name}.jsonl", TEXTS)
    for command in "add a.db shards/a.jsonl", "add a.db shards", "query a.db shards/a.jsonl":
        done = index(command)
        assert (done.returncode, "Its fields are 'id', 'text'" in done.stderr) == (2, True)
    for command in "add a.db shards/a.jsonl shards/b.jsonl", "add b.db shards --method tlsh":
        done = index(command)
        assert (done.returncode, "whole files" in done.stderr) == (0, True)


def test_a_malformed_record_fails_the_run_and_the_rest_is_added(tmp_path, index):
    write(tmp_path / "old.jsonl", TEXTS)
    with open(tmp_path / "old.jsonl", "a") as file:
        file.write('{"text": "cut sh\n')
    done = index("add seen.db old.jsonl --field text")
    assert (done.returncode, "old.jsonl:5" in done.stderr) == (2, True)
    assert "holds 4 entries" in done.stderr
    assert "--prune is for whole files" in index("add seen.db old.jsonl --lines --prune").stderr
