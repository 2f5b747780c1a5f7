/* Stands in for the compiler's header: SIMDe's intrinsics in plain C, and those that it lacks. */
#ifndef TESTS_KERNELS_EMULATED_IMMINTRIN_H
#define TESTS_KERNELS_EMULATED_IMMINTRIN_H

#define SIMDE_NO_NATIVE
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <assert.h>
#include <stdint.h>
#include <string.h>

typedef simde__mmask16 __mmask16;

#ifndef _MM_FROUND_NO_EXC
#define _MM_FROUND_NO_EXC SIMDE_MM_FROUND_NO_EXC
#endif

typedef uint8_t Bytes16 __attribute__((vector_size(16)));
typedef uint16_t Halves16 __attribute__((vector_size(32)));
typedef int32_t Words16 __attribute__((vector_size(64)));
/* The compiler's own conversions, which share nothing with kernels/formats. */
__extension__ typedef _Float16 Float16s __attribute__((vector_size(32)));

/* Touches only the lanes of the mask, as the instructions do. */
static inline void lanes_copy(void *target, const void *source, size_t size, __mmask16 mask)
{
    for (size_t i = 0; i < 16; i++) {
        if (mask >> i & 1)
            memcpy((char *)target + i * size, (const char *)source + i * size, size);
    }
}

static inline __m512i emulated_maskz_loadu_epi32(__mmask16 mask, const void *source)
{
    __m512i result = {0};
    lanes_copy(&result, source, 4, mask);
    return result;
}

static inline __m128i emulated_maskz_set1_epi8(__mmask16 mask, char value)
{
    __m128i result = {0}, all = _mm_set1_epi8(value);
    lanes_copy(&result, &all, 1, mask);
    return result;
}

static inline __m512i emulated_i32gather_epi32(__m512i index, const void *base, int scale)
{
    int32_t lanes[16];
    for (size_t i = 0; i < 16; i++)
        memcpy(&lanes[i], (const char *)base + (ptrdiff_t)((Words16)index)[i] * scale, 4);
    return _mm512_loadu_si512(lanes);
}

static inline uint32_t emulated_reduce_max_epu32(__m512i a)
{
    uint32_t most = 0;
    for (size_t i = 0; i < 16; i++)
        most = (uint32_t)((Words16)a)[i] > most ? (uint32_t)((Words16)a)[i] : most;
    return most;
}

#define LANES_CONVERT(a, from, to) __builtin_convertvector((from)(a), to)

#define _mm512_cmpneq_epi32_mask(a, b) ((__mmask16)~_mm512_cmpeq_epi32_mask(a, b))
#define _mm512_cvtepi32_epi16(a) ((__m256i)LANES_CONVERT(a, Words16, Halves16))
#define _mm512_cvtepi32_epi8(a) ((__m128i)LANES_CONVERT(a, Words16, Bytes16))
#define _mm512_cvtepi32_ps(a) LANES_CONVERT(a, Words16, __m512)
#define _mm512_cvtepu16_epi32(a) ((__m512i)LANES_CONVERT(a, Halves16, Words16))
#define _mm512_cvtepu8_epi32(a) ((__m512i)LANES_CONVERT(a, Bytes16, Words16))
#define _mm512_cvtph_ps(a) LANES_CONVERT(a, Float16s, __m512)
#define _mm512_cvtps_ph(a, rounding)                                                               \
    (assert((rounding) % 8 == _MM_FROUND_TO_NEAREST_INT),                                          \
     (__m256i)LANES_CONVERT(a, __m512, Float16s))
#define _mm512_i32gather_epi32 emulated_i32gather_epi32
#define _mm512_mask_storeu_epi32(target, mask, a) lanes_copy(target, (__m512i[]){a}, 4, mask)
#define _mm512_maskz_loadu_epi32 emulated_maskz_loadu_epi32
#define _mm512_reduce_max_epu32 emulated_reduce_max_epu32
#define _mm512_srai_epi32(a, count) ((__m512i)((Words16)(a) >> (count)))
#define _mm_mask_storeu_epi8(target, mask, a) lanes_copy(target, (__m128i[]){a}, 1, mask)
#define _mm_maskz_set1_epi8 emulated_maskz_set1_epi8

#endif
