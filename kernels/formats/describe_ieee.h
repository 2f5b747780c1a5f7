/* As formats/describe.h, for the IEEE dialect. */
#ifndef QK_FORMATS_DESCRIBE_IEEE_H
#define QK_FORMATS_DESCRIBE_IEEE_H

#include "formats/describe.h"

/* At most one of these is set. */
enum { FLOAT_SPECIALS = QK_FLOAT_ONE_NAN | QK_FLOAT_ALL_FINITE | QK_FLOAT_UNSIGNED_ZERO };

QK_INLINE void ieee_float_describe_top(int32_t bias, uint32_t flags, IeeeFloat *format)
{
    uint32_t last_bit = format->rounding.dropped + 1;
    if (flags & QK_FLOAT_ALL_FINITE) {
        format->largest = float32_power_bits(bias + 2) - last_bit;
        format->overflow = format->largest;
    } else if (flags & QK_FLOAT_UNSIGNED_ZERO) {
        format->largest = float32_power_bits(bias + 1) - last_bit;
        format->overflow = FLOAT32_NAN;
    } else if (flags & QK_FLOAT_ONE_NAN) {
        format->largest = float32_power_bits(bias + 2) - 2 * last_bit;
        format->overflow = FLOAT32_NAN;
    } else {
        format->largest = float32_power_bits(bias + 1) - last_bit;
        format->overflow = FLOAT32_INFINITY;
    }
    if (flags & QK_FLOAT_SATURATE)
        format->overflow = format->largest;
}

QK_INLINE bool ieee_float_describe(int32_t exponent_bits, int32_t mantissa_bits, uint32_t flags,
                                   const uint64_t *seed, IeeeFloat *format)
{
    uint32_t specials = flags & FLOAT_SPECIALS;
    /* Numbers in the top exponent of eight bits would be beyond float32. */
    int32_t most_exponent_bits = specials ? 7 : 8;
    /* With no mantissa, ties go by float32's exponent, which is even only where an odd bias's is.
     */
    int32_t least_mantissa_bits = flags & QK_FLOAT_UNSIGNED_ZERO ? 1 : 0;
    if (exponent_bits < 2 || exponent_bits > most_exponent_bits ||
        mantissa_bits < least_mantissa_bits || mantissa_bits > FLOAT32_FRACTION_BITS ||
        (specials & (specials - 1)))
        return false;
    int32_t bias = (1 << (exponent_bits - 1)) - 1;
    format->unsigned_zero = flags & QK_FLOAT_UNSIGNED_ZERO;
    int32_t lowest = 1 - bias - format->unsigned_zero;
    format->rounding = rounding_describe(mantissa_bits, seed);
    format->dropped_count = (uint32_t)(FLOAT32_FRACTION_BITS - mantissa_bits);
    format->smallest = exponent_bits == 8 ? 0 : float32_power_bits(lowest);
    format->step = exponent_bits == 8 ? FLOAT32_ONE : float32_power_bits(lowest - mantissa_bits);
    ieee_float_describe_top(bias, flags, format);
    return true;
}

QK_INLINE bool ieee_fixed_describe(int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                                   Fixed *format)
{
    if (word_bits > 128 || !fixed_describe(word_bits, fraction_bits, flags, format) ||
        format->high == INFINITY)
        return false;
    /* Where the last code is no float32, it was rounded up out of the range. */
    if (word_bits > FLOAT32_FRACTION_BITS + 2) {
        format->high = float32_from_bits(float32_to_bits(format->high) - 1);
        format->low = flags & QK_FIXED_SYMMETRIC ? -format->high : format->low;
    }
    return true;
}

QK_INLINE bool ieee_block_describe(int32_t word_bits, const uint64_t *seed, Block *format)
{
    if (word_bits < 2 || word_bits > 24)
        return false;
    format->rounding = rounding_describe(0, seed);
    format->largest_fraction = 0;
    format->word_bits = word_bits;
    format->is_ieee = true;
    return true;
}

QK_INLINE bool ieee_posit_describe(int32_t word_bits, int32_t exponent_bits, float scale,
                                   Posit *format)
{
    if (word_bits < 2 || word_bits > 16 || exponent_bits < 0 || exponent_bits > 16)
        return false;
    /* For a float32, exponent bits beyond eight only repeat the regime, and use up the word. */
    if (exponent_bits > 8) {
        word_bits = word_bits - (exponent_bits - 8) < 2 ? 2 : word_bits - (exponent_bits - 8);
        exponent_bits = 8;
    }
    int32_t top = (word_bits - 2) << exponent_bits;
    format->word_bits = (uint32_t)word_bits;
    format->exponent_bits = (uint32_t)exponent_bits;
    format->is_wide = top > 126;
    /* No float32 lies below 2^-149, so a lower bound need not be exact. */
    format->smallest = float32_power_bits(top > 150 ? -150 : -top);
    format->largest = format->is_wide ? FLOAT32_INFINITY : float32_power_bits(top);
    format->scale = scale;
    format->nar = FLOAT32_NAN;
    return true;
}

#endif
