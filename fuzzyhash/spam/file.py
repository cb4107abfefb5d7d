"""The spam filter's file: each learned message's tokens, their counts, and buckets of spam.

A file of version 1 stays in that version: it holds no words, and its hashes cannot give them.
"""

import json
import os
import sqlite3
import struct
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fuzzyhash.buckets.sqlite import SqliteStore
from fuzzyhash.features.tokens import hash_tokens
from fuzzyhash.storage.database import Database, Format

Label = Literal["spam", "ham"]
LABELS: tuple[Label, ...] = ("spam", "ham")
BUCKET_DEPTH = 32  # messages looked at for each shingle

FORMAT = Format(
    "spam filter",
    version=2,
    schema=[
        "CREATE TABLE messages (id INTEGER PRIMARY KEY, label TEXT, name TEXT, fingerprint BLOB, "
        "shingles BLOB, words BLOB, is_newsletter INTEGER, UNIQUE (fingerprint, label))",
        "CREATE INDEX messages_by_name ON messages (name)",
        # Counting the messages would read them all, at every check.
        "CREATE TABLE totals (label TEXT PRIMARY KEY, messages INTEGER)",
        "INSERT INTO totals VALUES ('spam', 0), ('ham', 0), ('newsletter', 0)",
        "CREATE TABLE counts (key INTEGER PRIMARY KEY, spam DEFAULT 0, ham DEFAULT 0)",
        SqliteStore.schema("spam"),
    ],
)


class Tokens(NamedTuple):
    """What is kept of a message. Two messages are the same if their shingles are."""

    shingles: Sequence[int]
    words: Sequence[int]
    is_newsletter: bool


class Entry(NamedTuple):
    label: Label
    name: str | int
    shingles: frozenset[int]


class Counts(NamedTuple):
    """Numbers of learned messages."""

    spam: int = 0
    ham: int = 0


def open_file(path: str | os.PathLike[str], *, create: bool) -> "SpamFile":
    database = Database(path, FORMAT, {} if create else None)
    return Version1File(database) if database.version == 1 else SpamFile(database)


