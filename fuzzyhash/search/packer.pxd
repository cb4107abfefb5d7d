cimport cython

from fuzzyhash.digests.digest cimport Digest, Scheme


@cython.final
cdef class Packer:
    cdef readonly str method
    cdef readonly dict options
    cdef readonly Scheme scheme
    cdef readonly tuple schemes

    cpdef Digest digest(self, object item)
    cpdef int tag_of(self, Digest digest) except -1


@cython.final
cdef class PackedRows:
    cdef readonly list ids
    cdef readonly bytes tags
    cdef readonly bytearray digests
    cdef readonly dict reasons
