"""`fuzzyhash index`, and keeping an index in step with a folder."""

import csv
import json
import os

import pytest

import fuzzyhash as fh
from fuzzyhash.sources.digest_batches import digest_files
from fuzzyhash.sources.digest_lists import SSDEEP_HEADER


@pytest.fixture
def docs(tmp_path, monkeypatch, texts):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "a.txt").write_text(texts[0])
    (folder / "b.txt").write_text(texts[0] + " and more")
    (folder / "c.txt").write_text(" ".join(map(str, range(500))))
    return folder


def counts(added):
    return added.added, added.updated, added.unchanged, added.removed


@pytest.mark.posix("the time of a file's last change")
def test_adding_a_folder_again_reads_only_what_changed(make_index, docs, monkeypatch):
    index = make_index(method="minhash")
    assert counts(index.add_files("docs")) == (3, 0, 0, 0)
    status = (docs / "c.txt").stat()
    while (docs / "c.txt").stat().st_ctime_ns == status.st_ctime_ns:
        (docs / "c.txt").write_text("x" * status.st_size)
        os.utime(docs / "c.txt", ns=(status.st_atime_ns, status.st_mtime_ns))
    (docs / "b.txt").write_text("")
    read = []
    monkeypatch.setattr(
        "fuzzyhash.search.folders.digest_files",
        lambda files, *rest: (
            read.extend(os.path.basename(file.path) for file in files) or digest_files(files, *rest)
        ),
    )
    assert counts(index.add_files([docs, "./docs"])) == (0, 1, 1, 1)
    assert read == ["b.txt", "c.txt"] and list(index) == ["docs/a.txt", "docs/c.txt"]


def test_entries_outlive_their_files_unless_pruned(make_index, docs):
    index = make_index({"docs/by-hand": "some text"})
    index.add_files("docs")
    (docs / "a.txt").unlink()
    assert counts(index.add_files("docs")) == (0, 0, 2, 0)
    assert counts(index.add_files("docs", prune=True, exclude=["b.*"])) == (0, 0, 1, 1)
    assert index.remove_files("doc") == []
    assert index.remove_files(docs) == [os.path.join("docs", name) for name in ("b.txt", "c.txt")]
    assert list(index) == ["docs/by-hand"]


def test_one_spelling_from_two_folders_is_two_entries(make_index, docs, monkeypatch):
    index = make_index(method="minhash")
    (docs.parent / "a.txt").write_text("another file of the same name")
    index.add_files("a.txt")
    monkeypatch.chdir(docs)
    assert counts(index.add_files("a.txt")) == (1, 0, 0, 0)
    assert counts(index.add_files("a.txt")) == (0, 0, 1, 0)
    assert list(index) == ["a.txt", str(docs.resolve() / "a.txt")]


def test_from_add_to_remove(cli, docs):
    assert "3 added;" in cli("index", "add", "docs/k.db", "docs", "--method", "TLSH").stderr
    assert "0 added, 3 unchanged;" in cli("index", "add", "docs/k.db", "docs").stderr
    a, b = (fh.digest_file(f"docs/{name}.txt", method="tlsh") for name in "ab")
    scores = {"similarity": a.compare(b), "distance": a.distance(b)}

    found = cli("index", "query", "docs/k.db", "--digest", a, "--format", "json")
    assert json.loads(found.stdout)["queries"][0]["matches"][1] == {"id": "docs/b.txt", **scores}
    found = cli("index", "pairs", "docs/k.db", "--format", "json")
    assert json.loads(found.stdout)["pairs"] == [{"a": "docs/a.txt", "b": "docs/b.txt", **scores}]

    assert cli("index", "remove", "docs/k.db", "docs/a.txt", "", "never-added").returncode == 1
    assert cli("index", "pairs", "docs/k.db").returncode == 1
    facts = json.loads(cli("index", "info", "docs/k.db", "--ids", "--format", "json").stdout)
    assert (facts["method"], facts["ids"]) == ("tlsh", ["docs/b.txt", "docs/c.txt"])


def test_a_query_exits_as_grep_does(cli, docs, texts):
    with fh.Index("k.db") as index:
        index.add_files("docs")
    for input, status in [(texts[0].upper().encode("utf-16"), 0), (b"other words", 1), (b" ", 3)]:
        assert cli("index", "query", "k.db", "-", input=input).returncode == status
    assert cli("index", "query", "k.db", "missing.txt").returncode == 2


@pytest.mark.parametrize(
    "arguments",
    [
        ["query", "docs"],
        ["pairs"],
        ["remove", "x"],
        ["info"],
        ["add", "missing"],
        ["add", "-"],
        ["add", "--list", "-"],
    ],
)
def test_a_slip_makes_no_file(cli, docs, arguments):
    done = cli("index", arguments[0], "typo.db", *arguments[1:])
    assert done.returncode == 2 and len(done.stderr.splitlines()) == 1
    assert os.listdir() == ["docs"]


@pytest.mark.posix("file names with any byte")
def test_names_stay_text(cli, docs, texts):
    names = ["=cmd.txt", "red\x1b[31m\n.txt", "\udcff.txt"]
    for name in names:
        (docs.parent / name).write_text(texts[0])
    with fh.Index("k.db") as index:
        index.add_files(names)

    def run(output_format):
        return cli("index", "pairs", "k.db", "--format", output_format).stdout

    assert {pair[end] for pair in json.loads(run("json"))["pairs"] for end in "ab"} == set(names)
    assert all(map(str.isprintable, run("table").splitlines()))
    assert list(csv.reader(run("csv").splitlines()))[1][0] == "'=cmd.txt"


@pytest.mark.parametrize(
    ("method", "header", "line"), [("tlsh", "", "{}\t{}"), ("ssdeep", SSDEEP_HEADER, '{},"{}"')]
)
def test_a_list_is_imported_whole_even_if_names_repeat(cli, docs, method, header, line):
    digests = [fh.digest_file(f"docs/{name}.txt", method=method) for name in "ac"]
    listing = "\n".join([header, *(line.format(digest, "family") for digest in digests)]).encode()
    for tally in ("2 added;", "0 added, 2 unchanged;"):
        assert tally in cli("index", "add", "k.db", "--list", "-", input=listing).stderr
    with fh.Index("k.db") as index:
        assert [index.get(id) for id in index] == digests
        assert [match.id for match in index.query((docs / "b.txt").read_bytes())] == ["family"]


def test_remove_takes_the_file_that_is_here_when_two_have_one_name(cli, tmp_path):
    for folder in (tmp_path / "a", tmp_path / "b"):
        folder.mkdir()
        (folder / "note").write_text(f"the note that lies in folder {folder.name}")
        cli("index", "add", "../db", "note", cwd=folder)
    assert "1 removed" in cli("index", "remove", "../db", "note", cwd=tmp_path / "b").stderr
    with fh.Index(tmp_path / "db") as index:
        assert [index.get(id) for id in index] == [fh.digest_file(tmp_path / "a/note")]
