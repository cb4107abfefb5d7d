from fuzzyhash.features.content cimport Content


cdef class Scheme:
    cdef readonly str method
    cdef readonly dict settings
    cdef readonly Py_ssize_t width
    cdef readonly bint reads_text
    cdef Py_ssize_t state_size
    cdef type digest_type

    cdef void start(self, void *state) noexcept nogil
    cdef int absorb(self, void *state, const Content *content, bint last) except -1 nogil
    cdef int finish(self, void *state, unsigned char *packed) noexcept nogil
    cdef double distance(self, const unsigned char *a, const unsigned char *b) noexcept nogil
    cdef double similarity(self, const unsigned char *a, const unsigned char *b) noexcept nogil

    cpdef object conform(self, object item)
    cpdef Digest digest(self, object item)
    cpdef require(self, Scheme other)
    cdef Digest conclude(self, void *state, object content)
    cdef Digest wrap(self, bytes packed)


cdef class Digest:
    cdef readonly Scheme scheme
    cdef readonly bytes packed

    cdef const unsigned char *packed_of(self, object other)
