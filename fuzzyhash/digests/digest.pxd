from cpython.bytes cimport PyBytes_AS_STRING
from libc.stdint cimport uint64_t

from fuzzyhash.features.content cimport Content
from fuzzyhash.features.shingler cimport Unit


cdef inline unsigned char *bytes_of(bytes packed) noexcept:
    return <unsigned char *>PyBytes_AS_STRING(packed)


cdef class Scheme:
    cdef readonly str method
    cdef readonly dict settings
    cdef readonly Py_ssize_t width
    cdef readonly bint reads_text
    cdef readonly bint whole_distances
    cdef readonly double threshold  # the similarity from which two inputs match, by default
    cdef Py_ssize_t state_size
    cdef type digest_type
    cdef readonly type key_type  # a subclass of `KeyMaker`, or None if searches must scan
    # Set by `use_shingles`; an algorithm that reads plain bytes leaves `shingle` as None.
    cdef object shingle
    cdef Unit unit
    cdef Py_ssize_t shingle_width
    cdef uint64_t seed

    cdef void start(self, void *state) noexcept nogil
    cdef int absorb(self, void *state, const Content *content, bint last) except -1 nogil
    cdef int finish(self, void *state, unsigned char *packed) noexcept nogil
    cdef double distance(self, const unsigned char *a, const unsigned char *b) noexcept nogil
    cdef double similarity(self, const unsigned char *a, const unsigned char *b) noexcept nogil
    cdef double similarity_at(self, double distance) noexcept nogil
    cdef void distances(
        self,
        const unsigned char *a,
        const unsigned char *rows,
        Py_ssize_t count,
        double bound,
        double *out,
    ) noexcept nogil
    cdef bint is_degenerate(self, const unsigned char *packed) noexcept nogil

    cdef use_shingles(self, object shingle, object size, uint64_t seed)
    cpdef object conform(self, object item)
    cpdef Digest digest(self, object item)
    cpdef require(self, Scheme other)
    cdef Digest conclude(self, void *state, object content)
    cdef Digest wrap(self, bytes packed)


cdef const unsigned char *comparable(Scheme scheme, object other)


cdef class Digest:
    cdef readonly Scheme scheme
    cdef readonly bytes packed

    cdef const unsigned char *packed_of(self, object other)
