cimport cython
from libc.stdint cimport uint32_t

from fuzzyhash.bits cimport prefetch
from fuzzyhash.buckets.keys cimport KeyMaker
from fuzzyhash.digests.digest cimport Scheme

cdef extern from "Python.h":
    object PyType_GenericAlloc(type of, Py_ssize_t items)
    void PyObject_GC_UnTrack(void *tracked)


cdef inline void fetch_digest(const unsigned char *packed, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(0, min(width, 512), 64):
        prefetch(packed + line)


cdef struct Hit:
    uint32_t query
    uint32_t row
    double distance
    double similarity


cdef struct Rows:
    const unsigned char *digests  # packed, one after another
    const unsigned char *tags  # each row's scheme; only equal tags match, and 0 is a vacant row
    Py_ssize_t first  # the number of the first row
    Py_ssize_t count


@cython.final
cdef class Limit:
    cdef readonly double threshold, max_distance
    cdef readonly Py_ssize_t top
    cdef Scheme measure

    cpdef bint is_served_by(self, KeyMaker keys) noexcept nogil


@cython.final
cdef class Hits:
    cdef Scheme scheme
    cdef Limit limit
    cdef Hit *hits
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t room

    cdef const unsigned char *sought
    cdef unsigned char tag
    cdef uint32_t query
    cdef Py_ssize_t start
    cdef double reach  # no row beyond it meets the limit
    cdef double bound  # nor, in this search, is among the `top`
    cdef bytes held

    cdef void begin(self, uint32_t query, const unsigned char *sought, int tag) noexcept nogil
    cdef int offer(self, Py_ssize_t row, const unsigned char *packed, double distance) except -1 nogil
    cdef int check(self, const Rows *rows, const uint32_t *chosen, Py_ssize_t count) except -1 nogil
    cdef int scan(self, const Rows *rows) except -1 nogil
    cdef void rank(self) noexcept nogil
    cdef list matches(self, Py_ssize_t start, Py_ssize_t stop, object ids)
