cimport cython

from fuzzyhash.digests.digest cimport Digest, Scheme


@cython.final
cdef class Intake:
    cdef readonly str method
    cdef readonly dict options
    cdef readonly Scheme scheme
    cdef readonly tuple schemes

    cpdef Digest digest(self, object item)
    cpdef int kind_of(self, Digest digest) except -1


@cython.final
cdef class Batch:
    cdef readonly list ids
    cdef readonly bytes kinds
    cdef readonly bytearray digests
    cdef readonly dict reasons
