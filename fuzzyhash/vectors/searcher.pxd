from libc.stdint cimport int64_t, uint16_t, uint32_t

from fuzzyhash.buckets.sorted cimport SortedStore
from fuzzyhash.vectors.scan cimport Effort, Query, Rows, Quantizer


cdef class Searcher:
    cdef readonly dict parts
    cdef readonly Py_ssize_t buckets
    cdef readonly Py_ssize_t most_probes  # at which every row is scanned
    cdef SortedStore store
    cdef const int64_t *offsets
    cdef const uint32_t *members
    cdef bint several_tables, meets_again, has_locality
    cdef Rows rows, added
    cdef Quantizer quantizer
    cdef tuple changes

    cdef void *part(self, str name, str dtype, tuple shape) except *
    cdef const float *floats(self, str name, tuple shape) except *
    cdef const uint32_t *numbers(self, str name, tuple shape, Py_ssize_t limit) except *
    cdef int require(self, bint sound) except -1
    cdef Py_ssize_t scratch_size(self, Py_ssize_t probes) noexcept nogil
    cdef uint16_t locality_key(self, const float *vector) noexcept nogil
    cdef void visit(self, Query *query) noexcept nogil
    cdef void scan_rows(self, Query *query, Py_ssize_t start, Py_ssize_t stop) noexcept nogil
    cdef void scan_bucket(self, Query *query, Py_ssize_t bucket) noexcept nogil
    cdef void scan_among(self, Query *query, const Effort *effort) noexcept nogil
    cdef void answer(self, Query *query, const Rows *added, const Effort *effort) noexcept nogil
    cdef object order_of(self, const float *vectors, Py_ssize_t count)
    cdef void *equip(self, Query *query, Py_ssize_t k, Py_ssize_t rerank, bint marks, Py_ssize_t together) except *
