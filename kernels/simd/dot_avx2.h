/* The verbs of simd/dot_scalar.h in AVX2, whose products of bytes saturate in pairs at 16 bits. */
#ifndef QK_SIMD_DOT_AVX2_H
#define QK_SIMD_DOT_AVX2_H

#include "simd/avx2.h"

/* Two sums of 16 bits, each of at most 16 * 15 * 128. */
QK_INLINE Vec dot_add_nibbles(Vec partial, Vec codes, Vec inputs)
{
    return _mm256_add_epi16(partial, _mm256_maddubs_epi16(codes, inputs));
}

QK_INLINE Vec dot_of_nibbles(Vec partial)
{
    return _mm256_madd_epi16(partial, _mm256_set1_epi16(1));
}

/* No pair saturates once the codes' top bits are multiplied apart. */
QK_INLINE Vec dot_add_bytes(Vec sum, Vec codes, Vec inputs)
{
    Vec top = vec_splat(0x80808080);
    Vec high = dot_of_nibbles(_mm256_maddubs_epi16(vec_and(codes, top), inputs));
    Vec low = dot_of_nibbles(_mm256_maddubs_epi16(vec_clear(codes, top), inputs));
    return vec_add(sum, vec_add(high, low));
}

#endif
