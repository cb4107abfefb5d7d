from libc.stdint cimport int16_t, uint32_t

from fuzzyhash.vectors.scan cimport CODES_AT_ONCE, CODE_BLOCK, QUERIES_AT_ONCE, Codes, Pool, Query, Rows, Quantizer


cdef void admit(Pool *pool, float score, uint32_t number) noexcept nogil
cdef void trim(Pool *pool) noexcept nogil
cdef void project(const float *vectors, Py_ssize_t count, Py_ssize_t size, const Quantizer *quantizer, int16_t *centred, float *projected) noexcept nogil
cdef void weigh(Query *query, const Quantizer *quantizer) noexcept nogil
cdef void rank_codes(const Query *query, const Codes *codes, Py_ssize_t start, Py_ssize_t stop, const Rows *rows, Pool *pool) noexcept nogil
cdef void rank_unseen(Query *query, const Codes *codes, const uint32_t *members, Py_ssize_t count) noexcept nogil
