"""One thread's share of a block of documents. `blocks.py` tells how the shares work together."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.buckets.sieve import Visitor
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.stdlib import free


@cython.cclass
class Seeker(Visitor):
    def __init__(self, grouping: Grouping) -> None:
        self.grouping = grouping
        self.joined_by = np.zeros(len(grouping.best) if grouping.parents else 0, np.uint32)

    def __dealloc__(self):
        free(self.edges)

    def search(self, documents: range) -> None:
        """Look for their matches among those admitted. Other seekers may do the same meanwhile."""
        self.start, self.stop = documents.start, documents.stop
        self.prepare()
        document: cython.Py_ssize_t
        with cython.nogil:
            for document in range(self.start, self.stop):
                self.document = document
                if not self.grouping.protected[document]:
                    self.find(0)
        self.conclude()

    def hand_over(self) -> None:
        with cython.nogil:
            self.offer_edges()

    def settle(self, first: cython.Py_ssize_t) -> None:
        """Look among the rows from `first` on, which came after the search. Admit the keepers."""
        document: cython.Py_ssize_t
        with cython.nogil:
            for document in range(self.start, self.stop):
                self.document = document
                if not self.grouping.protected[document]:
                    self.find(first)
                    self.offer_edges()
                if not self.grouping.best[document]:
                    self.admit()

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def prepare(self) -> cython.int:
        """Work out what `find` and `admit` need of the documents from `start` to `stop`."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, first: cython.Py_ssize_t) -> cython.int:
        """`keep` the matches of `document` among the admitted rows from `first` on."""
        return 0

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def conclude(self) -> cython.int:
        """Do what `find` has put off."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self) -> cython.int:
        """Let later documents find `document`."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def may_count(self, edge: Edge) -> cython.bint:
        """False if its document is known to have a better keeper."""
        if not self.grouping.groups:
            return True
        if self.count and self.edges[self.count - 1].document == edge.document:
            return self.grouping.outranks(cython.address(edge), self.edges + self.count - 1)
        best: uint32_t = self.grouping.best[edge.document]
        return not best or self.grouping.outranks(
            cython.address(edge), self.grouping.edges + best - 1
        )

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def keep(self, edge: Edge) -> cython.int:
        if self.grouping.parents:
            self.joined_by[self.cluster_of(edge.match)] = edge.document + 1
        if not self.may_count(edge):
            return 0
        if self.grouping.groups and self.count:
            self.count -= self.edges[self.count - 1].document == edge.document
        if self.count == self.room:
            room: cython.Py_ssize_t = 2 * self.room + 256
            size: cython.Py_ssize_t = room * cython.sizeof(Edge)
            self.edges = cython.cast(cython.pointer[Edge], resized(self.edges, size))
            self.room = room
        self.edges[self.count] = edge
        self.count += 1
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def offer_edges(self) -> cython.int:
        i: cython.Py_ssize_t
        for i in range(self.count):
            self.grouping.offer(self.edges[i])
        self.count = 0
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def has_joined(self, id: uint32_t) -> cython.bint:
        cluster: uint32_t = self.grouping.cluster_of(id)
        is_own: cython.bint = cluster == self.grouping.cluster_of(self.document)
        return is_own or self.joined_by[cluster] == self.document + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cluster_of(self, id: uint32_t) -> uint32_t:
        return self.grouping.cluster_of(id)
