/*
 * Verbs for dot products of bytes, with one lane. This file defines what each means.
 *
 * A lane of `codes` has four unsigned bytes, and a lane of `inputs` four signed ones.
 */
#ifndef QK_SIMD_DOT_SCALAR_H
#define QK_SIMD_DOT_SCALAR_H

#include "simd/scalar.h"

/* Adds the four products. */
QK_INLINE Vec dot_add_bytes(Vec sum, Vec codes, Vec inputs)
{
    for (uint32_t shift = 0; shift < 32; shift += 8)
        sum += (codes >> shift & 0xff) * (((inputs >> shift & 0xff) ^ 0x80) - 0x80);
    return sum;
}

/*
 * The same for codes below 16, into a partial sum of the target's own form. That starts as zero,
 * takes at most eight additions, and is read through dot_of_nibbles.
 */
QK_INLINE Vec dot_add_nibbles(Vec partial, Vec codes, Vec inputs)
{
    return dot_add_bytes(partial, codes, inputs);
}

QK_INLINE Vec dot_of_nibbles(Vec partial)
{
    return partial;
}

#endif
