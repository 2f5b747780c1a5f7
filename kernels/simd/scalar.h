/*
 * The vector verbs with one lane, valid as C and as CUDA. This file defines what each verb means;
 * every other header in this folder gives the same bits in each of its lanes.
 *
 * A Vec is 32 bits a lane. Verbs named `float` read them as float32, the rest as integers.
 * Comparisons give a mask: all ones or all zeros.
 */
#ifndef QK_SIMD_SCALAR_H
#define QK_SIMD_SCALAR_H

#include "formats/float16.h"

#include <stdbool.h>
#include <stddef.h>

typedef uint32_t Vec;
enum { VEC_LANES = 1, VEC_BATCH = 1 };

/* Touches only the first `available` (at least 1) elements. Lanes beyond them load as zero. */
QK_INLINE Vec vec_load(const float *source, size_t available)
{
    (void)available;
    return float32_to_bits(*source);
}

QK_INLINE void vec_store(float *target, size_t available, Vec value)
{
    (void)available;
    *target = float32_from_bits(value);
}

/* Stores a byte for each lane: 0 where `a` and `b` have the same bits, and else 1. */
QK_INLINE void vec_store_flags(uint8_t *target, size_t available, Vec a, Vec b)
{
    (void)available;
    *target = a != b;
}

/* These move whole vectors of narrower unsigned integers. A lane that is stored must fit. */
QK_INLINE Vec vec_load_bytes(const uint8_t *source)
{
    return *source;
}

QK_INLINE void vec_store_bytes(uint8_t *target, Vec value)
{
    *target = (uint8_t)value;
}

/* Stores VEC_BATCH vectors, one after another. */
QK_INLINE void vec_store_batch_bytes(uint8_t *target, const Vec values[VEC_BATCH])
{
    vec_store_bytes(target, values[0]);
}

QK_INLINE Vec vec_load_halves(const uint16_t *source)
{
    return *source;
}

QK_INLINE void vec_store_halves(uint16_t *target, Vec value)
{
    *target = (uint16_t)value;
}

/* Whole vectors again, as float32 in the lanes. Storing rounds to nearest, ties to even. */
QK_INLINE Vec vec_load_float16(const uint16_t *source)
{
    return float16_widen(*source);
}

QK_INLINE void vec_store_float16(uint16_t *target, Vec value)
{
    *target = float16_narrow(value);
}

QK_INLINE Vec vec_splat(uint32_t bits)
{
    return bits;
}

QK_INLINE Vec vec_splat_float(float value)
{
    return float32_to_bits(value);
}

/* first, first + 1, ... */
QK_INLINE Vec vec_count_from(uint32_t first)
{
    return first;
}

QK_INLINE Vec vec_and(Vec a, Vec b)
{
    return a & b;
}

QK_INLINE Vec vec_or(Vec a, Vec b)
{
    return a | b;
}

QK_INLINE Vec vec_xor(Vec a, Vec b)
{
    return a ^ b;
}

QK_INLINE Vec vec_clear(Vec a, Vec bits)
{
    return a & ~bits;
}

/* `a` where `magnitude`, whose top bit is clear, is not zero; and else zero. */
QK_INLINE Vec vec_unless_zero(Vec a, Vec magnitude)
{
    return magnitude ? a : 0;
}

/* `magnitude`, whose top bit is clear, with the top bit of `a`. */
QK_INLINE Vec vec_with_sign(Vec magnitude, Vec a)
{
    return magnitude | (a & FLOAT32_SIGN);
}

QK_INLINE Vec vec_select(Vec mask, Vec where_set, Vec where_clear)
{
    return (mask & where_set) | (~mask & where_clear);
}

/* Shift counts are below 32. Shifting right brings in zeros. */
QK_INLINE Vec vec_shift_left(Vec a, Vec count)
{
    return a << count;
}

QK_INLINE Vec vec_shift_right(Vec a, Vec count)
{
    return a >> count;
}

/* A mask of the top bit. */
QK_INLINE Vec vec_sign_mask(Vec a)
{
    return 0 - (a >> 31);
}

/* Integer arithmetic wraps. */
QK_INLINE Vec vec_add(Vec a, Vec b)
{
    return a + b;
}

QK_INLINE Vec vec_subtract(Vec a, Vec b)
{
    return a - b;
}

