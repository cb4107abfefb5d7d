cimport cython

from fuzzyhash.features.sets cimport SetMaker, ShingleSet

cdef enum:
    LEVELS = 3


cdef struct Sets:  # of one document
    ShingleSet narrowest
    Sets *wider  # NULL until it is needed
    Py_ssize_t document


@cython.final
cdef class SetCache:
    cdef object read, shingle_for
    cdef bytes ignored
    cdef bint by_letters
    cdef Py_ssize_t count, held, budget
    cdef Sets **sets  # for each document; NULL unless it is loaded

    cdef int make(self, SetMaker maker, list documents, int level, Sets **made) except -1
    cdef int load(self, SetMaker maker, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int widen(self, SetMaker maker, Sets *sets, int level) except -1
    cdef int depth(self, SetMaker maker, Sets *sets) except -1 nogil
    cdef void discard(self, Sets **sets) noexcept
    cdef void trim(self, Py_ssize_t start, Py_ssize_t stop) noexcept

    cdef inline ShingleSet *at(self, SetMaker maker, Sets *sets, int level) except NULL nogil:
        cdef int step
        for step in range(level):
            if not sets.wider:
                with gil:
                    self.widen(maker, sets, step + 1)
            sets = sets.wider
        return &sets.narrowest
