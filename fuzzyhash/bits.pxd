# Machine words: what the compiler offers, and hash mixing. Words are little-endian.

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

cdef extern from * nogil:
    """
    #ifdef _MSC_VER
      #include <intrin.h>
      #define fh_high_product __umulh
      #ifdef _M_ARM64
        #define fh_popcount _CountOneBits64
        #define fh_prefetch __prefetch
      #else
        #define fh_popcount __popcnt64
        #define fh_prefetch(p) _mm_prefetch((const char *)(p), _MM_HINT_T0)
      #endif
      static __inline int fh_lowest_bit(unsigned __int64 word) {
          unsigned long index;
          _BitScanForward64(&index, word);
          return (int)index;
      }
    #else
      #define fh_popcount __builtin_popcountll
      #define fh_lowest_bit __builtin_ctzll
      #define fh_high_product(a, b) (uint64_t)(((unsigned __int128)(a) * (b)) >> 64)
      #define fh_prefetch __builtin_prefetch
    #endif
    #if defined(__SSE2__) || defined(_M_X64)
      #include <emmintrin.h>
      #define fh_sse2 1
      #define fh_zero_bytes(p) (uint64_t)_mm_movemask_epi8( \
          _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(p)), _mm_setzero_si128()))
    #else
      #define fh_sse2 0
      #define fh_zero_bytes(p) 0
    #endif
    #if defined(__x86_64__) && !defined(_MSC_VER)
      #define fh_v3() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") \
                       && __builtin_cpu_supports("bmi2"))
    #else
      #define fh_v3() 0
    #endif
    """
    int popcount "fh_popcount"(uint64_t word)
    int lowest_bit "fh_lowest_bit"(uint64_t nonzero_word)
    uint64_t high_product "fh_high_product"(uint64_t a, uint64_t b)
    void prefetch "fh_prefetch"(const void *address)
    bint has_sse2 "fh_sse2"
    uint64_t sse2_zero_bytes "fh_zero_bytes"(const void *sixteen_bytes)
    bint runs_x86_64_v3 "fh_v3"()


cdef inline uint64_t load64(const void *address) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, address, 8)
    return word


cdef inline uint64_t zero_bytes(const unsigned char *sixteen_bytes) noexcept nogil:
    """A bit for each of the bytes, set where it is zero."""
    if has_sse2:
        return sse2_zero_bytes(sixteen_bytes)
    return _zeros_of(load64(sixteen_bytes)) | _zeros_of(load64(sixteen_bytes + 8)) << 8


cdef inline uint64_t _zeros_of(uint64_t word) noexcept nogil:
    cdef uint64_t low_bits = 0x7F7F7F7F7F7F7F7FULL
    return ~((word & low_bits) + low_bits | word | low_bits) * 0x0002040810204081ULL >> 56


cdef inline uint64_t fold_product(uint64_t a, uint64_t b) noexcept nogil:
    return (a * b) ^ high_product(a, b)


cdef inline uint64_t mix(uint64_t word) noexcept nogil:
    return fold_product(word ^ (word >> 32), 0x9E3779B97F4A7C15ULL)
