cimport cython
from libc.stdint cimport uint16_t, uint64_t

from fuzzyhash.duplicates.matchers.jaccard.set_cache cimport SetCache
from fuzzyhash.features.sets cimport ShingleSet


cdef struct KeyList:
    uint64_t *keys
    Py_ssize_t count, room


cdef int push(KeyList *keys, uint64_t key) except -1 nogil


@cython.final
cdef class PrefixFilter:
    cdef SetCache cache
    cdef double threshold
    cdef bint containment
    cdef int depths  # a bit for each depth that occurs among the filtered documents
    cdef uint16_t[::1] frequencies
    cdef uint64_t mask
    cdef KeyList ranked

    cdef int count(self, Py_ssize_t document, int level) except -1 nogil
    cdef int rank(self, const ShingleSet *shingles) except -1 nogil
    cdef int add_keys(self, Py_ssize_t document, uint64_t salt, KeyList *seek, KeyList *post) except -1 nogil
