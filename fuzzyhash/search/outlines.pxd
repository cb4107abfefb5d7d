from libc.stdint cimport uint16_t, uint32_t, uint64_t

from fuzzyhash.buckets.sieve cimport Probe, Sieve, Visitor

cdef enum:
    MOST_KEYS = 4097
    MOST_WORDS = 16


cdef struct Scratch:
    uint64_t keys[MOST_KEYS]
    uint64_t bitmap[MOST_WORDS]


cdef class Outliner:
    cdef readonly Py_ssize_t words
    cdef int sides  # rows of the sieve for each digest

    cdef Probe outline(
        self, const unsigned char *packed, int side, bint seeks, Scratch *scratch
    ) noexcept nogil
    cdef int add(self, Sieve sieve, uint32_t id, const unsigned char *packed) except -1 nogil
    cdef int search(
        self, Sieve sieve, Visitor visitor, const unsigned char *packed, Py_ssize_t first, Py_ssize_t stop
    ) except -1 nogil
