cimport cython
from libc.stdint cimport int64_t

from fuzzyhash.features.sets cimport SetMaker, ShingleSet

cdef enum:
    LEVELS = 3


@cython.final
cdef class SetCache:
    cdef SetMaker maker
    cdef bint by_letters
    cdef object read, shingle_for
    cdef const int64_t[::1] sizes
    cdef Py_ssize_t count, held, budget
    cdef ShingleSet *sets  # LEVELS for each document; NULL hashes until loaded

    cdef int load(self, list documents, int level) except -1
    cdef int load_ahead(self, Py_ssize_t document) except -1 nogil
    cdef Py_ssize_t locate(self, Py_ssize_t document, int level) except -1 nogil
    cdef int depth(self, Py_ssize_t document) except -1 nogil
    cdef void release(self, Py_ssize_t document) noexcept nogil
    cdef void trim(self, Py_ssize_t spared) noexcept nogil

    # The set stays in place until the next `trim` or `load_ahead`.
    cdef inline ShingleSet *get(self, Py_ssize_t document, int level) except NULL nogil:
        return self.sets + self.locate(document, level)
