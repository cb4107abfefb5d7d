"""Cleaning a new batch against what came before: a data set, or an index of one."""

import json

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
