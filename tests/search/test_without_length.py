import json
from random import Random

import pytest

import fuzzyhash as fh

tlsh = pytest.importorskip("tlsh")

BASE = Random(0).randbytes(600)
INPUTS = [BASE * n + Random(n).randbytes(20 * (n % 7)) for n in range(1, 40)]
DISTANCES = [tlsh.diffxlen(tlsh.hash(BASE), tlsh.hash(each)) for each in INPUTS]


@pytest.mark.parametrize("name", [None, "index.db"])
def test_queries_agree_with_the_reference(name, tmp_path):
    with fh.Index(name and tmp_path / name, method="tlsh") as index:
        index.add_many(enumerate(INPUTS))
        for limit, most in ({}, 40), ({"max_distance": 15}, 15), ({"top": 99}, 9999):
            found = index.query(BASE, length=False, **limit)
            expected = sorted((apart, id) for id, apart in enumerate(DISTANCES) if apart <= most)
            assert [(match.distance, match.id) for match in found] == expected
            assert index.query_many([BASE], length=False, **limit) == [found]
        assert len(index.query(BASE)) < len(index.query(BASE, length=False))
    with pytest.raises(fh.OptionError, match="only TLSH"):
        fh.Index().query("some words", length=False)


def test_commands(cli, tmp_path):
    short, long, database = tmp_path / "short", tmp_path / "long", tmp_path / "db"
    short.write_bytes(BASE)
    long.write_bytes(INPUTS[27])
    assert cli("compare", short, long, "--method", "tlsh").returncode == 1
    assert cli("compare", short, long, "--method", "ssdeep", "--no-length").returncode == 2
    done = cli("compare", short, long, "--method", "tlsh", "--no-length", "--format", "json")
    (row,) = json.loads(done.stdout)["methods"]
    assert (row["distance"], row["verdict"]) == (DISTANCES[27], "similar")
    cli("index", "add", database, long, "--method", "tlsh")
    assert cli("index", "query", database, short).returncode == 1
    done = cli("index", "query", database, short, "--no-length", "--format", "json")
    assert json.loads(done.stdout)["queries"][0]["matches"][0]["distance"] == DISTANCES[27]
