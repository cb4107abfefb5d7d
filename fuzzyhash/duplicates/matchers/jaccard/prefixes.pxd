cimport cython
from libc.stdint cimport int64_t, uint16_t, uint64_t

from fuzzyhash.features.sets cimport ShingleSet


cdef struct KeyList:
    uint64_t *keys
    Py_ssize_t count, room


cdef int reserve(KeyList *keys, Py_ssize_t more) except -1 nogil


cdef inline int push(KeyList *keys, uint64_t key) except -1 nogil:
    reserve(keys, 1)
    keys.keys[keys.count] = key
    keys.count += 1
    return 0


@cython.final
cdef class PrefixFilter:
    cdef double threshold
    cdef bint containment
    cdef uint16_t[::1] frequencies
    cdef uint64_t mask

    cdef void count(self, const ShingleSet *shingles) noexcept nogil
    cdef int rank(self, const ShingleSet *shingles, KeyList *ranked) except -1 nogil
    cdef void draw(
        self, const ShingleSet *shingles, const KeyList *ranked, uint64_t *bitmap, Py_ssize_t words,
        float *slacks,
    ) noexcept nogil
    cdef double best_score(self, float margin, double ours, double theirs) noexcept nogil
    cdef int add_keys(
        self, const ShingleSet *shingles, KeyList *ranked, uint64_t salt, KeyList *seek, KeyList *post
    ) except -1 nogil
