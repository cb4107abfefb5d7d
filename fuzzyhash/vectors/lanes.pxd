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
      #define fh_greater _mm512_cmpgt_epi32_mask
    #elif defined(__AVX2__)
      #include <immintrin.h>
      typedef __m256i fh_lanes;
      #define fh_load(p) _mm256_loadu_si256((const __m256i *)(p))
      #define fh_spread _mm256_set1_epi32
      #define fh_add_products(sums, u, s) \\
          _mm256_add_epi32(sums, _mm256_madd_epi16(_mm256_maddubs_epi16(u, s), _mm256_set1_epi16(1)))
      #define fh_greater(a, b) _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(a, b)))
    #elif defined(__SSSE3__) || (defined(_M_X64) && !defined(_M_ARM64EC))
      #include <tmmintrin.h>
      typedef __m128i fh_lanes;
      #define fh_load(p) _mm_loadu_si128((const __m128i *)(p))
      #define fh_spread _mm_set1_epi32
      #define fh_add_products(sums, u, s) \\
          _mm_add_epi32(sums, _mm_madd_epi16(_mm_maddubs_epi16(u, s), _mm_set1_epi16(1)))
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
      #define fh_greater(a, b) vaddvq_u32(vandq_u32(vcgtq_s32(a, b), (uint32x4_t){1, 2, 4, 8}))
    #else
      typedef int32_t fh_lanes;
      static inline fh_lanes fh_load(const void *p) { fh_lanes x; memcpy(&x, p, 4); return x; }
      #define fh_spread(x) (x)
      static inline fh_lanes fh_add_products(fh_lanes sums, fh_lanes u, fh_lanes s) {
          for (int i = 0; i < 32; i += 8) sums += (int8_t)(u >> i) * (int8_t)(s >> i);
          return sums;
      }
      #define fh_greater(a, b) ((a) > (b))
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
    # To each lane, the products of its four bytes: `small` from 0 to 127, and `signed_` any.
    Lanes add_products "fh_add_products"(Lanes sums, Lanes small, Lanes signed_)
    uint64_t greater "fh_greater"(Lanes a, Lanes b)  # a bit for each lane
