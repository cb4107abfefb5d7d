"""One of our SQLite files: opened only if it is ours, and shared safely between processes.

The header's application id marks the file as ours, and the table `about` says what it holds. It is
written through a write-ahead log, so readers never wait for a writer, and a transaction that has
returned outlives a killed process or a full disk. A power cut may undo the last ones, whole.
"""

import json
import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self

from fuzzyhash.errors import InputTypeError, StorageError

APPLICATION_ID = int.from_bytes(b"fzyh")
PATIENCE = 600  # seconds to wait for other writers
REOPENINGS = 50
WRITING_CACHE_KB = 65536


class Format(NamedTuple):
    name: str  # as messages and the column `kind` give it: "index", "spam filter"
    version: int
    schema: Sequence[str]  # the statements that make its tables
    page_size: int = 4096  # of a new file


def is_ours(path: str) -> bool:
    """Whether `path` is a SQLite file of fuzzyhash, of whatever kind."""
    try:
        return os.path.isfile(path) and _application_id(os.path.realpath(path)) == APPLICATION_ID
    except sqlite3.Error:
        return False


def _application_id(path: str) -> int:
    # An ordinary connection would replay a stranger's journal, and closing a plain file
    # object would drop every lock that this process holds on the file.
    with closing(_connect(path, "mode=ro&immutable=1")) as peek:
        peek.execute("PRAGMA writable_schema = ON")  # bear with a file that is just growing
        return int(peek.execute("PRAGMA application_id").fetchone()[0])


def _connect(path: str, access: str) -> sqlite3.Connection:
    uri = f"file:{''.join(f'%{byte:02x}' for byte in os.fsencode(path))}?{access}"
    return sqlite3.connect(uri, uri=True, timeout=1, isolation_level=None, check_same_thread=False)


