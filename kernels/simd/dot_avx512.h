/* The verbs of simd/dot_scalar.h in AVX-512 VNNI, which the including file enables. */
#ifndef QK_SIMD_DOT_AVX512_H
#define QK_SIMD_DOT_AVX512_H

#include "simd/avx512.h"

QK_INLINE Vec dot_add_bytes(Vec sum, Vec codes, Vec inputs)
{
    return _mm512_dpbusd_epi32(sum, codes, inputs);
}

QK_INLINE Vec dot_add_nibbles(Vec partial, Vec codes, Vec inputs)
{
    return dot_add_bytes(partial, codes, inputs);
}

QK_INLINE Vec dot_of_nibbles(Vec partial)
{
    return partial;
}

#endif