class SpamFile:
    """Methods that read are to be called inside `database.reading()` or `database.writing()`."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.spam = SqliteStore(database, "spam")

    def _execute(self, statement: str, parameters: Sequence[object] = ()) -> sqlite3.Cursor:
        return self.database.connection.execute(statement, parameters)

    def add(self, messages: Iterable[tuple[str | int | None, Tokens]], label: Label) -> int:
        """Store (name, tokens) pairs, all or none, and return how many were new."""
        added = {}
        with self.database.writing():
            for name, tokens in messages:
                packed = _pack(tokens.shingles)
                fingerprint = _fingerprint(packed)
                # As JSON, a number stays one, and a file name need not be valid Unicode.
                name = json.dumps(fingerprint.hex() if name is None else name)
                row = (label, name, fingerprint, packed, *self._more_columns(tokens))
                cursor = self._execute(
                    f"INSERT OR IGNORE INTO messages VALUES (NULL{', ?' * len(row)})", row
                )
                if cursor.rowcount and cursor.lastrowid:
                    added[cursor.lastrowid] = tokens
            self._index(added, label)
            self._add_to_total(label, len(added))
        return len(added)

    def remove(self, id: int) -> None:
        with self.database.writing():
            entry = self.entry(id)
            self._unindex(id, entry)
            self._execute("DELETE FROM messages WHERE id = ?", (id,))
            self._add_to_total(entry.label, -1)

    def entry(self, id: int) -> Entry:
        query = "SELECT label, name, fingerprint, shingles FROM messages WHERE id = ?"
        try:
            label, name, fingerprint, packed = self._execute(query, (id,)).fetchone()
            if label in LABELS and fingerprint == _fingerprint(packed):
                return Entry(label, json.loads(name), frozenset(_unpack(packed)))
        except (TypeError, ValueError):
            pass
        raise self.database.damaged(f"message {id} cannot be read")

    def counts(self, keys: Iterable[int]) -> dict[int, Counts]:
        """For those of `keys` that any message holds, how many do."""
        rows = self._execute(
            "SELECT held.key, spam, ham FROM json_each(?) AS given "
            "CROSS JOIN counts AS held ON held.key = given.value",
            (json.dumps(list(keys)),),
        )
        counts = {key: Counts(spam, ham) for key, spam, ham in rows}
        if not all(_are_counts(each) and any(each) for each in set(counts.values())):
            raise self.database.damaged("its counts cannot be read")
        return counts

    def in_ham(self, keys: Iterable[int]) -> set[int]:
        query = (
            "SELECT value FROM json_each(?) WHERE "
            "EXISTS (SELECT 1 FROM counts AS held WHERE held.key = value AND ham)"
        )
        return {key for (key,) in self._execute(query, (json.dumps(list(keys)),))}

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

    def totals(self) -> Counts:
        return Counts(self._total("spam"), self._total("ham"))

    def count_newsletters(self) -> int:
        """How many of the hams are newsletters."""
        return self._total("newsletter")

    def count_contested(self) -> int:
        query = "SELECT count(*) - count(DISTINCT fingerprint) FROM messages"
        return int(self._execute(query).fetchone()[0])

    def _total(self, label: str) -> int:
        row = self._execute("SELECT messages FROM totals WHERE label = ?", (label,)).fetchone()
        if not (row and _are_counts(row)):
            raise self.database.damaged("its totals cannot be read")
        return int(row[0])

    def _add_to_total(self, label: str, change: int) -> None:
        self._execute("UPDATE totals SET messages = messages + ? WHERE label = ?", (change, label))

    def _more_columns(self, tokens: Tokens) -> tuple[object, ...]:
        return _pack(tokens.words), tokens.is_newsletter

    def _index(self, added: dict[int, Tokens], label: Label) -> None:
        if label == "spam":
            self.spam.add_many((id, tokens.shingles) for id, tokens in added.items())
        self._count(added.values(), label, +1)

    def _unindex(self, id: int, entry: Entry) -> None:
        query = "SELECT CAST(ifnull(words, '') AS BLOB), is_newsletter FROM messages WHERE id = ?"
        words, is_newsletter = self._execute(query, (id,)).fetchone()
        tokens = Tokens(list(entry.shingles), _unpack(words), bool(is_newsletter))
        self.spam.remove(id, tokens.shingles)
        self._count([tokens], entry.label, -1)
        self._execute(
            "DELETE FROM counts WHERE key IN (SELECT value FROM json_each(?)) AND spam + ham = 0",
            (json.dumps([*tokens.shingles, *tokens.words]),),
        )

    def _count(self, messages: Iterable[Tokens], label: Label, sign: int) -> None:
        counts: Counter[int] = Counter()
        newsletters = 0
        for tokens in messages:
            counts.update({*tokens.shingles, *tokens.words})
            newsletters += label == "ham" and tokens.is_newsletter
        self._execute(
            f"INSERT INTO counts (key, {label}) "
            "SELECT CAST(key AS INTEGER), value * ? FROM json_each(?) ORDER BY 1 "
            f"ON CONFLICT (key) DO UPDATE SET {label} = {label} + excluded.{label}",
            (sign, json.dumps(counts)),
        )
        self._add_to_total("newsletter", sign * newsletters)


class Version1File(SpamFile):
    """In place of counts it has buckets of ham too."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._buckets = {"spam": self.spam, "ham": SqliteStore(database, "ham")}

    def counts(self, keys: Iterable[int]) -> dict[int, Counts]:
        """No count is above BUCKET_DEPTH."""
        keys = list(keys)
        spam, ham = (map(len, self._buckets[each].newest(keys, BUCKET_DEPTH)) for each in LABELS)
        counts = zip(keys, map(Counts, spam, ham), strict=True)
        return {key: each for key, each in counts if any(each)}

    def in_ham(self, keys: Iterable[int]) -> set[int]:
        return set(self._buckets["ham"].present(list(keys)))

    def _more_columns(self, tokens: Tokens) -> tuple[object, ...]:
        return ()

    def _index(self, added: dict[int, Tokens], label: Label) -> None:
        self._buckets[label].add_many((id, tokens.shingles) for id, tokens in added.items())

    def _unindex(self, id: int, entry: Entry) -> None:
        self._buckets[entry.label].remove(id, list(entry.shingles))


def _are_counts(values: Iterable[object]) -> bool:
    return all(isinstance(value, int) and value >= 0 for value in values)


def _pack(keys: Sequence[int]) -> bytes:
    # Sorted, so that the file does not give away the order of the words.
    return struct.pack(f"<{len(keys)}Q", *sorted(keys))


def _unpack(packed: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(packed) // 8}Q", packed)


def _fingerprint(packed: bytes) -> bytes:
    return hash_tokens([packed])
