/*
 * Block floating point. With P the block's largest magnitude cut to a power of two, adding 6P puts
 * every element in the binade from 4P to 8P, where shortening the fraction gives one common step.
 */
#ifndef QK_FORMATS_BLOCK_H
#define QK_FORMATS_BLOCK_H

#include "formats/rounding.h"

/* 8P overflows from this exponent on, so such blocks are rounded at a smaller size. */
#define BLOCK_HUGE_EXPONENT 125
#define BLOCK_SHRINK_EXPONENT 3

/* What the elements of one block share. */
typedef struct {
    Vec shrink; /* 1, but for huge blocks */
    Vec expand;
    Vec offset; /* 6P, shrunk */
    Vec power;  /* P */
} BlockScale;

/* `maximum` is the largest magnitude by its bits, so NaN counts as above infinity. */
QK_INLINE BlockScale block_scale(Vec maximum)
{
    Vec power = vec_and(maximum, vec_splat(FLOAT32_EXPONENT));
    Vec is_huge = vec_less(vec_splat(float32_power_bits(BLOCK_HUGE_EXPONENT - 1)), power);
    Vec shift = vec_and(is_huge, vec_splat(BLOCK_SHRINK_EXPONENT << FLOAT32_FRACTION_BITS));

    BlockScale scale;
    scale.shrink = vec_subtract(vec_splat(FLOAT32_ONE), shift);
    scale.expand = vec_add(vec_splat(FLOAT32_ONE), shift);
    scale.offset = vec_multiply_float(vec_multiply_float(power, scale.shrink), vec_splat_float(6));
    scale.power = power;
    return scale;
}

QK_INLINE Vec block_round(Block format, BlockScale scale, Vec x, Vec noise)
{
    Vec moved = vec_add_float(vec_multiply_float(x, scale.shrink), scale.offset);
    /* Keeps a NaN's payload from carrying into the sign. */
    Vec ceiling = vec_splat(FLOAT32_MAGNITUDE & ~format.rounding.dropped);
    Vec rounded = rounding_apply(format.rounding, bits_magnitude(moved), noise);
    rounded = vec_or(vec_min(rounded, ceiling), bits_sign(moved));
    Vec result = vec_multiply_float(vec_subtract_float(rounded, scale.offset), scale.expand);

    Vec overflows =
        vec_less(vec_or(scale.power, vec_splat(FLOAT32_FRACTION)), bits_magnitude(result));
    Vec largest = vec_or(scale.power, vec_splat(format.largest_fraction));
    return vec_select(overflows, vec_or(largest, bits_sign(result)), result);
}

/* Whether block_round_ordinary can stand in: the maximum is zero, or normal and not huge. */
QK_INLINE bool block_is_ordinary(uint32_t maximum)
{
    return maximum == 0 ||
           (maximum > FLOAT32_FRACTION && maximum < float32_power_bits(BLOCK_HUGE_EXPONENT));
}

/* Here the moved value is positive, and no result lies between the largest one and 2P. */
QK_INLINE Vec block_round_ordinary(Block format, Vec maximum, Vec x, Vec noise)
{
    Vec power = vec_and(maximum, vec_splat(FLOAT32_EXPONENT));
    Vec offset = vec_multiply_float(power, vec_splat_float(6));
    Vec largest = vec_or(power, vec_splat(format.largest_fraction));
    Vec rounded = rounding_apply(format.rounding, vec_add_float(x, offset), noise);
    return vec_clamp_float(vec_subtract_float(rounded, offset),
                           vec_or(largest, vec_splat(FLOAT32_SIGN)), largest);
}

#endif
