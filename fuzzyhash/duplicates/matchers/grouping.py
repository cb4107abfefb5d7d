"""Group documents around keepers. Each matcher's kernel is a subclass that finds the matches.

Documents come in keep order, and each is compared only with the keepers so far: with a match it is
a duplicate, and without one it is admitted as a keeper. No list of candidate pairs exists, so n
copies of one text cost n checks. For pairs and for clusters, every document is admitted; clusters
keep only the edges that join two of them.

`run` goes one by one. A subclass with a `Seeker` goes by `check_in_blocks` instead, in threads.
"""

# ruff: noqa: F821 - the .pxd declares the names that look undefined
import cython
import numpy as np
from cython.cimports.cpython.buffer import PyBUF_READ
from cython.cimports.cpython.exc import PyErr_CheckSignals
from cython.cimports.cpython.memoryview import PyMemoryView_FromMemory
from cython.cimports.fuzzyhash.memory import resized
from cython.cimports.libc.stdint import uint32_t
from cython.cimports.libc.stdlib import free

from fuzzyhash.duplicates.matchers.base import Goal
from fuzzyhash.edges import Edges

STEP = cython.declare(cython.Py_ssize_t, 1024)  # documents between two chances for Ctrl-C
_EDGE = np.dtype(
    {
        "names": ["document", "match", "similarity", "distance", "estimated"],
        "formats": ["u4", "u4", "f8", "f8", "i4"],
        "aligned": True,
    }
)


@cython.cclass
class Grouping:
    def __init__(self, protected: object, goal: int, enclosures: object = None) -> None:
        self.enclosures = np.zeros(len(protected), np.uint64) if enclosures is None else enclosures
        self.protected, self.groups = protected.view(np.uint8), goal == Goal.GROUPS
        self.best = np.zeros(len(protected), np.uint32)
        i: cython.Py_ssize_t
        if goal == Goal.CLUSTERS:
            self.parents = cython.cast(
                cython.pointer[uint32_t], resized(cython.NULL, 4 * len(self.best))
            )
            for i in range(len(self.best)):
                self.parents[i] = i

    def __dealloc__(self):
        free(self.edges)
        free(self.parents)

    def run(self, advance: object = None) -> object:
        total: cython.Py_ssize_t = len(self.best)
        document: cython.Py_ssize_t = 0
        while document < total:
            stop: cython.Py_ssize_t = min(document + STEP, total)
            with cython.nogil:
                while document < stop:
                    if not self.protected[document]:
                        self.find(document)
                    if not self.best[document]:
                        self.admit(document)
                    document += 1
            _pause(advance, document)
        return self.found()

    def found(self) -> object:
        size: cython.Py_ssize_t = self.count * cython.sizeof(Edge)
        packed = cython.cast(cython.p_char, self.edges)
        found = np.frombuffer(
            PyMemoryView_FromMemory(packed, size, PyBUF_READ) if size else b"", _EDGE
        )
        edges = Edges(**{name: found[name].copy() for name in _EDGE.names})
        return edges._replace(estimated=edges.estimated.astype(bool))

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def find(self, document: cython.Py_ssize_t) -> cython.int:
        """Offer the matches of `document` among those admitted, unless `admit` has done so."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        """Let later documents find this one."""
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def cluster_of(self, document: uint32_t) -> uint32_t:
        """Threads may ask at once: whichever shortens a path, it leads to the same root."""
        parent: uint32_t = self.parents[document]
        while self.parents[parent] != parent:
            self.parents[document] = self.parents[parent]
            document, parent = parent, self.parents[parent]
        return parent

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def rules_out(self, a: cython.Py_ssize_t, b: cython.Py_ssize_t) -> cython.bint:
        """`enclosures.rule_out`. A subclass that reads documents asks this before it scores."""
        ours: uint64_t = self.enclosures[a]
        theirs: uint64_t = self.enclosures[b]
        both_captions: cython.bint = ours << 32 != 0 and theirs << 32 != 0
        return ours != theirs and (ours >> 32 != theirs >> 32 or both_captions)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def offer(self, edge: Edge) -> cython.int:
        if self.parents:
            ours: uint32_t = self.cluster_of(edge.document)
            theirs: uint32_t = self.cluster_of(edge.match)
            if ours == theirs:
                return 0
            self.parents[max(ours, theirs)] = min(ours, theirs)
        if self.best[edge.document]:
            held: cython.pointer[Edge] = self.edges + self.best[edge.document] - 1
            if self.outranks(cython.address(edge), held):
                held[0] = edge
            return 0
        if self.count == self.room:
            room: cython.Py_ssize_t = 2 * self.room + 256
            self.edges = cython.cast(
                cython.pointer[Edge], resized(self.edges, room * cython.sizeof(Edge))
            )
            self.room = room
        self.edges[self.count] = edge
        self.count += 1
        if self.groups:
            self.best[edge.document] = self.count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def outranks(
        self, a: cython.pointer[cython.const[Edge]], b: cython.pointer[cython.const[Edge]]
    ) -> cython.bint:
        """A reference wins, then the closer keeper, then the earlier one."""
        if self.protected[a.match] != self.protected[b.match]:
            return self.protected[a.match]
        if a.similarity != b.similarity:
            return a.similarity > b.similarity
        return a.distance < b.distance or (a.distance == b.distance and a.match < b.match)


@cython.cfunc
def _pause(advance: object, done: cython.Py_ssize_t) -> None:
    PyErr_CheckSignals()
    if advance is not None:
        advance(done)
