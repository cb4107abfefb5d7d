from libc.stdint cimport uint32_t, uint64_t

from fuzzyhash.bits cimport load64, popcount, prefetch
from fuzzyhash.digests.digest cimport Scheme
from fuzzyhash.digests.window cimport Window

cdef extern from *:
    """
    #ifdef __AVX512VPOPCNTDQ__
      #define fh_vector_popcount 1
    #else
      #define fh_vector_popcount 0
    #endif
    """
    bint has_vector_popcount "fh_vector_popcount"

cdef enum:
    ROWS_AT_ONCE = 32
    HALVES_AT_ONCE = 2 * ROWS_AT_ONCE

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


cdef inline uint64_t level_distance(
    uint64_t a_low, uint64_t a_high, uint64_t b_low, uint64_t b_high
) noexcept nogil:
    # Levels an odd number apart cost 1, two apart cost 2, and 0 against 3 costs 5 more.
    cdef uint64_t low = a_low ^ b_low, high = a_high ^ b_high, outer = ~(a_low ^ a_high)
    cdef uint64_t two_apart = popcount(high & ~low), opposite = popcount(high & low & outer)
    return popcount(low) + 2 * two_apart + 5 * opposite


cdef inline int half_distance(const PackedTlsh *a, const PackedTlsh *b, int half) noexcept nogil:
    cdef int at = 8 * half
    return level_distance(
        load64(a.low + at), load64(a.high + at), load64(b.low + at), load64(b.high + at)
    )
