cimport cython

from fuzzyhash.buckets.growing cimport GrowingStore, Found
from fuzzyhash.digests.digest cimport Scheme
from fuzzyhash.search.hits cimport Hits
from fuzzyhash.buckets.keys cimport KeyMaker


@cython.final
cdef class DigestTable:
    cdef readonly Scheme scheme
    cdef readonly KeyMaker keys
    cdef unsigned char *digests
    cdef unsigned char *tags
    cdef readonly Py_ssize_t count
    cdef Py_ssize_t room

    cdef GrowingStore store
    cdef Py_ssize_t keyed  # rows before this one are in the store
    cdef Py_ssize_t stale
    cdef list spare  # of Found, for batches

    cdef int reserve(self, Py_ssize_t count) except -1 nogil
    cdef int put(self, Py_ssize_t row, int tag, const unsigned char *packed) except -1 nogil
    cdef int store_keys(self, Py_ssize_t row) except -1 nogil
    cdef int catch_up(self) except -1 nogil
    cdef int search(self, Hits hits, Found found, Py_ssize_t stop) except -1 nogil
