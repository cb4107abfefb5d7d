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


cdef inline int body_distance(const PackedTlsh *a, const PackedTlsh *b) noexcept nogil:
    # Levels an odd number apart cost 1, two apart cost 2, and 0 against 3 costs 5 more.
    cdef uint64_t low, high, outer
    cdef int i, odd = 0, two = 0, three = 0
    for i in range(0, 16, 8):
        low = load64(a.low + i) ^ load64(b.low + i)
        high = load64(a.high + i) ^ load64(b.high + i)
        outer = ~(load64(a.low + i) ^ load64(a.high + i))
        odd += popcount(low)
        two += popcount(high & ~low)
        three += popcount(high & low & outer)
    return odd + 2 * two + 5 * three
