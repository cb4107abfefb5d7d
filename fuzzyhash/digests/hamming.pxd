from fuzzyhash.bits cimport load64, popcount
from fuzzyhash.digests.digest cimport Scheme


cdef class HammingScheme(Scheme):  # the packed form is plain bits, in 1, 2 or 4 words
    pass


cdef inline int differing_bits(
    const unsigned char *a, const unsigned char *b, Py_ssize_t width
) noexcept nogil:
    cdef int count = 0
    cdef Py_ssize_t i
    for i in range(width >> 3):
        count += popcount(load64(a + 8 * i) ^ load64(b + 8 * i))
    return count
