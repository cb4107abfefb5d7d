cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t

from fuzzyhash.reuse.tokens cimport Tokens

cdef struct Words:
    const uint32_t *stems
    const uint8_t *weights
    Py_ssize_t length


@cython.final
cdef class Stems:
    cdef Tokens tokens
    cdef uint32_t[::1] stems
    cdef uint8_t[::1] weights
    cdef int64_t[::1] starts
    cdef uint8_t[::1] ready

    cdef int read(self, Py_ssize_t row) except -1 nogil
    cdef Words weighed(self, Py_ssize_t row) except * nogil