class Database:
    """Run statements on `connection` inside `reading()` or `writing()`, from any thread."""

    def __init__(
        self, path: str | os.PathLike[str], format: Format, create: Mapping[str, Any] | None = None
    ) -> None:
        """Open the file. If it is missing or empty, make it with the settings `create`, if given.

        `settings` are those that the file records, which the caller should check.
        """
        if not isinstance(path, (str, os.PathLike)):
            raise InputTypeError(f"expected the path of a file, not {type(path).__name__}")
        self.path = os.fsdecode(path)
        self.format = format
        self._lock = threading.RLock()
        self._depth = 0
        self._closed = False
        self._unlocked: object = None  # the file's state, if it is read without a lock
        self._about: list[Any] = []
        with self._translating():
            self._refuse_foreign(may_be_new=create is not None)
            self._open(may_be_new=create is not None)
        try:
            if create is not None:
                self._create_if_empty(create)
            self.settings = self._read_settings()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """See the file as it is at one moment. May stand inside another transaction."""
        with self._transaction("BEGIN"):
            yield self.connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """Change the file wholly or not at all. May stand inside another `writing()`."""
        with self._transaction("BEGIN IMMEDIATE"):
            if self._depth == 1:
                self.connection.execute(f"PRAGMA cache_size = -{WRITING_CACHE_KB}")
            yield self.connection

    def damaged(self, detail: object) -> StorageError:
        if self._has_changed():
            return self._changed()
        return StorageError(f"{self.path} is damaged: {detail}")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._lock, self._translating():
            if self._closed:
                raise StorageError(f"{self.path} has been closed")
            self._depth += 1
            try:
                if self._depth == 1:
                    self._begin(begin)
                yield
                if self._depth == 1:
                    self.connection.commit()
                    if self._has_changed():
                        raise self._changed()
            finally:
                self._depth -= 1
                if self._depth == 0:
                    self.connection.rollback()

    def _begin(self, statement: str) -> None:
        """A reader who may not write opens the file anew as the owner's log comes and goes."""
        stale = self._has_changed() or bool(self._unlocked and self._has_log())
        for tries_left in reversed(range(REOPENINGS)):
            try:
                if stale:
                    old = self.connection
                    self._open(may_be_new=False)
                    old.close()
                self._patiently(statement)
                self._patiently("PRAGMA schema_version")  # BEGIN alone takes no lock
                break
            except sqlite3.OperationalError:
                if not (self._read_only and statement == "BEGIN" and tries_left):
                    raise
                stale = True
                time.sleep(0.002)
        if self._read_only and self._about and self._about != self._read_about():
            raise StorageError(f"{self.path} now has other settings: open it again")

    def _read_about(self) -> list[Any]:
        return self.connection.execute("SELECT kind, version, settings FROM about").fetchall()

    def _patiently(self, statement: str) -> None:
        # SQLite's own waiting is deaf to Ctrl-C, and some statements skip it.
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                self.connection.execute(statement).fetchall()
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.002)

    @contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if _code(error) == sqlite3.SQLITE_NOTADB:
                raise self._foreign() from None
            # Our statements fit our tables, so a plain error means that these have changed.
            if _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_ERROR):
                raise self.damaged(error) from None
            raise StorageError(f"{self.path}: {error}") from None
        except UnicodeDecodeError:  # in an id, or in the part of the schema that an error quotes
            raise self.damaged("it holds text that is not UTF-8") from None

    def _changed(self) -> StorageError:
        return StorageError(f"{self.path} changed while it was being read: try again")

    def _foreign(self) -> StorageError:
        return StorageError(f"{self.path} is not a fuzzyhash {self.format.name}")

    def _refuse_foreign(self, may_be_new: bool) -> None:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            if not may_be_new:
                raise StorageError(f"there is no {self.format.name} at {self.path}") from None
            if not self.path or not os.path.isdir(os.path.dirname(self.path) or "."):
                raise StorageError(f"cannot create {self.path}: no such folder") from None
            return
        except (OSError, ValueError) as error:
            raise StorageError(f"{self.path}: {getattr(error, 'strerror', error)}") from None
        if not stat.S_ISREG(status.st_mode):
            raise self._foreign()
        if status.st_size == 0 and may_be_new:
            return
        if _application_id(self._real_path) != APPLICATION_ID:
            raise self._foreign()

    def _open(self, may_be_new: bool) -> None:
        """A reader who may not write cannot start a log, but can follow one that is there.

        Without a log it holds no lock either, so it remembers the state that the file was in.
        """
        path = self._real_path
        unlocked = None
        if not os.path.exists(path):
            access = "mode=rwc" if may_be_new else "mode=rw"
        elif os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK):
            access = "mode=rw"
        elif self._has_log():
            access = "mode=ro"
        else:
            access, unlocked = "mode=ro&immutable=1", self._state()
        self.connection: sqlite3.Connection = _connect(self._real_path, access)
        self._read_only, self._unlocked = access.startswith("mode=ro"), unlocked

    def _state(self) -> object:
        try:
            status = os.stat(self._real_path)
        except OSError as error:
            raise StorageError(f"{self.path}: {error.strerror}") from None
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _has_changed(self) -> bool:
        return self._unlocked is not None and self._unlocked != self._state()

    def _has_log(self) -> bool:
        return os.path.exists(self._real_path + "-wal")

    @cached_property
    def _real_path(self) -> str:
        return os.path.realpath(self.path)

    def _is_empty(self) -> bool:
        with self.reading() as connection:
            return not connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()

    def _create_if_empty(self, settings: Mapping[str, Any]) -> None:
        if not self._is_empty():
            return
        self.connection.execute(f"PRAGMA page_size = {self.format.page_size}")
        with self.writing() as connection:
            if self._is_empty():  # unless another process got there first
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute("CREATE TABLE about (kind, version, settings)")
                about = self.format.name, self.format.version, json.dumps(dict(settings))
                connection.execute("INSERT INTO about VALUES (?, ?, ?)", about)
                for statement in self.format.schema:
                    connection.execute(statement)

    def _read_settings(self) -> dict[str, Any]:
        with self.reading():
            self._about = self._read_about()
        try:
            [(name, version, recorded)] = self._about
            if name != self.format.name:
                raise StorageError(f"{self._foreign()}: it is a fuzzyhash {name}")
            if version > self.format.version:
                raise StorageError(
                    f"{self.path} has format {version}, and this fuzzyhash reads only up to "
                    f"format {self.format.version}: upgrade fuzzyhash"
                )
            self.version: int = version
            settings = dict(json.loads(recorded))
        except (TypeError, ValueError):
            raise self.damaged("its settings cannot be read") from None
        if not self._read_only:
            with self._translating():
                # Only now, so that the mark is in the file itself and not just in a log beside it.
                self._patiently("PRAGMA journal_mode = WAL")
                self._patiently("PRAGMA synchronous = NORMAL")
        return settings


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
