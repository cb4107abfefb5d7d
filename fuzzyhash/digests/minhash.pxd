from libc.stdint cimport uint64_t

from fuzzyhash.digests.digest cimport Scheme
from fuzzyhash.features.shingler cimport Shingler

cdef enum:
    MOST_SLOTS = 4096
    ROUND_SHIFT = 48  # a slot holds its round above this bit and a fraction of a round below

cdef struct MinHashState:
    Shingler shingler
    Py_ssize_t size
    uint64_t slots[1]  # `size` of them


cdef class MinHashScheme(Scheme):
    cdef Py_ssize_t size
