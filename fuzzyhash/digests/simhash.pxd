from libc.stdint cimport uint16_t, uint64_t

from fuzzyhash.digests.hamming cimport HammingScheme
from fuzzyhash.features.shingler cimport Shingler

cdef enum:
    RECENT = 8192

cdef struct Votes:
    Shingler shingler
    Py_ssize_t words  # of 64 bits each
    bint any_cast
    double sums[256]  # the weight for each bit, less the weight against it
    uint16_t recent[RECENT]  # for binary data: a tag of the last shingle to fall into each slot


cdef class SimHashScheme(HammingScheme):  # packed in the order of the hex digits
    cdef Py_ssize_t dimensions  # 0 unless the input is a dense vector
