"""The entries of an index in one SQLite file. docs/index.md describes the format.

Digests lie in blocks of consecutive rows, so a scan reads a few large values and not a row for each
digest. Nothing is loaded on opening, and every block is checked against its checksum when read.
"""

import operator
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from xxhash import xxh3_64

from fuzzyhash.buckets.keys import KeyMaker
from fuzzyhash.buckets.sqlite import SqliteStore
from fuzzyhash.digests.digest import Digest
from fuzzyhash.errors import InputTypeError
from fuzzyhash.matches import Match
from fuzzyhash.search.hits import Hits, Limit
from fuzzyhash.search.packer import PackedRows, Packer
from fuzzyhash.storage.database import Database, Format

# The column `kinds` holds the rows' tags.
FORMAT = Format(
    "index",
    1,
    [
        "CREATE TABLE entries (row INTEGER PRIMARY KEY, id NOT NULL UNIQUE, stamp BLOB)",
        "CREATE TABLE vacant (row INTEGER PRIMARY KEY)",
        "CREATE TABLE blocks (number INTEGER PRIMARY KEY, checksum BLOB, kinds BLOB, digests BLOB)",
        SqliteStore.schema(),
    ],
)
BLOCK_BYTES = 32768
BLOCK_ROWS = 1024
CACHE_BYTES = 256 << 20  # a file that is scanned again and again is kept in memory up to this size
ROWS_PER_LOOKUP = 16  # can be read and keyed in the time that SQLite takes for one query
FEWEST_LOOKUPS, FEWEST_SCANNED = 2000, 1 << 24  # queries, and rows, that pay for loading NumPy


class Block(NamedTuple):
    number: int
    tags: bytes
    digests: bytes

    def checksum(self) -> bytes:
        hasher = xxh3_64(self.tags, seed=self.number)
        hasher.update(self.digests)
        return hasher.digest()


