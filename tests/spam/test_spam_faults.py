import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.sources.documents.mail import Body
from fuzzyhash.spam.file import Tokens
from fuzzyhash.spam.reading import read
from fuzzyhash.spam.shingles import shingles_of, subject_words_of, words_of

FORMATS = Path(__file__).parent.parent / "formats"
SAMPLE = FORMATS / "spam-2.db"

# Learns and checks messages of its own, and prints the id of each once `learn` has returned.
WRITER = """
import resource, signal, sys
import fuzzyhash as fh

path, name, count, room = sys.argv[1:]
if int(room):
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(room), int(room)))
try:
    with fh.SpamFilter(path) as spam_filter:
        for id in (f"{name}n{number}" for number in range(int(count))):
            message = " ".join(f"{id}w{word}" for word in range(50))
            spam_filter.learn(message, "spam", id=id)
            print(id, flush=True)
            assert spam_filter.check(message).match == id
except fh.StorageError as error:
    sys.exit(f"refused: {error}")
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "spam.db"


@pytest.fixture
def start_writer(path, environment):
    pytest.importorskip("resource")

    def start(name, count, room=0):
        command = [sys.executable, "-c", WRITER, path, name, str(count), str(room)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, env=environment, text=True, **pipes)

    return start


def assert_holds(path, ids, *, unreported=0):
    with fh.SpamFilter(path) as spam_filter:
        assert 0 < len(ids) <= spam_filter.counts["spam"] <= len(ids) + unreported
        for id in ids:
            edited = " ".join(f"{id}w{word}" for word in range(45))
            assert spam_filter.check(edited).match == id
        assert spam_filter.learn("it can still be written", "ham").new == 1


def change(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(statement)


def test_eight_processes_at_once(path, start_writer):
    writers = [start_writer(f"p{number}", 25) for number in range(8)]
    outputs = [writer.communicate(timeout=120) for writer in writers]
    assert [errors for _, errors in outputs] == [""] * 8
    ids = [id for output, _ in outputs for id in output.split()]
    assert len(ids) == 200
    assert_holds(path, ids)


def test_killed_while_learning(path, start_writer):
    ids = []
    for round in range(1, 4):
        with start_writer(f"r{round}", 10**6) as writer:
            ids += [writer.stdout.readline().strip() for _ in range(15)]
            writer.kill()
            ids += writer.stdout.read().split()
        assert_holds(path, ids, unreported=round)
        with fh.SpamFilter(path) as spam_filter:
            assert spam_filter.forget("it can still be written") == 1


def test_full_disk(path, start_writer):
    output, errors = start_writer("p", 10**4, room=300_000).communicate(timeout=120)
    assert errors.startswith("refused: ")
    assert_holds(path, output.split())


@pytest.mark.parametrize("version", [1, 2])
def test_each_format(path, corpora, version):
    shutil.copy(FORMATS / f"spam-{version}.db", path)
    with fh.SpamFilter(path) as spam_filter:
        assert spam_filter.counts == {"spam": 3, "ham": 3}
        for name in ("parcel", "prize", "watches"):
            message = (corpora / f"mail/spam/{name}.eml").read_bytes()
            assert spam_filter.check(message) == ("spam", 1, f"spam/{name}.eml")
            assert spam_filter.learn(message, "spam").known == 1
        assert spam_filter.check((corpora / "mail/incoming/prize-again.eml").read_bytes())
        assert spam_filter.explain(message).phrases[0].weight > 0
        assert spam_filter.forget(message) == 1 and not spam_filter.check(message)
        assert spam_filter.learn(message, "spam").new == 1 and spam_filter.check(message)


def test_format_2_holds_the_words_that_are_looked_up_today(path, corpora):
    shutil.copy(SAMPLE, path)
    message = (corpora / "mail/spam/prize.eml").read_bytes()
    with fh.SpamFilter(path) as spam_filter:
        reading, file = read(message).message, spam_filter._open()
        keys = {*words_of(reading.body.text), *subject_words_of(reading.subject)}
        assert len(keys) > 50 and file.counts(keys).keys() == keys


def test_format_1_knows_what_it_learned_in_disguise_and_sees_through_new_ones(path, corpora):
    shutil.copy(FORMATS / "spam-1.db", path)
    words = [f"word{number}" for number in range(40)]
    disguised = " ".join(word.replace("o", "o\u200b") for word in words)
    with fh.SpamFilter(path) as spam_filter:
        as_learned_then = Tokens(shingles_of(Body(disguised, [])), [], False)
        spam_filter._open().add([("old", as_learned_then)], "spam")
        assert spam_filter.check(disguised) == ("spam", 1, "old")
        assert spam_filter.check(disguised + " and more")
        assert spam_filter.learn(disguised, "spam").known == 1
        assert spam_filter.forget(disguised) == 1
        prize = read((corpora / "mail/spam/prize.eml").read_bytes()).message.body.text
        assert spam_filter.check(prize.replace("e", "е\u200b")).match == "spam/prize.eml"


SPOILERS = {
    "text": (lambda path: path.write_text("From: a@example.com\n" * 50), "not a fuzzyhash"),
    "foreign": (lambda path: change(path, "PRAGMA application_id = 7"), "not a fuzzyhash"),
    "index": (lambda path: change(path, "UPDATE about SET kind = 'index'"), "a fuzzyhash index"),
    "newer": (lambda path: change(path, "UPDATE about SET version = 3"), "upgrade"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_an_unusable_file_is_refused_and_left_alone(path, kind):
    spoil, complaint = SPOILERS[kind]
    shutil.copy(SAMPLE, path)
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(fh.StorageError, match=complaint), fh.SpamFilter(path) as spam_filter:
        spam_filter.learn("some words to be learned", "spam")
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE messages SET shingles = substr(shingles, 9)",
        "UPDATE messages SET shingles = NULL",
        "UPDATE messages SET name = '{'",
        "DELETE FROM totals",
        "DROP TABLE counts",
        "UPDATE counts SET spam = NULL",
    ],
)
def test_damage_inside_is_reported(path, corpora, statement):
    shutil.copy(SAMPLE, path)
    change(path, statement)
    with pytest.raises(fh.StorageError, match="damaged"), fh.SpamFilter(path) as spam_filter:
        spam_filter.check((corpora / "mail/incoming/prize-again.eml").read_bytes())