QK_INLINE Vec vec_multiply(Vec a, Vec b)
{
    return a * b;
}

/* Minima and maxima are unsigned, unless they say otherwise. */
QK_INLINE Vec vec_min(Vec a, Vec b)
{
    return a < b ? a : b;
}

QK_INLINE Vec vec_min_signed(Vec a, Vec b)
{
    return (int32_t)a < (int32_t)b ? a : b;
}

QK_INLINE Vec vec_max(Vec a, Vec b)
{
    return a > b ? a : b;
}

QK_INLINE Vec vec_max_signed(Vec a, Vec b)
{
    return (int32_t)a > (int32_t)b ? a : b;
}

QK_INLINE uint32_t vec_max_of_lanes(Vec a)
{
    return a;
}

/* Lane n is the maximum of the lanes of vectors[n]. */
QK_INLINE Vec vec_max_of_each(const Vec vectors[VEC_LANES])
{
    return vectors[0];
}

QK_INLINE Vec vec_equal(Vec a, Vec b)
{
    return a == b ? UINT32_MAX : 0;
}

/* Signed. */
QK_INLINE Vec vec_less(Vec a, Vec b)
{
    return (int32_t)a < (int32_t)b ? UINT32_MAX : 0;
}

/* False where either is NaN. */
QK_INLINE Vec vec_less_float(Vec a, Vec b)
{
    return float32_from_bits(a) < float32_from_bits(b) ? UINT32_MAX : 0;
}

QK_INLINE Vec vec_add_float(Vec a, Vec b)
{
    return float32_to_bits(float32_from_bits(a) + float32_from_bits(b));
}

QK_INLINE Vec vec_subtract_float(Vec a, Vec b)
{
    return float32_to_bits(float32_from_bits(a) - float32_from_bits(b));
}

QK_INLINE Vec vec_multiply_float(Vec a, Vec b)
{
    return float32_to_bits(float32_from_bits(a) * float32_from_bits(b));
}

/*
 * a * power + b, where `power` is a power of two. A target may fuse the two steps, so `b` must be
 * large enough to absorb a product that underflows, and too small to undo one that overflows.
 */
QK_INLINE Vec vec_scale_add_float(Vec a, Vec power, Vec b)
{
    return vec_add_float(vec_multiply_float(a, power), b);
}

/* a * b + c. This is the one verb whose bits differ: every other target rounds it only once. */
QK_INLINE Vec vec_multiply_add_float(Vec a, Vec b, Vec c)
{
    return vec_add_float(vec_multiply_float(a, b), c);
}

QK_INLINE Vec vec_divide_float(Vec a, Vec b)
{
    return float32_to_bits(float32_from_bits(a) / float32_from_bits(b));
}

/* From a signed integer. */
QK_INLINE Vec vec_to_float(Vec a)
{
    return float32_to_bits((float)(int32_t)a);
}

/* To an integer, ties to even. Adding 2^23 leaves no room for a fraction, and needs no libm. */
QK_INLINE Vec vec_round_float(Vec a)
{
    Vec magnitude = a & FLOAT32_MAGNITUDE;
    Vec integral = float32_power_bits(FLOAT32_FRACTION_BITS);
    Vec shift = integral & vec_less(magnitude, integral);
    return vec_subtract_float(vec_add_float(magnitude, shift), shift) | (a & FLOAT32_SIGN);
}

/* NaN passes through. The bounds are numbers, and in order. */
QK_INLINE Vec vec_clamp_float(Vec a, Vec low, Vec high)
{
    return vec_select(vec_less_float(a, low), low, vec_select(vec_less_float(high, a), high, a));
}

/* Whether a mask is set in any lane. */
QK_INLINE bool vec_any(Vec mask)
{
    return mask != 0;
}

/* table[index], below `size`, which is a constant power of two. Sixteen entries may be read. */
QK_INLINE Vec vec_lookup(const uint32_t *table, uint32_t size, Vec index)
{
    (void)size;
    return table[index];
}

/* Looks up VEC_BATCH vectors of indices, which have a byte each and are below 16. */
QK_INLINE void vec_lookup_batch(const uint32_t table[16], const uint8_t *indices,
                                Vec found[VEC_BATCH])
{
    found[0] = table[*indices];
}

#endif
