"""The entries of an index in memory: a `DigestTable`, and the id of each of its rows."""

import gc

import cython
from cython.cimports.cpython.bytearray import PyByteArray_AS_STRING
from cython.cimports.cpython.bytes import PyBytes_AS_STRING
from cython.cimports.fuzzyhash.buckets.growing import Found
from cython.cimports.fuzzyhash.buckets.keys import KeyMaker
from cython.cimports.fuzzyhash.digests.digest import Digest, bytes_of
from cython.cimports.fuzzyhash.search.hits import Hits, Limit
from cython.cimports.fuzzyhash.search.packer import PackedRows, Packer
from cython.cimports.fuzzyhash.search.table import DigestTable

from fuzzyhash.errors import InputTypeError


@cython.binding(False)  # plain C methods, which are quicker to call
@cython.final
@cython.cclass
class MemoryEntries:
    batch_size = 8192

    packer: Packer
    table: DigestTable
    rows: dict  # by id
    ids: list  # by row
    vacant: list
    stamped: dict
    found: Found
    lock: cython.pymutex

    def __cinit__(self, packer: Packer, keys: KeyMaker):
        self.packer = packer
        self.table = DigestTable(packer.scheme, keys)
        self.rows, self.ids, self.vacant, self.stamped = {}, [], [], {}
        self.found = Found()

    def __len__(self) -> int:
        return len(self.rows)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def put(self, id: object, tag: cython.int, packed: cython.p_char) -> cython.int:
        end: cython.Py_ssize_t = len(self.ids)
        self.table.reserve(end + 1)
        free = self.vacant[len(self.vacant) - 1] if self.vacant else end
        try:
            taken = self.rows.setdefault(id, free)
        except TypeError:
            raise InputTypeError(
                f"an id must be hashable, and a {type(id).__name__} is not"
            ) from None
        row: cython.Py_ssize_t = taken
        if row == end:
            self.ids.append(id)
        elif taken == free:
            self.ids[self.vacant.pop()] = id
        else:
            self.stamped.pop(id, None)
        return self.table.put(row, tag, cython.cast(cython.p_uchar, packed))

    def add(self, id: object, item: object) -> None:
        digest: Digest = self.packer.digest(item)
        tag: cython.int = self.packer.tag_of(digest)
        with self.lock:
            self.put(id, tag, PyBytes_AS_STRING(digest.packed))

    def add_batch(self, batch: PackedRows, stamps: object = ()) -> None:
        width: cython.Py_ssize_t = _checked_width(self, batch)
        tags: cython.p_char = PyBytes_AS_STRING(batch.tags)
        i: cython.Py_ssize_t
        with self.lock:
            for i in range(min(len(batch.tags), len(batch.ids))):
                if tags[i]:
                    self.put(
                        batch.ids[i], tags[i], PyByteArray_AS_STRING(batch.digests) + i * width
                    )
                    if stamps:
                        self.stamped[batch.ids[i]] = stamps[i]

    def remove(self, ids: list) -> list:
        removed: list = []
        with self.lock:
            for id in ids:
                if (row := self.rows.pop(id, None)) is not None:
                    self.table.tags[cython.cast(cython.Py_ssize_t, row)] = 0
                    self.ids[row] = None
                    self.vacant.append(row)
                    self.stamped.pop(id, None)
                    removed.append(id)
        return removed

    def get(self, id: object) -> Digest | None:
        width: cython.Py_ssize_t = self.packer.scheme.width
        with self.lock:
            if id not in self.rows:
                return None
            row: cython.Py_ssize_t = self.rows[id]
            packed: bytes = self.table.digests[row * width : (row + 1) * width]
            return self.packer.schemes[self.table.tags[row] - 1].unpack(packed)

    def query(self, item: object, limit: Limit) -> list:
        digest: Digest = self.packer.digest(item)
        hits: Hits = Hits.__new__(Hits, self.packer.scheme, limit)
        hits.begin(0, bytes_of(digest.packed), self.packer.tag_of(digest))
        with self.lock:
            self.table.search(hits, self.found, self.table.count)
            return hits.matches(0, hits.count, self.ids)

    def query_batch(self, batch: PackedRows, limit: Limit, threads: object) -> list:
        hits: Hits
        with self.lock:
            stretches: list = self.table.search_batch(batch, limit, threads)
            # The collector would walk the answers again and again as they grow, to find nothing.
            collecting: cython.bint = gc.isenabled()
            gc.disable()
            try:
                answers: list = [None] * len(batch.tags)
                for hits in stretches:
                    stop: cython.Py_ssize_t = 0
                    while stop < hits.count:
                        start: cython.Py_ssize_t = stop
                        query: cython.Py_ssize_t = hits.hits[start].query
                        while stop < hits.count and hits.hits[stop].query == query:
                            stop += 1
                        answers[query] = hits.matches(start, stop, self.ids)
                return [matches or [] for matches in answers]
            finally:
                if collecting:
                    gc.enable()

    def all_ids(self) -> list:
        return list(self.rows)

    def stamps(self) -> dict:
        return dict(self.stamped)

    def snapshot(self) -> PackedRows:
        count: cython.Py_ssize_t
        with self.lock:
            if not (count := self.table.count):
                return PackedRows([], b"", bytearray(), {})
            digests: bytearray = self.table.digests[: count * self.packer.scheme.width]
            return PackedRows(list(self.ids), self.table.tags[:count], digests, {})

    def close(self) -> None:
        pass


@cython.cfunc
def _checked_width(entries: MemoryEntries, batch: PackedRows) -> cython.Py_ssize_t:
    if len(batch.digests) != len(batch.tags) * entries.packer.scheme.width:
        raise ValueError("this batch belongs to another scheme")
    return entries.packer.scheme.width
