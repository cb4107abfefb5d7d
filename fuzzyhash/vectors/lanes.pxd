# A register of 32-bit lanes, as wide as the level has. Every level gives the same sums.

from libc.stdint cimport int32_t, uint64_t

cdef extern from * nogil:
    """
    #include <stdint.h>
    #include <string.h>
    #if defined(__AVX512VNNI__)
      #include <immintrin.h>
      typedef __m512i fh_lanes;
      #define fh_load _mm512_loadu_si512
      #define fh_spread _mm512_set1_epi32
      #define fh_add_products _mm512_dpbusd_epi32
      #define fh_nibbles(x, shift) _mm512_and_si512(_mm512_srli_epi32(x, shift), fh_spread(0xF0F0F0F))
      #define fh_every_other(a, b, first) _mm512_permutex2var_epi32(a, _mm512_add_epi32(fh_spread(first), \\
          _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)), b)
      #define fh_add_pairs(a, b) _mm512_add_epi32(fh_every_other(a, b, 0), fh_every_other(a, b, 1))
      #define fh_greater _mm512_cmpgt_epi32_mask
    #elif defined(__AVX2__)
      #include <immintrin.h>
      typedef __m256i fh_lanes;
      #define fh_load(p) _mm256_loadu_si256((const __m256i *)(p))
      #define fh_spread _mm256_set1_epi32
      #define fh_add_twice(sums, u, s, v, t) _mm256_add_epi32(sums, _mm256_madd_epi16( \\
          _mm256_add_epi16(_mm256_maddubs_epi16(u, s), _mm256_maddubs_epi16(v, t)), _mm256_set1_epi16(1)))
      #define fh_nibbles(x, shift) _mm256_and_si256(_mm256_srli_epi32(x, shift), fh_spread(0xF0F0F0F))
      #define fh_add_pairs(a, b) _mm256_permute4x64_epi64(_mm256_hadd_epi32(a, b), 0xD8)
      #define fh_greater(a, b) _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(a, b)))
    #elif defined(__SSSE3__) || (defined(_M_X64) && !defined(_M_ARM64EC))
      #include <tmmintrin.h>
      typedef __m128i fh_lanes;
      #define fh_load(p) _mm_loadu_si128((const __m128i *)(p))
      #define fh_spread _mm_set1_epi32
      #define fh_add_products(sums, u, s) \\
          _mm_add_epi32(sums, _mm_madd_epi16(_mm_maddubs_epi16(u, s), _mm_set1_epi16(1)))
      #define fh_nibbles(x, shift) _mm_and_si128(_mm_srli_epi32(x, shift), fh_spread(0xF0F0F0F))
      #define fh_add_pairs _mm_hadd_epi32
      #define fh_greater(a, b) _mm_movemask_ps(_mm_castsi128_ps(_mm_cmpgt_epi32(a, b)))
    #elif defined(__aarch64__)
      #include <arm_neon.h>
      typedef int32x4_t fh_lanes;
      #define fh_load(p) vreinterpretq_s32_s8(vld1q_s8((const int8_t *)(p)))
      #define fh_spread vdupq_n_s32
      static inline fh_lanes fh_add_products(fh_lanes sums, fh_lanes u, fh_lanes s) {
          int8x16_t a = vreinterpretq_s8_s32(u), b = vreinterpretq_s8_s32(s);
          int16x8_t low = vmull_s8(vget_low_s8(a), vget_low_s8(b));
          return vpadalq_s16(sums, vpaddq_s16(low, vmull_high_s8(a, b)));
      }
      #define fh_nibbles(x, shift) vandq_s32(vshlq_s32(x, fh_spread(-(shift))), fh_spread(0xF0F0F0F))
      #define fh_add_pairs vpaddq_s32
      #define fh_greater(a, b) vaddvq_u32(vandq_u32(vcgtq_s32(a, b), (uint32x4_t){1, 2, 4, 8}))
    #else
      typedef int32_t fh_lanes;
      static inline fh_lanes fh_load(const void *p) { fh_lanes x; memcpy(&x, p, 4); return x; }
      #define fh_spread(x) (x)
      static inline fh_lanes fh_add_products(fh_lanes sums, fh_lanes u, fh_lanes s) {
          for (int i = 0; i < 32; i += 8) sums += (int8_t)(u >> i) * (int8_t)(s >> i);
          return sums;
      }
      #define fh_nibbles(x, shift) ((x) >> (shift) & 0xF0F0F0F)
      #define fh_add_pairs(a, b) ((a) + (b))
      #define fh_greater(a, b) ((a) > (b))
    #endif
    #ifndef fh_add_twice
      #define fh_add_twice(sums, u, s, v, t) fh_add_products(fh_add_products(sums, u, s), v, t)
    #endif
    enum { FH_LANES = sizeof(fh_lanes) / 4, FH_REGISTERS = FH_LANES == 16 ? 4 : 2 };
    """
    ctypedef struct Lanes "fh_lanes":
        pass
    enum:
        LANE_COUNT "FH_LANES"
        REGISTERS "FH_REGISTERS"  # so many sums for each of four rows stay in registers
    Lanes load "fh_load"(const void *address)
    Lanes spread "fh_spread"(int32_t value)
    # To each lane, the products of its four bytes in `a` and `b`, and of those in `c` and `d`.
    # `a` and `c` are from 0 to 127, and no product passes 8191, so that four fit 16 bits.
    Lanes add_products_twice "fh_add_twice"(Lanes sums, Lanes a, Lanes b, Lanes c, Lanes d)
    Lanes nibbles "fh_nibbles"(Lanes x, int shift)  # of each byte: with 0 the low, with 4 the high
    Lanes add_pairs "fh_add_pairs"(Lanes a, Lanes b)  # of neighbouring lanes: those of a, then of b
    uint64_t greater "fh_greater"(Lanes a, Lanes b)  # a bit for each lane


cdef inline Lanes totals(const Lanes *many) noexcept nogil:
    """In each lane, the sum across one of LANE_COUNT registers."""
    if LANE_COUNT == 1:
        return many[0]
    if LANE_COUNT == 4:
        return _of_four(many)
    if LANE_COUNT == 8:
        return _of_eight(many)
    return add_pairs(_of_eight(many), _of_eight(many + 8))


cdef inline Lanes _of_eight(const Lanes *many) noexcept nogil:
    return add_pairs(_of_four(many), _of_four(many + 4))


cdef inline Lanes _of_four(const Lanes *many) noexcept nogil:
    return add_pairs(add_pairs(many[0], many[1]), add_pairs(many[2], many[3]))
