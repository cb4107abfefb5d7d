"""An index in a file: its settings, its faults, and other processes."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.digests.methods import DATA_METHODS

FORMATS = Path(__file__).parent.parent / "formats"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "known.db"


@pytest.fixture
def python(environment):
    def start(script, *arguments, **variables):
        command = [
            sys.executable,
            "-c",
            f"import sys, fuzzyhash as fh\n{script}",
            *map(str, arguments),
        ]
        return subprocess.Popen(
            command, env={**environment, **variables}, stdout=subprocess.PIPE, text=True
        )

    return start


def tamper(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def test_a_mistyped_path_is_an_error_and_makes_no_file(path):
    with pytest.raises(fh.StorageError, match="there is no index at"):
        fh.Index(path).query("some text")
    with pytest.raises(fh.StorageError, match="there is no index at"):
        fh.Index(path, method="tlsh", create=False)
    with pytest.raises(fh.OptionError):
        fh.Index(path, method="md5")
    assert not path.exists()


def test_the_first_add_makes_a_file_without_settings(path):
    with fh.Index(path) as index:
        index.add("a", "some text")
    assert os.listdir(path.parent) == [path.name]
    with fh.Index(path) as index:
        assert index.settings == {"method": "minhash", "threshold": 0.8, "size": 128, "seed": 1}
    with pytest.raises(fh.StorageError, match="closed"):
        index.query("some text")


def test_a_file_holds_to_its_settings(path):
    fh.Index(path, method="simhash", size=128, shingle="CHARS:5", max_distance=3).close()
    for name, value in {"method": "tlsh", "size": 64, "seed": 2, "shingle": "words:3"}.items():
        with pytest.raises(fh.IncompatibleError, match=f"has {name} .* not {value}"):
            fh.Index(path, **{name: value})
    with fh.Index(path, shingle="chars:5", threshold=0.5) as index:
        assert index.settings["threshold"] == 0.5
    with fh.Index(path) as index:
        assert index.settings["max_distance"] == 3


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE blocks SET digests = zeroblob(length(digests))",
        "UPDATE blocks SET kinds = 7",
        "DELETE FROM blocks",
        "DELETE FROM entries",
        "DROP TABLE entries",
        "UPDATE about SET settings = '{}'",
        "UPDATE about SET settings = replace(settings, '\"rows\": ', '\"rows\": 9')",
    ],
)
@pytest.mark.parametrize("limit", [{}, {"top": 1}])
def test_damage_is_an_error_and_never_a_wrong_answer(path, statement, limit):
    with fh.Index(path) as index:
        index.add("a", "some text")
    tamper(path, statement)
    before = path.read_bytes()
    with pytest.raises(fh.StorageError, match="is damaged"), fh.Index(path) as index:
        index.query("some text", **limit)
    assert path.read_bytes() == before


def test_a_scan_that_is_cached_still_sees_every_change(path, texts):
    with fh.Index(path, method="tlsh") as ours, fh.Index(path) as theirs:
        for count, writer in enumerate([ours, theirs, ours, theirs], 1):
            writer.add(count, texts[0])
            assert [len(ours.query(texts[0])) for _ in range(3)] == [count] * 3


def test_a_refused_batch_adds_nothing(path):
    with fh.Index(path, method="minhash") as index:
        with pytest.raises(fh.InputTypeError, match="64 bits"):
            index.add_many([(1, "some text"), (2**64, "more text")])
        assert len(index) == 0


def test_a_minhash_entry_takes_under_a_kilobyte_and_its_room_is_used_again(path):
    sizes = []
    for start in (0, 3000):
        with fh.Index(path, threshold=0.8) as index:
            index.remove_many(list(index))
            index.add_many((f"document-{i}", [i]) for i in range(start, start + 3000))
        sizes.append(path.stat().st_size)
    assert max(sizes) < 3000 * 1000


def test_answers_do_not_depend_on_the_hash_seed_and_need_no_numpy(path, python):
    with fh.Index(path) as index:
        index.add("a", {"oak", "elm", "ash"})
    script = "print(fh.Index(sys.argv[1]).query({'oak', 'elm', 'ash'}), 'numpy' in sys.modules)"
    for seed in "12":
        printed, _ = python(script, path, PYTHONHASHSEED=seed).communicate()
        assert printed == "[Match(id='a', similarity=1.0)] False\n"


def test_eight_processes_create_write_and_read_one_file(path, python):
    script = """
for id in range(int(sys.argv[2]), 120, 8):
    with fh.Index(sys.argv[1], method="minhash") as index:
        index.add(id, [id])
        index.add(-1 - id, [id])
        assert index.remove(-1 - id)
        assert index.query([id]) == index.query([id], top=1) == [(id, 1.0)]
"""
    workers = [python(script, path, start) for start in range(8)]
    for worker in workers:
        worker.communicate()
    assert [worker.returncode for worker in workers] == [0] * 8
    with fh.Index(path) as index:
        assert index.query_many([id] for id in range(120)) == [[(id, 1.0)] for id in range(120)]


ADD_FOREVER = """
index = fh.Index(sys.argv[1], method="minhash")
for id in range(int(sys.argv[2]), 10**9):
    index.add(id, [id])
    print(id, flush=True)
"""


def assert_holds_and_grows(path, printed):
    returned = list(map(int, printed))
    with fh.Index(path) as index:
        assert returned and index.query_many([id] for id in returned) == [
            [(id, 1.0)] for id in returned
        ]
        index.add("later", "some text")
        assert index.pairs() == []


def test_every_add_that_returned_outlives_a_kill(path, python):
    for start, wait in [(0, 1), (10**6, 30), (2 * 10**6, 150)]:
        worker = python(ADD_FOREVER, path, start)
        printed = [worker.stdout.readline() for _ in range(wait)]
        worker.kill()
        assert_holds_and_grows(path, printed + worker.communicate()[0].split())


def test_every_add_that_returned_outlives_a_full_disk(path, python):
    pytest.importorskip("resource")
    script = f"""
import resource
resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
try:
    exec({ADD_FOREVER!r})
except fh.StorageError:
    print("refused")
"""
    *printed, last = python(script, path, 0).communicate()[0].split()
    assert last == "refused"
    assert_holds_and_grows(path, printed)


def sample_text(lines):
    return "".join(f"line {number * number} of the sample\n" for number in range(lines))


@pytest.mark.parametrize("method", DATA_METHODS)
def test_format_1_still_opens(path, method):
    """Made with max_distance=3 for SimHash and defaults otherwise; a third entry was removed."""
    shutil.copy(FORMATS / f"index-1-{method}.db", path)
    entries = {"short\udcff": sample_text(40), 7: sample_text(400).encode()}
    with fh.Index(path) as index:
        assert index.method == method and list(index) == list(entries)
        for id, data in entries.items():
            assert (id, 1.0) in index.query(data)
            assert index.get(id) == getattr(fh, method)(data)
        index.add("again", sample_text(40))
        assert index.query(sample_text(40), threshold=1.0)[0] == ("short\udcff", 1.0)
        assert ("short\udcff", "again", 1.0) in index.pairs(threshold=1.0)
