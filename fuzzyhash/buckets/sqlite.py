"""The bucket store as a table of a `Database`, for an index that changes.

A row is (key, id) in a tree without row ids: about 17 bytes. Keys are folded into the six bytes of
SQLite's next smaller integer, so two of them share a bucket once in 10¹⁴ pairs. They travel as one
JSON array, which costs one statement however many there are.
"""

import json
from collections.abc import Iterable, Sequence

from fuzzyhash.storage.database import Database

# Below 2⁴⁷, and far from a power of two, so that small keys of different tables stay apart.
_FOLDED = "value % 130470131133881"


class SqliteStore:
    """Each call is a transaction, or part of the one that the caller has begun."""

    def __init__(self, database: Database, table: str = "buckets") -> None:
        self._database = database
        self._table = table
        self._in_buckets = f"FROM {table} WHERE key IN (SELECT {_FOLDED} FROM json_each(?))"

    @staticmethod
    def schema(table: str = "buckets") -> str:
        """The statement for the `Format` of a file that holds such a store."""
        return (
            f"CREATE TABLE {table} (key INTEGER, id INTEGER, PRIMARY KEY (key, id)) WITHOUT ROWID"
        )

    def add_many(self, entries: Iterable[tuple[int, Sequence[int]]]) -> None:
        """Add (id, keys) pairs in the order of their keys, which visits each page once."""
        keys_by_id = ",".join(f'"{id}":{_array(keys)}' for id, keys in entries)
        with self._database.writing() as connection:
            connection.execute(
                f"INSERT OR IGNORE INTO {self._table} SELECT {_FOLDED}, CAST(id AS INTEGER) FROM "
                "(SELECT entry.key AS id, each.value AS value "
                " FROM json_each(?) AS entry, json_each(entry.value) AS each) ORDER BY 1, 2",
                ("{" + keys_by_id + "}",),
            )

    def remove(self, id: int, keys: Sequence[int]) -> None:
        with self._database.writing() as connection:
            connection.execute(f"DELETE {self._in_buckets} AND id = ?", (_array(keys), id))

    def gather(self, keys: Sequence[int]) -> list[int]:
        """Every id in the buckets of `keys`, once each."""
        with self._database.reading() as connection:
            rows = connection.execute(f"SELECT DISTINCT id {self._in_buckets}", (_array(keys),))
            return [id for (id,) in rows]

    def newest(self, keys: Sequence[int], most: int) -> list[list[int]]:
        """For each key, the `most` highest ids in its bucket. No more rows are read."""
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT (SELECT json_group_array(id) FROM (SELECT CAST(id AS INTEGER) AS id "
                f"FROM {self._table} AS held WHERE held.key = {_FOLDED} "
                "ORDER BY held.id DESC LIMIT ?)) FROM json_each(?)",
                (most, _array(keys)),
            )
            return list(json.loads(f"[{','.join(ids for (ids,) in rows)}]"))

    def present(self, keys: Sequence[int]) -> list[int]:
        """Those of `keys` whose bucket holds an id, at a cost that ignores how many it holds."""
        with self._database.reading() as connection:
            rows = connection.execute(
                "SELECT value FROM json_each(?) WHERE EXISTS "
                f"(SELECT 1 FROM {self._table} AS held WHERE held.key = {_FOLDED})",
                (_array(keys),),
            )
            return [key for (key,) in rows]


def _array(keys: Sequence[int]) -> str:
    return f"[{','.join(map(str, keys))}]"
