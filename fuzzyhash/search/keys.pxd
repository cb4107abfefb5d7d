from libc.stdint cimport uint64_t

from fuzzyhash.search.hits cimport Limit

cdef enum:
    MAX_KEYS = 2048


cdef class Keys:
    cdef readonly dict plan
    cdef readonly Py_ssize_t most  # keys of one digest
    cdef Py_ssize_t width
    cdef double blind_distance, blind_similarity

    cdef Py_ssize_t write(self, const unsigned char *packed, uint64_t *keys) noexcept nogil
    cdef bint cover(self, Limit limit) noexcept nogil
