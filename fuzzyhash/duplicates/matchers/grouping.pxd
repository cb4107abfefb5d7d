from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef struct Edge:
    uint32_t document, match
    double similarity, distance
    bint estimated


cdef class Grouping:
    cdef const uint8_t[::1] protected
    cdef const uint64_t[::1] enclosures
    cdef bint groups
    cdef uint32_t *parents  # if clusters are wanted, a forest with a tree for each
    cdef uint32_t[::1] best  # for each document, 1 + the place of the edge to its keeper, or 0
    cdef Edge *edges
    cdef Py_ssize_t count, room

    cdef int find(self, Py_ssize_t document) except -1 nogil
    cdef int admit(self, Py_ssize_t document) except -1 nogil
    cdef uint32_t cluster_of(self, uint32_t document) noexcept nogil
    cdef bint rules_out(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef int offer(self, Edge edge) except -1 nogil
    cdef bint outranks(self, const Edge *a, const Edge *b) noexcept nogil
