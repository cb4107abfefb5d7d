from libc.stdint cimport uint32_t, uint64_t

from fuzzyhash.bits cimport load64, popcount
from fuzzyhash.digests.digest cimport Scheme
from fuzzyhash.digests.window cimport Window

cdef struct PackedTlsh:  # 36 bytes
    unsigned char checksum
    unsigned char length  # the length code
    unsigned char ratios[2]  # 0…15 each
    # Bit i of `low` and of `high` together are the level of bucket i.
    unsigned char low[16]
    unsigned char high[16]

cdef struct TlshState:
    Window window
    uint64_t length
    unsigned char checksum
    uint32_t counts[6][256]  # for each triplet, by the input of the last Pearson step


cdef class TlshScheme(Scheme):
    pass


cdef inline int length_distance(int a, int b) noexcept nogil:
    cdef int steps = min((a - b) & 255, (b - a) & 255)
    return steps if steps <= 1 else 12 * steps


cdef inline int ratio_distance(int a, int b) noexcept nogil:
    cdef int steps = min((a - b) & 15, (b - a) & 15)
    return steps if steps <= 1 else 12 * (steps - 1)


cdef inline int half_distance(const PackedTlsh *a, const PackedTlsh *b, int half) noexcept nogil:
    # Levels an odd number apart cost 1, two apart cost 2, and 0 against 3 costs 5 more.
    cdef uint64_t low = load64(a.low + 8 * half) ^ load64(b.low + 8 * half)
    cdef uint64_t high = load64(a.high + 8 * half) ^ load64(b.high + 8 * half)
    cdef uint64_t outer = ~(load64(a.low + 8 * half) ^ load64(a.high + 8 * half))
    return popcount(low) + 2 * popcount(high & ~low) + 5 * popcount(high & low & outer)