class FileEntries:
    batch_size = 65536  # a transaction rewrites each page of buckets once, so it should be large

    def __init__(self, database: Database, packer: Packer, keys: KeyMaker) -> None:
        self._database = database
        self._intake = packer
        self._keys = keys
        self._store = SqliteStore(database)
        self._width = packer.scheme.width
        self._block_rows = min(BLOCK_ROWS, BLOCK_BYTES // self._width)
        self._cache: list[Block] | None = None
        self._last_scanned: object = None

    def __len__(self) -> int:
        with self._database.reading() as connection:
            return int(connection.execute("SELECT count(*) FROM entries").fetchone()[0])

    def add(self, id: Any, item: object) -> None:
        digest = self._intake.digest(item)
        tag = self._intake.tag_of(digest)
        self.add_batch(PackedRows([id], bytes([tag]), bytearray(digest.packed), {}))

    def add_batch(self, batch: PackedRows, stamps: Sequence[bytes] = ()) -> None:
        places = {_stored(id): place for place, id in enumerate(batch.ids) if batch.tags[place]}
        with self._database.writing() as connection:
            free = self._free_rows(connection)
            rows = [next(free) if (row := self._row_of(id)) is None else row for id in places]
            connection.executemany(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?)",
                (
                    (row, id, stamps[place] if stamps else None)
                    for row, (id, place) in zip(rows, places.items(), strict=True)
                ),
            )
            self._overwrite(
                {
                    row: (batch.tags[place], bytes(batch.digests[self._span(place)]))
                    for row, place in zip(rows, places.values(), strict=True)
                }
            )

    def remove(self, ids: list[Any]) -> list[Any]:
        with self._database.writing() as connection:
            by_row = {row: id for id in ids if (row := self._row_of(_stored(id))) is not None}
            connection.executemany("DELETE FROM entries WHERE row = ?", zip(by_row))
            connection.executemany("INSERT INTO vacant VALUES (?)", zip(by_row))
            self._overwrite(dict.fromkeys(by_row, (0, bytes(self._width))))
        return list(by_row.values())

    def get(self, id: Any) -> Digest | None:
        with self._database.reading():
            if (row := self._row_of(_stored(id))) is None:
                return None
            number, place = divmod(row, self._block_rows)
            block = self._block(number)
        if place >= len(block.tags) or not 0 < block.tags[place] <= len(self._intake.schemes):
            raise self._database.damaged(f"row {row} has no digest")
        return self._intake.schemes[block.tags[place] - 1].unpack(block.digests[self._span(place)])

    def query(self, item: object, limit: Limit) -> list[Match]:
        digest = self._intake.digest(item)
        return self._search(digest, self._intake.tag_of(digest), limit)

    def query_batch(
        self, batch: PackedRows, limit: Limit, threads: int | None
    ) -> list[list[Match]]:
        unpack = self._intake.scheme.unpack
        with self._database.reading():
            if self._is_worth_reading(len(batch.tags), limit):
                from fuzzyhash.search.slabs import search_slabs  # which needs NumPy

                blocks, scheme = self._blocks_to_scan(), self._intake.scheme
                return search_slabs(blocks, scheme, self._keys, batch, limit, self._id_of, threads)
            return [
                self._search(unpack(bytes(batch.digests[self._span(place)])), tag, limit)
                if tag
                else []
                for place, tag in enumerate(batch.tags)
            ]

    def all_ids(self) -> list[Any]:
        with self._database.reading() as connection:
            return [
                _loaded(id) for (id,) in connection.execute("SELECT id FROM entries ORDER BY row")
            ]

    def stamps(self) -> dict[Any, bytes]:
        with self._database.reading() as connection:
            rows = connection.execute("SELECT id, stamp FROM entries WHERE typeof(stamp) = 'blob'")
            stamps = {_loaded(id): stamp for id, stamp in rows}
        for id, stamp in stamps.items():
            if b"\0" in stamp:
                raise self._database.damaged(f"the path of {id!r} holds a NUL; remove that entry")
        return stamps

    def snapshot(self) -> PackedRows:
        tags, digests = bytearray(), bytearray()
        with self._database.reading() as connection:
            for block in self._stored_blocks():
                tags += block.tags
                digests += block.digests
            ids = dict(connection.execute("SELECT row, id FROM entries"))
        if ids.keys() != {row for row, tag in enumerate(tags) if tag}:
            raise self._database.damaged("its ids and its digests do not agree")
        return PackedRows(
            [_loaded(ids.get(row)) for row in range(len(tags))], bytes(tags), digests, {}
        )

    def close(self) -> None:
        self._cache = None
        self._database.close()

    def _is_worth_reading(self, queries: int, limit: Limit) -> bool:
        """Whether to read all digests once, and answer the queries from memory in threads."""
        rows = self._most_rows()
        if limit.is_served_by(self._keys):
            return queries >= max(rows // ROWS_PER_LOOKUP, FEWEST_LOOKUPS)
        return queries > 1 and queries * rows >= FEWEST_SCANNED

    def _most_rows(self) -> int:
        last = self._database.connection.execute("SELECT max(number) FROM blocks").fetchone()[0]
        return (int(last or 0) + 1) * self._block_rows

    def _search(self, digest: Digest, tag: int, limit: Limit) -> list[Match]:
        hits = Hits(self._intake.scheme, limit)
        hits.seek(digest, tag)
        with self._database.reading():
            if limit.is_served_by(self._keys):
                candidates = self._store.gather(self._keys.of(digest.packed))
                for number, rows in self._by_block(candidates):
                    block = self._block(number)
                    hits.read_block(number * self._block_rows, block.tags, block.digests, rows)
            else:
                for number, tags, digests in self._blocks_to_scan():
                    hits.read_block(number * self._block_rows, tags, digests)
            return hits.conclude(self._id_of)

    def _span(self, place: int) -> slice:
        return slice(place * self._width, (place + 1) * self._width)

    def _row_of(self, stored_id: int | str | bytes) -> int | None:
        query = "SELECT row FROM entries WHERE id = ?"
        found = self._database.connection.execute(query, (stored_id,)).fetchone()
        return int(found[0]) if found else None

    def _id_of(self, row: int) -> Any:
        query = "SELECT id FROM entries WHERE row = ?"
        if not (found := self._database.connection.execute(query, (row,)).fetchone()):
            raise self._database.damaged(f"row {row} has no id")
        return _loaded(found[0])

    def _free_rows(self, connection: sqlite3.Connection) -> Iterator[int]:
        """Take the vacant rows, and then new ones at the end."""
        while (row := connection.execute("SELECT min(row) FROM vacant").fetchone()[0]) is not None:
            connection.execute("DELETE FROM vacant WHERE row = ?", (row,))
            yield row
        last = connection.execute("SELECT max(number) FROM blocks").fetchone()[0]
        yield from count(
            0 if last is None else last * self._block_rows + len(self._block(last).tags)
        )

    def _overwrite(self, changes: dict[int, tuple[int, bytes]]) -> None:
        """Give rows a new (tag, digest), and move them to the buckets that go with it."""
        for number, rows in self._by_block(changes):
            old = self._block(number, may_be_new=True)
            tags, digests = bytearray(old.tags), bytearray(old.digests)
            for row in rows:
                place = row % self._block_rows
                if place > len(tags):
                    raise self._database.damaged(f"block {number} is cut short")
                if self._keys.most and place < len(tags) and tags[place]:
                    self._store.remove(row, self._keys.of(digests[self._span(place)]))
                tag, digests[self._span(place)] = changes[row]
                tags[place : place + 1] = [tag]
            new = Block(number, bytes(tags), bytes(digests))
            self._database.connection.execute(
                "INSERT OR REPLACE INTO blocks VALUES (?, ?, ?, ?)",
                (number, new.checksum(), new.tags, new.digests),
            )
        if self._keys.most:
            self._store.add_many(
                (row, self._keys.of(packed)) for row, (tag, packed) in changes.items() if tag
            )

    def _by_block(self, rows: Iterable[int]) -> Iterable[tuple[int, list[int]]]:
        blocks = defaultdict(list)
        for row in rows:
            if not (isinstance(row, int) and 0 <= row < 2**32):
                raise self._database.damaged("a row number is out of range")
            blocks[row // self._block_rows].append(row)
        return [(number, sorted(blocks[number])) for number in sorted(blocks)]

    def _block(self, number: int, may_be_new: bool = False) -> Block:
        query = "SELECT checksum, kinds, digests FROM blocks WHERE number = ?"
        if found := self._database.connection.execute(query, (number,)).fetchone():
            return self._verified(number, *found)
        if may_be_new:
            return Block(number, b"", b"")
        raise self._database.damaged(f"block {number} is missing")

    def _stored_blocks(self) -> Iterator[Block]:
        connection, number = self._database.connection, 0
        for found in connection.execute(
            "SELECT checksum, kinds, digests FROM blocks ORDER BY number"
        ):
            yield self._verified(number, *found)  # the checksum covers the number too
            number += 1
        beyond = "SELECT 1 FROM entries WHERE row >= ? LIMIT 1"
        if connection.execute(beyond, (number * self._block_rows,)).fetchone():
            raise self._database.damaged(f"block {number} is missing")

    def _verified(self, number: int, checksum: object, tags: object, digests: object) -> Block:
        if isinstance(tags, bytes) and isinstance(digests, bytes):
            block = Block(number, tags, digests)
            if len(digests) == len(tags) * self._width and block.checksum() == checksum:
                return block
        raise self._database.damaged(f"block {number} does not match its checksum")

    def _blocks_to_scan(self) -> Iterable[Block]:
        """Stream the first scan after a change, which may be the only one, and cache the second."""
        connection = self._database.connection
        version = connection.execute("PRAGMA data_version").fetchone()
        state = connection, version, connection.total_changes
        if state != self._last_scanned:
            self._last_scanned, self._cache = state, None
        elif self._cache is None and self._most_rows() * self._width <= CACHE_BYTES:
            self._cache = list(self._stored_blocks())
        return self._stored_blocks() if self._cache is None else self._cache


def _stored(id: Any) -> int | str | bytes:
    if isinstance(id, str):
        try:
            return id.encode().decode()
        except UnicodeEncodeError:  # a file name that is not UTF-8, which SQLite's text cannot hold
            return id.encode("utf-8", "surrogatepass")
    if hasattr(id, "__index__") and -(2**63) <= id < 2**63:
        return operator.index(id)
    raise InputTypeError(f"an id in a file must be a str or an int of 64 bits, not {id!r:.80}")


def _loaded(stored: Any) -> Any:
    return stored.decode("utf-8", "surrogatepass") if isinstance(stored, bytes) else stored
