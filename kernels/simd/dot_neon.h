/* The verbs of simd/dot_scalar.h in NEON's dot products, which the including file enables. */
#ifndef QK_SIMD_DOT_NEON_H
#define QK_SIMD_DOT_NEON_H

#include "simd/neon.h"

/* The instruction takes both sides as signed. */
QK_INLINE Vec dot_add_nibbles(Vec partial, Vec codes, Vec inputs)
{
    return vreinterpretq_u32_s32(vdotq_s32(
        vreinterpretq_s32_u32(partial), vreinterpretq_s8_u32(codes), vreinterpretq_s8_u32(inputs)));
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
