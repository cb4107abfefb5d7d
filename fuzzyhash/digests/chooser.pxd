from fuzzyhash.digests.digest cimport Scheme


cdef class Chooser:
    cdef object look_up
    cdef tuple last

    cdef Scheme choose(self, object data, object shingle, object size, object seed)
