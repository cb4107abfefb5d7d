import gzip
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import fuzzyhash as fh
from fuzzyhash.sources import reader, workers
from fuzzyhash.sources.corpus import ChainedCorpus, FileCorpus, MemoryCorpus
from fuzzyhash.sources.walk import walk

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def corpus_of(folder, files, **options):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return FileCorpus(walk([folder]).files, **options)


def test_workers_read_what_this_process_reads(corpora, tmp_path, monkeypatch):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"some words")[:-4])
    (tmp_path / "gone.html").write_text("<p>soon gone")
    files = walk([corpora / "formats", tmp_path]).files
    (tmp_path / "gone.html").unlink()
    here = FileCorpus(files).read(range(len(files)))
    monkeypatch.setattr(reader, "WORTH_WORKERS", 0)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(FileCorpus(files).read, range(len(files))).result() == here
    assert [each.reason for each in here.notes.values() if each.failed] == [
        "cannot be read: No such file or directory"
    ]
    assert here.notes[len(files) - 2].code == "compared-as-bytes"


@posix_only
def test_files_that_differ_from_what_the_walk_saw(tmp_path):
    corpus = corpus_of(tmp_path, dict.fromkeys(["empty", "fifo", "grown", "shrunk"], b"four"))
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "fifo").unlink()
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "grown").write_bytes(b"fourteen")
    (tmp_path / "shrunk").write_bytes(b"f")
    assert corpus.read(range(4)).contents == ["", "", "fourteen", "f"]


def test_a_file_that_changes_between_two_reads_comes_back_empty(tmp_path):
    corpus = corpus_of(tmp_path, {"a": b"oak", "b": b"elm", "c": b"ash"}, memory=0)
    corpus.read(range(3))
    (tmp_path / "b").write_bytes(b"oak")
    (tmp_path / "c").unlink()
    assert corpus.contents([2, 0, 1, 0]) == ["", "oak", "", "oak"]
    assert [corpus.ids.index(each.id) for each in corpus.changed()] == [1, 2]


def test_the_budget_counts_unpacked_content(tmp_path):
    packed = gzip.compress(b"word " * 20_000)
    corpus = corpus_of(tmp_path, {"a.gz": packed, "b.gz": packed}, memory=150_000)
    for position, name in enumerate(["a.gz", "b.gz"]):
        corpus.read([position])
        (tmp_path / name).unlink()
    assert list(map(len, corpus.contents([0, 1]))) == [100_000, 0]


def test_a_chain_reads_in_any_order(tmp_path):
    files = corpus_of(tmp_path, {"a": b"ash", "b": b"fir"})
    (tmp_path / "b").unlink()
    chain = ChainedCorpus([MemoryCorpus("xy", ["oak", "elm"]), MemoryCorpus([], []), files])
    batch = chain.read([3, 0, 2, 1])
    assert batch.contents == chain.contents([3, 0, 2, 1]) == ["", "oak", "ash", "elm"]
    assert list(batch.notes) == [3]
    assert batch.fingerprints[32:48] == files.read([0]).fingerprints
    assert list(chain.ids) == ["x", "y", *files.ids]
    assert chain.ids[-1] == files.ids[1]


@posix_only
@pytest.mark.parametrize("call", [(os.abort,), (bytes, workers.MAX_MEMORY)])
def test_a_worker_that_crashes_or_swells_is_replaced(call):
    with pytest.raises(workers.WorkerDiedError):
        workers.call_apart(*call)
    assert workers.call_apart(os.getpid) == workers.call_apart(os.getpid) != os.getpid()


def test_files_that_changed_to_the_same_content_do_not_match(tmp_path, essay):
    def change(stage, done, total):
        if stage == "checking" and not done:
            for path in tmp_path.iterdir():
                path.write_text("both hold this now")

    for name in "ab":
        (tmp_path / name).write_text(essay + name, encoding="utf-8")
    result = fh.dedupe_files(tmp_path, progress=change, memory=8, work_dir=tmp_path.parent)
    assert result.groups == []
    assert [(Path(each.id).name, each.code) for each in result.skipped] == [
        ("a", "changed"),
        ("b", "changed"),
    ]
