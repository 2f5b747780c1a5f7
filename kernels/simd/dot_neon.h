/*
 * The verbs of simd/dot_scalar.h in NEON. A file that has enabled the instructions for dot products
 * defines NEON_HAS_DOT_PRODUCTS.
 */
#ifndef QK_SIMD_DOT_NEON_H
#define QK_SIMD_DOT_NEON_H

#include "simd/neon.h"

/* Takes both sides as signed. */
QK_INLINE Vec dot_add_nibbles(Vec partial, Vec codes, Vec inputs)
{
    int32x4_t sums = vreinterpretq_s32_u32(partial);
    int8x16_t a = vreinterpretq_s8_u32(codes), b = vreinterpretq_s8_u32(inputs);
#ifdef NEON_HAS_DOT_PRODUCTS
    return vreinterpretq_u32_s32(vdotq_s32(sums, a, b));
#else
    int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)));
    int32x4_t high = vpaddlq_s16(vmull_high_s8(a, b));
    return vreinterpretq_u32_s32(vaddq_s32(sums, vpaddq_s32(low, high)));
#endif
}

QK_INLINE Vec dot_of_nibbles(Vec partial)
{
    return partial;
}

/* A code is (code - 128) - (-128), and the second product is the same for every vector of codes. */
QK_INLINE Vec dot_add_bytes(Vec sum, Vec codes, Vec inputs)
{
    Vec top = vec_splat(0x80808080);
    return vec_subtract(dot_add_nibbles(sum, vec_xor(codes, top), inputs),
                        dot_add_nibbles(vec_splat(0), top, inputs));
}

#endif
