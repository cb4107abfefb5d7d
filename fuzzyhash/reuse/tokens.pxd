cimport cython
from libc.stdint cimport uint64_t

from fuzzyhash.features.content cimport Content

cdef enum:
    WORD = 8  # bytes in the token of a word
    FOLDED_BYTES = 48 * 1024  # the most that a block of text folds to, with room to read past it

cdef struct Sequence:
    const unsigned char *data
    Py_ssize_t length  # in tokens
    Py_ssize_t width  # of a token: WORD, or 1 in binary data


@cython.final
cdef class Buffer:
    cdef uint64_t *values
    cdef Py_ssize_t count, room

    cdef int reserve(self, Py_ssize_t more) except -1 nogil
    cdef int add_pair(self, uint64_t first, uint64_t second) except -1 nogil
    cdef object rows(self, Py_ssize_t columns)


@cython.final
cdef class Tokens:
    cdef readonly list contents
    cdef readonly object lengths, binary
    cdef Py_ssize_t count
    cdef list compared
    cdef Content *views
    cdef Sequence *sequences
    cdef Buffer words


cdef Py_ssize_t fold_words(
    const Content *text, Py_ssize_t start, Py_ssize_t stop, unsigned char *out
) except -1 nogil
