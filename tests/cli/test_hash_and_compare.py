import json
import os
import shutil
import subprocess
import sys

import pytest

import fuzzyhash as fh
from fuzzyhash.digests.methods import DATA_METHODS

BACKUPS, OLD_BACKUPS, GARDEN = (
    "docs/handbook/backups.md",
    "docs/archive/backups-2023.md",
    "docs/notes/garden.txt",
)


@pytest.fixture
def run(cli, corpora):
    return lambda *arguments, **options: cli(*arguments, cwd=corpora, **options)


def reference(*command, cwd):
    if not shutil.which(command[0]):
        pytest.skip(f"no {command[0]} command")
    return subprocess.check_output(command, cwd=cwd, text=True)


def test_tlsh_takes_our_list(run, corpora, tmp_path):
    ours = run("hash", "binary", "--method", "tlsh", "--format", "legacy").stdout
    assert ours == reference("tlsh", "-r", "binary", cwd=corpora).replace("T1", "")
    current = run("hash", "binary", "--method", "tlsh").stdout
    assert current.splitlines() == ["T1" + line for line in ours.splitlines()]
    (tmp_path / "list").write_text(ours)
    found = reference(
        "tlsh", "-c", "binary/chime.wav", "-l", tmp_path / "list", "-T", "0", cwd=corpora
    )
    assert found == "binary/chime.wav\tbinary/chime.wav\t0\n"


def test_ssdeep_takes_our_list(run, corpora, tmp_path):
    ours = run("hash", "binary", "--method", "ssdeep").stdout
    theirs = reference("ssdeep", "-rl", "binary", cwd=corpora)
    assert sorted(ours.splitlines()) == sorted(theirs.splitlines())
    (tmp_path / "list").write_text(ours)
    found = reference("ssdeep", "-m", tmp_path / "list", "binary/chime.wav", cwd=corpora)
    assert found.endswith("list:binary/chime.wav (100)\n")


@pytest.mark.parametrize("method", ["simhash", "nilsimsa"])
def test_hash_reads_standard_input(run, corpora, method):
    done = run("hash", "-", "--method", method, input=(corpora / BACKUPS).read_bytes())
    assert (done.returncode, done.stdout) == (
        0,
        f"{fh.digest_file(corpora / BACKUPS, method)}\t-\n",
    )


@pytest.mark.parametrize("method", DATA_METHODS)
def test_batches_give_the_digest_of_each_file_alone(run, corpora, method):
    done = run("hash", "docs", "binary", "formats/essay", "--method", method, "--format", "json")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(rows) > 20
    for row in rows:
        assert row["digest"] == str(fh.digest_file(corpora / row["id"], method))


def test_long_standard_input_is_digested_as_a_file_is(corpora, monkeypatch):
    expected = fh.digest_file(corpora / BACKUPS)
    monkeypatch.setattr("fuzzyhash.sources.files.LARGE", 100)
    monkeypatch.setattr("fuzzyhash.sources.opener.LARGE", 100)
    with open(corpora / BACKUPS) as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert fh.digest_file("-") == expected


@pytest.mark.posix("file names with any byte")
def test_hash_keeps_odd_names_harmless(cli, tmp_path):
    names = sorted(["new\nline", "esc\x1b[2J", os.fsdecode(b"\xff"), 'a "quote"'])
    for name in names:
        (tmp_path / name).write_text("some words to digest")
    lines = cli("hash", ".", "--method", "ssdeep", cwd=tmp_path).stdout.splitlines()
    assert len(lines) == 5
    assert all(line.isprintable() for line in lines)
    lines = cli("hash", ".", "--format", "json", cwd=tmp_path).stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == [f"./{name}" for name in names]


@pytest.mark.posix("symbolic links")
def test_hash_does_the_rest_after_trouble(run, tmp_path):
    (tmp_path / "small").write_text("oak")
    (tmp_path / "dangling").symlink_to("nowhere")
    done = run("hash", tmp_path / "small", "--method", "tlsh")
    assert (done.returncode, done.stdout) == (3, "")
    assert "50 bytes" in done.stderr
    done = run("hash", tmp_path / "dangling", BACKUPS)
    assert (done.returncode, done.stdout.count("\n")) == (2, 1)


def test_compare_shows_every_method(run, corpora):
    done = run("compare", BACKUPS, OLD_BACKUPS, "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["verdict"]) == (0, "similar")
    for method, row in zip(DATA_METHODS, report["methods"], strict=True):
        shingle = {"shingle": "text:3"} if method in ("minhash", "simhash") else {}
        a, b = (
            fh.digest_file(corpora / path, method, **shingle) for path in (BACKUPS, OLD_BACKUPS)
        )
        assert (row["similarity"], row["distance"]) == (a.compare(b), a.distance(b))


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([BACKUPS, GARDEN], 1, "different"),
        ([BACKUPS, OLD_BACKUPS, "--threshold", "0.99"], 1, "different"),
        (["docs/handbook/travel.md", "docs/inbox/travel-copy.md"], 0, "identical"),
        ([BACKUPS, "binary/chime.wav"], 1, "one is text and the other binary"),
        (["48:abcdefghij:x", "48:abcdefghiZ:y"], 0, "0.910"),
        (["3::", "3::"], 3, "unknown"),
        (["-", BACKUPS], 3, "empty"),
        (["3::", "0" * 63 + "f"], 2, "method"),
        (["3::", BACKUPS, "--method", "tlsh"], 2, "not of tlsh"),
        (["missing.txt", BACKUPS], 2, "no such file"),
        (["TNULL", BACKUPS], 2, "no TLSH"),
        (["docs", BACKUPS], 2, "dedupe"),
        ([BACKUPS, GARDEN, "--threshold", "80"], 2, "at most 1"),
    ],
)
def test_compare_verdicts(run, arguments, status, words):
    done = run("compare", *arguments)
    assert done.returncode == status
    assert words in (done.stderr if status == 2 else done.stdout)


def test_compare_reads_a_file_with_the_settings_of_a_digest(run, corpora):
    digest = fh.digest_file(corpora / BACKUPS, "simhash", shingle="chars:4", size=128, seed=5)
    done = run("compare", "-", digest, input=(corpora / BACKUPS).read_bytes())
    assert done.stdout.splitlines()[1].split()[:2] == ["simhash", "1.000"]


@pytest.mark.parametrize("command", ["hash", "compare"])
def test_numpy_is_not_imported(command, corpora, environment):
    arguments = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "fuzzyhash",
        command,
        BACKUPS,
        OLD_BACKUPS,
    ]
    done = subprocess.run(arguments, cwd=corpora, env=environment, capture_output=True, text=True)
    assert done.returncode == 0
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
