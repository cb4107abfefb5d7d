cimport cython
from libc.stdint cimport uint32_t, uint64_t

from fuzzyhash.buckets.growing cimport Bucket, GrowingStore


cdef struct Probe:
    const uint64_t *keys
    Py_ssize_t count
    const uint64_t *bitmap
    float slack


cdef struct Row:  # its bitmap follows it
    float slack
    uint32_t id


cdef class Visitor:
    cdef uint32_t *visits  # for each row, the last search that met it
    cdef uint32_t stamp  # of the search in hand
    cdef Py_ssize_t visit_room
    cdef Bucket *buckets
    cdef Py_ssize_t bucket_room
    cdef Py_ssize_t work  # since the last pause, in steps of about a nanosecond
    cdef float margin  # by how many bits the row that is being visited has passed the test
    cdef public bint cancelled

    cdef int restart(self, Py_ssize_t rows) except -1 nogil
    cdef int spend(self, Py_ssize_t work) except -1 nogil
    cdef int visit(self, uint32_t id) except -1 nogil
    cdef bint has_joined(self, uint32_t id) noexcept nogil
    cdef uint32_t cluster_of(self, uint32_t id) noexcept nogil


@cython.final
cdef class Sieve:
    cdef readonly Py_ssize_t words, count
    cdef uint64_t *rows
    cdef Py_ssize_t room
    cdef GrowingStore store
    # For clusters: of each entry of a bucket, and of each row, how many of those just before it
    # are known to be in its cluster.
    cdef GrowingStore bucket_runs
    cdef uint32_t *row_runs

    cdef int add(self, uint32_t id, Probe probe) except -1 nogil
    cdef int search(
        self, Visitor visitor, Probe probe, Py_ssize_t first, Py_ssize_t stop, bint may_scan
    ) except -1 nogil
    cdef int walk(
        self, Visitor visitor, const Probe *probe, const uint32_t *rows, uint32_t *runs,
        Py_ssize_t start, Py_ssize_t stop,
    ) except -1 nogil
    cdef Py_ssize_t leap(
        self, Visitor visitor, const uint32_t *rows, uint32_t *runs, Py_ssize_t start, Py_ssize_t at
    ) noexcept nogil

    cdef inline Row *row(self, Py_ssize_t number) noexcept nogil:
        return <Row *>(self.rows + number * (1 + self.words))
