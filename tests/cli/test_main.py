import sqlite3
import sys
from contextlib import closing

import pytest

from fuzzyhash.cli import main


@pytest.fixture
def run(monkeypatch, capsys):
    """Run the command in this process, where its parts can be replaced."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fuzzyhash", *arguments])
        with pytest.raises(SystemExit) as stop:
            main.main()
        return stop.value.code, *capsys.readouterr()

    monkeypatch.setattr(main.gc, "freeze", lambda: None)
    monkeypatch.setattr(main.gc, "set_threshold", lambda _: None)
    return run


@pytest.mark.parametrize("kind", [KeyError, EOFError, RecursionError])
def test_a_bug_exits_with_2_and_says_where_it_is(run, monkeypatch, kind):
    def fail(*arguments, **options):
        raise kind("\x1b[2J")

    monkeypatch.setattr("fuzzyhash.cli.hash.walk", fail)
    status, _, errors = run("hash", ".")
    assert (status, "\x1b" in errors) == (2, False)
    # The `cli` fixture knows such a failure by "Traceback".
    for part in ("please report", main.__version__, "Traceback", "in fail", kind.__name__):
        assert part in errors


def test_on_windows_paths_are_expanded_and_globs_are_not(run, monkeypatch, tmp_path):
    monkeypatch.setattr(main, "SHELL_EXPANDS_WILDCARDS", False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sub").mkdir()
    for name in ("a.md", "sub/b.md", "c1.txt", "c[1].txt"):
        (tmp_path / name).write_text("some words to hash")

    def hashed(*arguments):
        return [line[-4:] for line in run("hash", *arguments)[1].splitlines()]

    assert hashed(".", "--include", "*.md") == ["a.md", "b.md"]
    assert hashed("*.txt") == [".txt", ".txt"]
    assert run("hash", "c[1].txt")[1].endswith("c[1].txt\n")
    assert run("compare", "*.txt")[0] == 0
    assert "2 added" in run("index", "add", "db", ".", "--include", "*.md")[2]


def test_a_nul_in_a_stored_path_is_damage(cli, tmp_path):
    (tmp_path / "a.txt").write_text("some words to hash")
    cli("index", "add", "db", "a.txt", cwd=tmp_path)
    with closing(sqlite3.connect(tmp_path / "db")) as connection, connection:
        (stamp,) = connection.execute("SELECT stamp FROM entries").fetchone()
        connection.execute("UPDATE entries SET stamp = ?", (stamp + b"\0x",))
    done = cli("index", "add", "db", ".", "--prune", cwd=tmp_path)
    assert (done.returncode, "'a.txt' holds a NUL; remove" in done.stderr) == (2, True)
    assert cli("index", "remove", "db", "a.txt", cwd=tmp_path).returncode == 0


def test_hash_accepts_r(cli, corpora):
    assert cli("hash", "-r", corpora / "docs").stdout == cli("hash", corpora / "docs").stdout != ""
