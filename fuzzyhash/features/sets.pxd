cimport cython
from libc.stdint cimport uint64_t

from fuzzyhash.features.content cimport Content
from fuzzyhash.features.shingler cimport Shingler, Unit

cdef enum:
    STRETCH = 256  # hashes that are looked up together
    PAUSE = 1 << 20  # shingles between two chances for Ctrl-C
    WHOLE_LIMIT = 1 << 23  # distinct shingles kept of content that is held whole
    CHUNKED_LIMIT = 1 << 21  # and of content that is read in chunks

cdef struct ShingleSet:
    uint64_t *hashes  # distinct, in order of appearance; the caller frees them
    Py_ssize_t count
    uint64_t ceiling  # all bits set, unless this is a sample: the hashes up to this value
    double repeats  # how often a shingle occurred, on average

cdef struct HashSet:
    uint64_t *slots  # open addressing; 0 is a free slot
    uint64_t mask
    Py_ssize_t room


@cython.final
cdef class SetMaker:
    cdef Shingler shingler
    cdef uint64_t *gathered
    cdef Py_ssize_t count, room, limit, total
    cdef Py_ssize_t most  # in place of the usual limits, while a sample is being made
    cdef uint64_t ceiling
    cdef HashSet table
    cdef const uint64_t *tabled  # the hashes that `table` now holds
    cdef HashSet ignored

    cdef void start(self, Unit unit, Py_ssize_t width, Py_ssize_t limit) noexcept nogil
    cdef int compact(self) except -1 nogil
    cdef int finish(self, ShingleSet *made) except -1 nogil
    cdef int make(
        self, const Content *content, Unit unit, Py_ssize_t width, ShingleSet *made
    ) except -1 nogil
    cdef int make_any(self, object content, object shingle, ShingleSet *made) except -1
    cdef Py_ssize_t overlap(
        self, const ShingleSet *ours, const ShingleSet *theirs, Py_ssize_t least
    ) except -1 nogil
