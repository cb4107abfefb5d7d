"""The spam filter's file: each learned message's shingles, and the buckets that lead to them."""

import json
import os
import sqlite3
import struct
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fuzzyhash.buckets.sqlite import SqliteStore
from fuzzyhash.features.tokens import hash_tokens
from fuzzyhash.storage.database import Database, Format

Label = Literal["spam", "ham"]
LABELS: tuple[Label, ...] = ("spam", "ham")

FORMAT = Format(
    "spam filter",
    version=1,
    schema=[
        "CREATE TABLE messages (id INTEGER PRIMARY KEY, label TEXT, name TEXT, fingerprint BLOB, "
        "shingles BLOB, UNIQUE (fingerprint, label))",
        "CREATE INDEX messages_by_name ON messages (name)",
        # Counting the messages would read them all, at every check.
        "CREATE TABLE totals (label TEXT PRIMARY KEY, messages INTEGER)",
        "INSERT INTO totals VALUES ('spam', 0), ('ham', 0)",
        *map(SqliteStore.schema, LABELS),
    ],
)


class Entry(NamedTuple):
    label: Label
    name: str | int
    shingles: frozenset[int]


class SpamFile:
    """Methods that read are to be called inside `database.reading()` or `database.writing()`."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool) -> None:
        self.database = Database(path, FORMAT, {} if create else None)
        self.buckets = {label: SqliteStore(self.database, label) for label in LABELS}

    def _execute(self, statement: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        return self.database.connection.execute(statement, parameters)

    def add(self, messages: Iterable[tuple[str | int | None, Sequence[int]]], label: Label) -> int:
        """Store (name, shingles) pairs, all or none, and return how many were new."""
        added = []
        with self.database.writing():
            for name, shingles in messages:
                packed = _pack(shingles)
                fingerprint = _fingerprint(packed)
                # As JSON, a number stays one, and a file name need not be valid Unicode.
                name = json.dumps(fingerprint.hex() if name is None else name)
                cursor = self._execute(
                    "INSERT OR IGNORE INTO messages VALUES (NULL, ?, ?, ?, ?)",
                    (label, name, fingerprint, packed),
                )
                if cursor.rowcount and cursor.lastrowid:
                    added.append((cursor.lastrowid, shingles))
            self.buckets[label].add_many(added)
            self._count(label, len(added))
        return len(added)

    def remove(self, id: int) -> None:
        with self.database.writing():
            entry = self.entry(id)
            self.buckets[entry.label].remove(id, list(entry.shingles))
            self._execute("DELETE FROM messages WHERE id = ?", (id,))
            self._count(entry.label, -1)

    def entry(self, id: int) -> Entry:
        query = "SELECT label, name, fingerprint, shingles FROM messages WHERE id = ?"
        try:
            label, name, fingerprint, packed = self._execute(query, (id,)).fetchone()
            if label in LABELS and fingerprint == _fingerprint(packed):
                shingles = struct.unpack(f"<{len(packed) // 8}Q", packed)
                return Entry(label, json.loads(name), frozenset(shingles))
        except (TypeError, ValueError):
            pass
        raise self.database.damaged(f"message {id} cannot be read")

    def copies_of(self, shingles: Sequence[int]) -> dict[Label, int]:
        query = "SELECT label, id FROM messages WHERE fingerprint = ?"
        return dict(self._execute(query, (_fingerprint(_pack(shingles)),)))

    def named(self, name: str | int) -> list[int]:
        rows = self._execute("SELECT id FROM messages WHERE name = ?", (json.dumps(name),))
        return [id for (id,) in rows]

    def sizes(self, ids: Iterable[int]) -> dict[int, int]:
        query = (
            "SELECT id, ifnull(length(shingles), 0) / 8 FROM messages "
            "WHERE id IN (SELECT value FROM json_each(?))"
        )
        return dict(self._execute(query, (json.dumps(list(ids)),)))

    def totals(self) -> dict[Label, int]:
        totals = dict(self._execute("SELECT label, messages FROM totals"))
        if not all(isinstance(totals.get(label), int) for label in LABELS):
            raise self.database.damaged("its totals cannot be read")
        return totals

    def count_contested(self) -> int:
        query = "SELECT count(*) - count(DISTINCT fingerprint) FROM messages"
        return int(self._execute(query).fetchone()[0])

    def _count(self, label: Label, change: int) -> None:
        self._execute("UPDATE totals SET messages = messages + ? WHERE label = ?", (change, label))


def _pack(shingles: Sequence[int]) -> bytes:
    # Sorted, so that the file does not give away the order of the words.
    return struct.pack(f"<{len(shingles)}Q", *sorted(shingles))


def _fingerprint(packed: bytes) -> bytes:
    return hash_tokens([packed])
