"""Packed digests in memory, by row, with the bucket store that finds them.

Rows enter the store when a search first needs it, so a table that is only scanned never pays for
keys. A row that is overwritten leaves its old keys behind: they only bring up a candidate that the
measure then refuses, and the store starts afresh once they outnumber the rows.

Any number of threads may search after `prepare`. A change needs the table to itself.
"""

from functools import partial

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_AS_STRING
from cython.cimports.fuzzyhash.buckets.growing import Found, GrowingStore
from cython.cimports.fuzzyhash.buckets.keys import MAX_KEYS, KeyMaker
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.fuzzyhash.search.hits import Hits, Limit, Rows, fetch_digest
from cython.cimports.fuzzyhash.search.packer import PackedRows
from cython.cimports.libc.stdint import int64_t, uint64_t
from cython.cimports.libc.stdlib import free
from cython.cimports.libc.string import memcpy

from fuzzyhash.errors import InputError
from fuzzyhash.parallel import map_threads

MAX_ROWS = cython.declare(cython.Py_ssize_t, 2**32 - 2)
# A thread is given this many queries at a time, or fewer if they would scan more bytes than that.
STRETCH, SCANNED_BYTES = 256, 64 << 20


@cython.final
@cython.cclass
class DigestTable:
    def __cinit__(self, scheme: Scheme, keys: KeyMaker | None = None):
        self.scheme = scheme
        self.keys = keys or KeyMaker(scheme.width)
        self.store, self.spare = GrowingStore(), []

    def __dealloc__(self):
        free(self.digests)
        free(self.tags)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def reserve(self, count: cython.Py_ssize_t) -> cython.int:
        if count > MAX_ROWS:
            with cython.gil:
                raise InputError(f"an index holds at most {MAX_ROWS:,} digests")
        if count > self.room:
            room: cython.Py_ssize_t = max(count, 2 * self.room)
            self.digests = cython.cast(
                cython.p_uchar, resized(self.digests, room * self.scheme.width)
            )
            self.tags = cython.cast(cython.p_uchar, resized(self.tags, room))
            self.room = room
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def put(
        self, row: cython.Py_ssize_t, tag: cython.int, packed: cython.p_const_uchar
    ) -> cython.int:
        """Overwrite a row, or add one if `row` is `count`."""
        if row == self.count:
            self.reserve(row + 1)
            self.count += 1
        memcpy(self.digests + row * self.scheme.width, packed, self.scheme.width)
        self.tags[row] = tag
        if row < self.keyed:
            self.stale += 1
            if self.stale <= self.count:
                return self.store_keys(row)
            with cython.gil:
                self.store, self.keyed, self.stale = GrowingStore(), 0, 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def store_keys(self, row: cython.Py_ssize_t) -> cython.int:
        keys = cython.declare(uint64_t[MAX_KEYS])
        count: cython.Py_ssize_t = self.keys.write(self.digests + row * self.scheme.width, keys)
        return self.store.append(row, keys, count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def catch_up(self) -> cython.int:
        self.store.reserve((self.count - self.keyed) * self.keys.most)
        while self.keyed < self.count:
            if self.tags[self.keyed]:
                self.store_keys(self.keyed)
            self.keyed += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def search(self, hits: Hits, found: Found, stop: cython.Py_ssize_t) -> cython.int:
        """Answer the search that `hits` has begun from the rows before `stop`."""
        rows: Rows = Rows(self.digests, self.tags, 0, stop)
        keys = cython.declare(uint64_t[MAX_KEYS])
        if not hits.tag:
            return 0
        if hits.limit.is_served_by(self.keys):
            if self.keyed < self.count:
                self.catch_up()
            found.restart(self.store.id_limit)
            self.store.collect(keys, self.keys.write(hits.sought, keys), found)
            hits.check(cython.address(rows), found.ids, found.count)
        else:
            hits.scan(cython.address(rows))
        hits.rank()
        return 0

    def prepare(self, limit: Limit) -> None:
        if limit.is_served_by(self.keys):
            with cython.nogil:
                self.catch_up()

    def extend(self, tags: bytes, digests: cython.const[cython.uchar][::1]) -> None:
        count: cython.Py_ssize_t = len(tags)
        width: cython.Py_ssize_t = self.scheme.width
        if len(digests) != count * width:
            raise ValueError(f"{len(digests)} bytes are not {count} digests")
        if count:
            self.reserve(self.count + count)
            memcpy(self.tags + self.count, cython.cast(cython.p_char, tags), count)
            memcpy(self.digests + self.count * width, cython.address(digests[0]), count * width)
            self.count += count

    def search_batch(self, batch: PackedRows, limit: Limit, threads: object) -> list:
        """A `Hits` for each stretch of the batch, in order."""
        count: cython.Py_ssize_t = len(batch.tags)
        if len(batch.digests) != count * self.scheme.width:
            raise ValueError("this batch belongs to another scheme")
        self.prepare(limit)
        step = STRETCH
        if not limit.is_served_by(self.keys):
            step = min(max(SCANNED_BYTES // (self.count * self.scheme.width + 1), 1), STRETCH)
        stretches = [range(start, min(start + step, count)) for start in range(0, count, step)]
        return list(map_threads(partial(_search_stretch, self, batch, limit), stretches, threads))

    def search_earlier(self, rows: object, limit: Limit) -> Hits:
        """Search for each of a range of rows among those before it."""
        hits: Hits = Hits(self.scheme, limit)
        found: Found = Found()
        row: cython.Py_ssize_t = max(rows.start, 0)
        stop: cython.Py_ssize_t = min(rows.stop, self.count)
        with cython.nogil:
            while row < stop:
                _begin(hits, self, row)
                self.search(hits, found, row)
                row += 1
        return hits

    def scan_runs(self, rows: object, limit: Limit, starts: cython.const[int64_t][::1]) -> Hits:
        """Measure each of a range of rows against those from `starts[row]` up to itself."""
        hits: Hits = Hits(self.scheme, limit)
        row: cython.Py_ssize_t = max(rows.start, 0)
        stop: cython.Py_ssize_t = min(rows.stop, self.count, len(starts))
        with cython.nogil:
            while row < stop:
                first: cython.Py_ssize_t = min(max(starts[row], 0), row)
                run: Rows = Rows(
                    self.digests + first * self.scheme.width, self.tags + first, first, row - first
                )
                _begin(hits, self, row)
                hits.scan(cython.address(run))
                row += 1
        return hits


def _search_stretch(table: DigestTable, batch: PackedRows, limit: Limit, queries: object) -> Hits:
    width: cython.Py_ssize_t = table.scheme.width
    tags: cython.p_char = PyBytes_AS_STRING(batch.tags)
    digests = cython.cast(cython.p_uchar, PyByteArray_AS_STRING(batch.digests))
    start: cython.Py_ssize_t = queries.start
    stop: cython.Py_ssize_t = queries.stop
    hits: Hits = Hits(table.scheme, limit)
    try:  # a new one must clear a byte for every row, so threads hand theirs on
        found: Found = table.spare.pop()
    except IndexError:
        found = Found()
    i: cython.Py_ssize_t
    with cython.nogil:
        for i in range(start, stop):
            fetch_digest(digests + min(i + 2, stop - 1) * width, width)
            hits.begin(i, digests + i * width, tags[i])
            table.search(hits, found, table.count)
    table.spare.append(found)
    return hits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _begin(hits: Hits, table: DigestTable, row: cython.Py_ssize_t) -> cython.void:
    hits.begin(row, table.digests + row * table.scheme.width, table.tags[row])
