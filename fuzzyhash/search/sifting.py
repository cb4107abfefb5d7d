"""Pair digests through a `Sieve`, where plain buckets would be crowded."""

import cython
from cython.cimports.fuzzyhash.buckets.growing import Found
from cython.cimports.fuzzyhash.buckets.sieve import Sieve, Visitor
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.search.hits import Hits, Limit, Rows
from cython.cimports.fuzzyhash.search.outlines import Outliner
from cython.cimports.libc.stdint import uint32_t


@cython.final
@cython.cclass
class _Gatherer(Visitor):
    found: Found

    def __init__(self) -> None:
        self.found = Found()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def visit(self, id: uint32_t) -> cython.int:
        self.found.note(id)
        return self.spend(100)


@cython.final
@cython.cclass
class SiftedTable:
    scheme: Scheme
    outliner: Outliner
    sieve: Sieve
    tags: cython.const[cython.uchar][::1]
    digests: cython.const[cython.uchar][::1]
    spare: list  # a new gatherer must clear a few bytes for every row, so threads hand theirs on

    def __init__(self, scheme: Scheme, outliner: Outliner, tags: bytes, digests: object) -> None:
        if len(digests) != len(tags) * scheme.width:
            raise ValueError(f"{len(digests)} bytes are not {len(tags)} digests")
        self.scheme, self.outliner, self.tags, self.digests = scheme, outliner, tags, digests
        self.sieve, self.spare = Sieve(outliner.words), []
        pacer: Visitor = Visitor()
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(len(self.tags)):
                outliner.add(self.sieve, row, cython.address(self.digests[row * scheme.width]))
                pacer.spend(2000)

    def search_earlier(self, rows: range, limit: Limit) -> Hits:
        """Search for each of a range of rows among those before it."""
        hits: Hits = Hits(self.scheme, limit)
        try:
            gatherer: _Gatherer = self.spare.pop()
        except IndexError:
            gatherer = _Gatherer()
        start: cython.Py_ssize_t = max(rows.start, 0)
        stop: cython.Py_ssize_t = min(rows.stop, len(self.tags))
        row: cython.Py_ssize_t
        with cython.nogil:
            for row in range(start, stop):
                table: Rows = Rows(
                    cython.address(self.digests[0]), cython.address(self.tags[0]), 0, row
                )
                hits.begin(row, table.digests + row * self.scheme.width, self.tags[row])
                if hits.tag:
                    gatherer.found.restart(len(self.tags))
                    earlier: cython.Py_ssize_t = row * self.outliner.sides
                    self.outliner.search(self.sieve, gatherer, hits.sought, 0, earlier)
                    hits.check(cython.address(table), gatherer.found.ids, gatherer.found.count)
        self.spare.append(gatherer)
        return hits
