"""Damage what we store, and read it: the result is an answer or one of our errors, nothing else.

Checksums are made right again after the damage, so that it reaches the code behind them.
"""

import json
import os
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pytest
from xxhash import xxh3_64

import fuzzyhash as fh
from fuzzyhash import vectors
from fuzzyhash.reports.quarantine.report import parse_report_of_files
from fuzzyhash.search.file import Block

FORMATS = Path(__file__).parent / "formats"
ROUNDS = int(os.environ.get("FUZZYHASH_FUZZ_ROUNDS", 60))
ODD_VALUES = [None, -1, 0, 1, 2**31, 2**62, 1.5, "", "x", [], {}, True]


def damaged(data, chance, *, resize=True):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(len(data) or 1)
        new = chance.choice([chance.randbytes(1), b"\xff", b"\0", b"\x7f", b"9", b":"])
        length = chance.choice([0, 1, 1, 20]) if resize else 1
        data[at : at + length] = new
    return bytes(data)


def with_an_odd_value(tree, chance):
    keys = list(tree) if isinstance(tree, dict) else range(len(tree)) if type(tree) is list else []
    if not keys or chance.random() < 0.1:
        return chance.choice(ODD_VALUES)
    copy, key = tree.copy(), chance.choice(keys)
    copy[key] = with_an_odd_value(copy[key], chance)
    return copy


def fuzz(attempt, rounds=ROUNDS):
    """Fail unless some attempts work and some are refused: else the damage is not telling."""
    outcomes = set()
    for seed in range(rounds):
        try:
            attempt(random.Random(seed))
            outcomes.add("read")
        except fh.FuzzyHashError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_digest_text():
    lines = (FORMATS / "digests-1.jsonl").read_text().splitlines()
    texts = [json.loads(line)["text"] for line in lines]

    def attempt(chance):
        digest = fh.parse(damaged(chance.choice(texts).encode(), chance).decode("latin-1"))
        assert fh.parse(str(digest)).compare(digest) == 1

    fuzz(attempt, 30 * ROUNDS)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("sample", sorted(FORMATS.glob("vectors-*/*")), ids=lambda path: path.stem)
def test_vector_index(sample, tmp_path):
    whole = sample.read_bytes()[:-8]
    header_end = 32 + int.from_bytes(whole[24:32], "little")
    sound = vectors.load(sample)
    queries = np.random.default_rng(0).normal(size=(3, sound.dimension))
    if sound.metric == "hamming":
        queries = np.packbits(queries > 0, axis=1)

    def attempt(chance):
        if chance.random() < 0.3:
            header = json.dumps(
                with_an_odd_value(json.loads(whole[32:header_end]), chance)
            ).encode()
            data = whole[:24] + len(header).to_bytes(8, "little") + header
            data += bytes(-len(data) % 64) + whole[header_end + -header_end % 64 :]
        else:
            data = damaged(whole, chance, resize=False)
        path = tmp_path / "index"
        path.unlink(missing_ok=True)  # an earlier one may still be mapped
        path.write_bytes(data + xxh3_64(data).digest())
        index = vectors.load(path)
        assert len(index.query(queries, k=5)[1]) == 3
        index.query(queries, k=2, among=[1, 2, 3])
        index.query_radius(queries, 1.0)
        index.remove(index.add(queries))

    fuzz(attempt)


def damage_database(path, chance):
    if chance.random() < 0.3:
        path.write_bytes(damaged(path.read_bytes(), chance, resize=False))
        return
    with closing(sqlite3.connect(path)) as database, database:
        tables = [name for (name,) in database.execute("SELECT tbl_name FROM sqlite_master")]
        table = chance.choice(tables)
        rows = [list(row) for row in database.execute(f"SELECT * FROM {table}")]
        if not rows:
            return
        row = chance.choice(rows)
        column = chance.randrange(len(row))
        if isinstance(row[column], bytes):
            row[column] = damaged(row[column], chance, resize=chance.random() < 0.3)
        elif str(row[column]).startswith("{"):
            row[column] = json.dumps(with_an_odd_value(json.loads(row[column]), chance))
        else:
            row[column] = chance.choice(ODD_VALUES[:9])
        if table == "blocks" and column > 1:
            row[1] = Block(row[0], *row[2:]).checksum()
        database.execute(f"DELETE FROM {table}")
        for row in rows:
            with suppress(sqlite3.IntegrityError):
                database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)


def damaged_copy(sample, folder, chance):
    shutil.rmtree(folder)
    folder.mkdir()
    path = Path(shutil.copy(sample, folder))
    damage_database(path, chance)
    return path


@pytest.mark.parametrize("sample", sorted(FORMATS.glob("index-1-*")), ids=lambda path: path.stem)
def test_index(sample, tmp_path):
    with fh.Index(shutil.copy(sample, tmp_path)) as index:
        digests = [index.get(id) for id in index]

    def attempt(chance):
        with fh.Index(damaged_copy(sample, tmp_path, chance), create=False) as index:
            index.query_many(digests)
            index.query(digests[0], top=2)
            index.pairs()
            for id in list(index):
                str(index.get(id))
            index.add("new", digests[0])

    fuzz(attempt)


@pytest.mark.parametrize("sample", ["spam-1.db", "spam-2.db"])
def test_spam_filter(tmp_path, corpora, sample):
    messages = [path.read_bytes() for path in sorted(corpora.glob("mail/*/*.eml"))]

    def attempt(chance):
        with fh.SpamFilter(damaged_copy(FORMATS / sample, tmp_path, chance)) as spam_filter:
            for message in messages:
                spam_filter.check(message)
            spam_filter.learn(messages[0], "ham")
            spam_filter.forget(messages[-1])

    fuzz(attempt)


def test_report():
    whole = (FORMATS / "report-1.json").read_bytes()

    def attempt(chance):
        if chance.random() < 0.5:
            data = json.dumps(with_an_odd_value(json.loads(whole), chance)).encode()
        else:
            data = damaged(whole, chance)
        assert isinstance(parse_report_of_files(data, "report.json")["groups"], list)

    fuzz(attempt, 10 * ROUNDS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["zip", "tar", "gztar", "hills-small.webp", "invoice-march.png"])
def test_archives_and_pictures(tmp_path, corpora, name):
    """A damaged file is compared somehow, and never ends the run."""
    if "." in name:
        whole = (corpora / "pictures" / name).read_bytes()
    else:
        whole = Path(shutil.make_archive(tmp_path / "made", name, corpora / "wiki")).read_bytes()
    (folder := tmp_path / "files").mkdir()
    for seed in range(ROUNDS // 3):
        (folder / str(seed)).write_bytes(damaged(whole, random.Random(seed)))
    result = fh.dedupe_files(folder)
    assert len(result.mask) == ROUNDS // 3 and result.warnings
    assert not any(note.failed for note in result.skipped)
