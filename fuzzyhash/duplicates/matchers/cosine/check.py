"""Group vectors. A search costs far less in a batch, so each keeper looks for the rows after it."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.libc.stdint import uint32_t


@cython.final
@cython.cclass
class CosineGrouping(Grouping):
    """`matches` is `Search.matches`, less the arguments that are supplied here."""

    batches: object
    complete: cython.Py_ssize_t  # the batches so far hold all matches of so many rows
    rows: cython.const[uint32_t][:]
    others: cython.const[uint32_t][:]
    similarities: cython.const[cython.double][:]
    taken: cython.Py_ssize_t  # of the current batch

    def __init__(self, protected: object, goal: int, matches: object) -> None:
        super().__init__(protected, goal)
        self.batches = matches(np.asarray(self.best), self.labels)
        self.rows = np.empty(0, np.uint32)

    def labels(self) -> object:
        """Equal for rows that are known to be in one cluster."""
        labels = np.arange(len(self.best), dtype=np.uint32)
        view: uint32_t[::1] = labels
        row: cython.Py_ssize_t
        for row in range(len(view) if self.parents else 0):
            view[row] = self.cluster_of(row)
        return labels

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        while True:
            while self.taken < len(self.rows) and self.rows[self.taken] <= document:
                i: cython.Py_ssize_t = self.taken
                if self.rows[i] == document:
                    self.offer(Edge(self.others[i], document, self.similarities[i], 0, False))
                self.taken += 1
            if document < self.complete:
                return 0
            with cython.gil:
                self.complete, self.rows, self.others, self.similarities = next(self.batches)
                self.taken = 0
