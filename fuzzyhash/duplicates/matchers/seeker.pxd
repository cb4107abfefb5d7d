from libc.stdint cimport uint32_t

from fuzzyhash.buckets.sieve cimport Visitor
from fuzzyhash.duplicates.matchers.grouping cimport Edge, Grouping


cdef class Seeker(Visitor):
    cdef Grouping grouping
    cdef Py_ssize_t start, stop  # the documents of its share of the block
    cdef Py_ssize_t document  # the one that is looking
    cdef Edge *edges  # found, and not yet handed over
    cdef Py_ssize_t count, room
    cdef uint32_t[::1] joined_by  # for each cluster, 1 + the last document that matched it

    cdef int prepare(self) except -1
    cdef int find(self, Py_ssize_t first) except -1 nogil
    cdef int conclude(self) except -1
    cdef int admit(self) except -1 nogil
    cdef bint may_count(self, Edge edge) noexcept nogil
    cdef int keep(self, Edge edge) except -1 nogil
    cdef int offer_edges(self) except -1 nogil
