"""Group digests. Only keepers are searched, so many near-copies take linear time."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.growing import Found
from cython.cimports.fuzzyhash.digests.digest import Scheme
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.fuzzyhash.search.hits import Hit, Hits, Limit
from cython.cimports.fuzzyhash.search.table import DigestTable
from cython.cimports.libc.stdint import uint8_t, uint32_t

from fuzzyhash.search.key_plans import choose_keys


@cython.final
@cython.cclass
class DigestGrouping(Grouping):
    tags: cython.const[uint8_t][::1]
    digests: cython.const[uint8_t][:, ::1]
    keepers: DigestTable
    documents: uint32_t[::1]  # of each row of `keepers`
    hits: Hits
    found: Found

    def __init__(
        self,
        part: object,
        goal: int,
        scheme: Scheme,
        tags: bytes,
        digests: bytes,
        limit: Limit,
    ) -> None:
        super().__init__(part.protected, goal, part.enclosures)
        self.tags = tags
        self.digests = np.frombuffer(digests, np.uint8).reshape(len(tags), scheme.width)
        self.keepers = DigestTable(scheme, choose_keys(scheme, limit))
        self.documents = np.empty(len(tags), np.uint32)
        self.hits, self.found = Hits(scheme, limit), Found()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, document: cython.Py_ssize_t) -> cython.int:
        self.hits.count = 0
        self.hits.begin(document, cython.address(self.digests[document, 0]), self.tags[document])
        self.keepers.search(self.hits, self.found, self.keepers.count)
        i: cython.Py_ssize_t
        for i in range(self.hits.count):
            hit: Hit = self.hits.hits[i]
            other: uint32_t = self.documents[hit.row]
            if not self.rules_out(document, other):
                self.offer(Edge(document, other, hit.similarity, hit.distance, False))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        row: cython.Py_ssize_t = self.keepers.count
        self.documents[row] = document
        packed: cython.p_const_uchar = cython.address(self.digests[document, 0])
        return self.keepers.put(row, self.tags[document], packed)
