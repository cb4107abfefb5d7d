from libc.stdint cimport int64_t, uint32_t, uint64_t

from fuzzyhash.digests.hamming cimport HammingScheme
from fuzzyhash.digests.window cimport Window

ctypedef uint64_t ByAgeAndByte[5][256]
ctypedef uint32_t Histograms[8][256]

cdef struct NilsimsaState:
    Window window
    int64_t counts[256]


cdef class NilsimsaScheme(HammingScheme):  # packed in the order of the hex digits
    pass
