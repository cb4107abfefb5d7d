"""Group vectors. A search costs far less in a batch, so each keeper looks for the rows after it."""

import cython
import numpy as np
from cython.cimports.fuzzyhash.duplicates.matchers.grouping import Edge, Grouping
from cython.cimports.libc.math import rint
from cython.cimports.libc.stdint import int64_t

# Six decimals are what float32 can vouch for, and let a scaled copy meet a threshold of 1.
SCALE = cython.declare(cython.double, 1e6)
MOST_QUERIES = 1024


@cython.final
@cython.cclass
class CosineGrouping(Grouping):
    index: object
    rows: object
    threshold: cython.double
    threads: cython.int
    neighbours: dict  # of the rows in the current batch
    batch_size: cython.Py_ssize_t

    def __init__(
        self,
        protected: object,
        goal: int,
        index: object,
        rows: object,
        threshold: float,
        threads: int,
    ) -> None:
        super().__init__(protected, goal)
        self.index, self.rows, self.threshold, self.threads = index, rows, threshold, threads
        self.neighbours, self.batch_size = {}, 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def admit(self, document: cython.Py_ssize_t) -> cython.int:
        with cython.gil:
            return self.claim_neighbours(document)

    @cython.cfunc
    @cython.exceptval(-1, check=False)
    def claim_neighbours(self, keeper: cython.Py_ssize_t) -> cython.int:
        if keeper not in self.neighbours:
            self.search_from(keeper)
        distances: cython.const[cython.float][:]
        others: cython.const[int64_t][:]
        distances, others = self.neighbours[keeper]
        i: cython.Py_ssize_t
        for i in range(len(others)):
            if others[i] > keeper and not self.protected[others[i]]:
                similarity: cython.double = rint(SCALE - SCALE * distances[i]) / SCALE
                self.offer(Edge(others[i], keeper, max(similarity, self.threshold), 0, False))
        return 0

    @cython.cfunc
    def search_from(self, start: cython.Py_ssize_t) -> None:
        """Batches grow only while they find little, so n near-copies cost one search and not n."""
        unclaimed = np.asarray(self.best)[start : start + self.batch_size] == 0
        batch = start + np.flatnonzero(unclaimed)
        radius = 1 - self.threshold + 0.4 / SCALE
        found = self.index.query_radius(self.rows[batch], radius, threads=self.threads)
        self.neighbours = dict(zip(batch.tolist(), found, strict=True))
        if sum([len(others) for _, others in found]) > 64 * MOST_QUERIES:
            self.batch_size = max(self.batch_size // 2, 1)
        else:
            self.batch_size = min(2 * self.batch_size, MOST_QUERIES)
