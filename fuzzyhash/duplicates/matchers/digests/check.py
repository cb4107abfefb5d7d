"""Group digests. Only keepers are searched, so many near-copies take linear time."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.growing import Found
from cython.cimports.fuzzyhash.buckets.keys import KeyMaker
from cython.cimports.fuzzyhash.buckets.sieve import Sieve
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.fuzzyhash.duplicates.matchers.seeker import Seeker
from cython.cimports.fuzzyhash.search.hits import Hit, Hits, Limit, Rows
from cython.cimports.fuzzyhash.search.outlines import Outliner
from cython.cimports.fuzzyhash.search.table import DigestTable
from cython.cimports.libc.stdint import uint8_t, uint32_t

from fuzzyhash.search.key_plans import choose_keys
from fuzzyhash.search.outlines import choose_outliner


@cython.final
@cython.cclass
class DigestGrouping(Grouping):
    scheme: Scheme
    limit: Limit
    tags: cython.const[uint8_t][::1]
    digests: cython.const[uint8_t][:, ::1]
    memory: cython.Py_ssize_t
    # The keepers are in a sieve if the method has outlines, and else in a table.
    outliner: Outliner
    sieve: Sieve
    keys: KeyMaker
    table: DigestTable
    documents: uint32_t[::1]  # of each row of the table

    def __init__(self, part: object, goal: int, scheme: Scheme, limit: Limit, memory: int) -> None:
        super().__init__(part.protected, goal, part.enclosures)
        self.scheme, self.limit, self.memory, self.tags = scheme, limit, memory, part.sketch["tag"]
        self.digests = part.sketch["digest"].view(np.uint8).reshape(-1, scheme.width)
        self.outliner, self.keys = choose_outliner(scheme, limit), choose_keys(scheme, limit)
        self.documents = np.empty(len(self.tags), np.uint32)
        self.forget(range(0))

    @property
    def admitted(self) -> int:
        return self.sieve.count + self.table.count

    def seeker(self) -> object:
        return DigestSeeker(self)

    def is_full(self) -> bool:
        row = self.scheme.width + 64 * self.keys.most
        return self.sieve.memory + row * self.table.count > self.memory

    def forget(self, documents: range) -> None:
        words = 0 if self.outliner is None else self.outliner.words
        self.sieve = Sieve(words, self.parents != cython.NULL)
        self.table = DigestTable(self.scheme, self.keys)

    def leave(self, documents: range, settled: bool) -> None:
        pass


@cython.final
@cython.cclass
class DigestSeeker(Seeker):
    check: DigestGrouping
    hits: Hits
    found: Found

    def __init__(self, check: DigestGrouping) -> None:
        super().__init__(check)
        self.check, self.hits, self.found = check, Hits(check.scheme, check.limit), Found()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, first: cython.Py_ssize_t) -> cython.int:
        packed: cython.p_const_uchar = cython.address(self.check.digests[self.document, 0])
        self.hits.count = 0
        self.hits.begin(self.document, packed, self.check.tags[self.document])
        if not self.hits.tag:
            return 0
        if self.check.outliner is None:
            return self.search_table(first)
        self.found.restart(len(self.check.tags))
        return self.check.outliner.search(
            self.check.sieve, self, packed, first, self.check.sieve.count
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def search_table(self, first: cython.Py_ssize_t) -> cython.int:
        count: cython.Py_ssize_t = self.check.table.count - first
        if self.check.limit.is_served_by(self.check.keys):
            self.check.table.search(self.hits, self.found, self.check.table.count)
            count = 16 * self.found.count
        else:
            digests: cython.p_uchar = self.check.table.digests + first * self.check.scheme.width
            rows: Rows = Rows(digests, self.check.table.tags + first, first, count)
            self.hits.scan(cython.address(rows))
        hit: Hit
        for hit in self.hits.hits[: self.hits.count]:
            if hit.row >= first:
                self.accept(self.check.documents[hit.row], hit)
        return self.spend(4 * count)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, id: uint32_t) -> cython.int:
        if self.found.seen[id]:
            return 0
        self.found.note(id)
        rows: Rows = Rows(
            cython.address(self.check.digests[0, 0]),
            cython.address(self.check.tags[0]),
            0,
            len(self.check.tags),
        )
        self.hits.count = 0
        self.hits.check(cython.address(rows), cython.address(id), 1)
        if self.hits.count:
            self.accept(id, self.hits.hits[0])
        return self.spend(100)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def accept(self, other: uint32_t, hit: Hit) -> cython.int:
        if self.grouping.rules_out(self.document, other):
            return 0
        if self.grouping.parents and self.has_joined(other):
            return 0
        return self.keep(Edge(self.document, other, hit.similarity, hit.distance, False))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self) -> cython.int:
        packed: cython.p_const_uchar = cython.address(self.check.digests[self.document, 0])
        if not self.check.tags[self.document]:
            return 0
        if self.check.outliner is not None:
            return self.check.outliner.add(self.check.sieve, self.document, packed)
        row: cython.Py_ssize_t = self.check.table.count
        self.check.documents[row] = self.document
        self.check.table.put(row, self.check.tags[self.document], packed)
        return self.check.table.catch_up()  # now, as searches run in threads
