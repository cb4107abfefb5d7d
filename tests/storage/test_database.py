import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from fuzzyhash import StorageError
from fuzzyhash.storage.database import Database, Format

NOTES = Format("notebook", 1, ["CREATE TABLE notes (note)"])


def write_notes(path, format=NOTES):
    with Database(path, format, {"pen": "blue"}) as database, database.writing() as connection:
        connection.executemany("INSERT INTO notes VALUES (?)", [["x" * 1000]] * 50)


def count_notes(database):
    with database.reading() as connection:
        return connection.execute("SELECT count(*) FROM notes").fetchone()[0]


def foreign_with_a_log(path):
    with closing(sqlite3.connect(path.with_name("live"), isolation_level=None)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("CREATE TABLE theirs (x)")
        for suffix in ("", "-wal"):
            shutil.copy(path.with_name("live" + suffix), f"{path}{suffix}")


def cut_short(path):
    write_notes(path)
    os.truncate(path, 10_000)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("x"), "is not a fuzzyhash notebook"),
        (lambda path: path.write_text("a letter\n" * 900), "is not a fuzzyhash notebook"),
        (foreign_with_a_log, "is not a fuzzyhash notebook"),
        (lambda path: write_notes(path, NOTES._replace(name="diary")), "it is a fuzzyhash diary"),
        (lambda path: write_notes(path, NOTES._replace(version=2)), "format 2.*upgrade"),
        (cut_short, "is damaged"),
    ],
)
def test_a_file_that_is_not_ours_to_use_is_left_as_it_was(tmp_path, make, message):
    make(tmp_path / "file")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for create in (None, {}):
        with pytest.raises(StorageError, match=message):
            Database(tmp_path / "file", NOTES, create)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_paths_that_cannot_be_files(tmp_path):
    for path in (tmp_path, tmp_path / "no" / "folder", "", "a\0b"):
        with pytest.raises(StorageError):
            Database(path, NOTES, {})


@pytest.mark.parametrize("name", [":memory:", "a?mode=ro#%41 ñ", "file:x"])
def test_any_name_is_a_file_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_notes(name)
    assert os.listdir() == [name]


def test_an_empty_file_is_made_ours_and_then_keeps_its_settings(tmp_path):
    (tmp_path / "file").touch()
    write_notes(tmp_path / "file")
    with Database(tmp_path / "file", NOTES, {"pen": "red"}) as database:
        assert database.settings == {"pen": "blue"}


def test_an_error_undoes_the_whole_transaction(tmp_path):
    with Database(tmp_path / "file", NOTES, {}) as database:
        with pytest.raises(KeyboardInterrupt), database.writing():
            with database.writing() as connection:
                connection.execute("INSERT INTO notes VALUES (1)")
            raise KeyboardInterrupt
        assert count_notes(database) == 0


def test_a_reader_neither_waits_for_a_writer_nor_sees_half_its_work(tmp_path):
    with Database(tmp_path / "file", NOTES, {}) as writer, writer.writing() as connection:
        connection.execute("INSERT INTO notes VALUES (1)")
        with Database(tmp_path / "file", NOTES, {}) as reader:
            assert count_notes(reader) == 0


def test_a_file_that_may_not_be_written_can_be_read(tmp_path, monkeypatch):
    write_notes(tmp_path / "file")
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # permissions do not bind root
    with Database(tmp_path / "file", NOTES) as database:
        assert count_notes(database) == 50 and os.listdir(tmp_path) == ["file"]
        with pytest.raises(StorageError, match="readonly"), database.writing() as connection:
            connection.execute("DELETE FROM notes")


def test_a_reader_who_may_not_write_follows_a_writer(tmp_path, monkeypatch):
    def delete_one(writer):
        with writer.writing() as connection:
            connection.execute("DELETE FROM notes WHERE rowid = (SELECT max(rowid) FROM notes)")

    def as_reader(call):
        with monkeypatch.context() as patch:
            patch.setattr(os, "access", lambda path, mode: False)
            return call()

    path = tmp_path / "file"
    write_notes(path)
    os.utime(path, (0, 0))
    with as_reader(lambda: Database(path, NOTES)) as reader:
        with (
            pytest.raises(StorageError, match="changed while"),
            reader.reading(),
            Database(path, NOTES) as writer,
        ):
            delete_one(writer)
        assert as_reader(lambda: count_notes(reader)) == 49
        with Database(path, NOTES) as writer:
            delete_one(writer)
            assert as_reader(lambda: count_notes(reader)) == 48


@pytest.mark.posix("renaming an open file")
def test_a_reader_who_may_not_write_notices_another_file_in_its_place(tmp_path, monkeypatch):
    write_notes(tmp_path / "file")
    Database(tmp_path / "other", NOTES, {"pen": "red"}).close()
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    with Database(tmp_path / "file", NOTES) as reader:
        os.rename(tmp_path / "file", tmp_path / "aside")
        with pytest.raises(StorageError, match="No such file"):
            count_notes(reader)
        os.rename(tmp_path / "other", tmp_path / "file")
        for _ in range(2):
            with pytest.raises(StorageError, match="other settings"):
                count_notes(reader)
        os.rename(tmp_path / "aside", tmp_path / "file")
        assert count_notes(reader) == 50
