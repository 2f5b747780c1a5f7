/*
 * Posits. Without its bias, a float32's magnitude reads as regime number, exponent and fraction,
 * which is a posit's order too. So rounding is a matter of how many low bits the regime displaces.
 */
#ifndef QK_FORMATS_POSIT_H
#define QK_FORMATS_POSIT_H

#include "formats/rounding.h"

/* Rounds a magnitude from minpos to just below maxpos, less the bits of 1. Ties go to even codes.
 */
QK_INLINE Vec posit_round_unbiased(Posit format, Vec unbiased)
{
    uint32_t tail_bits = FLOAT32_FRACTION_BITS + format.exponent_bits;
    uint32_t room = format.word_bits < 3 ? 0 : format.word_bits - 3;
    /* `extra` is the regime's length beyond its least, two bits. */
    Vec extra = vec_shift_right(vec_xor(unbiased, vec_sign_mask(unbiased)), vec_splat(tail_bits));
    Vec step = vec_shift_left(vec_splat(1U << (tail_bits - room)), extra);

    /* Where the regime fills a word of even length, the code is odd if the regime's number is not.
     */
    Vec parities = vec_xor(unbiased, vec_splat((~format.word_bits & 1) << tail_bits));
    Vec one = vec_splat(1);
    Vec dropped = vec_subtract(step, one);
    Vec increment = vec_add(vec_shift_right(dropped, one), vec_min(vec_and(parities, step), one));
    return vec_clear(vec_add(unbiased, increment), dropped);
}

/* The nearest positive posit. */
QK_INLINE Vec posit_round_magnitude(Posit format, Vec magnitude)
{
    Vec bias = vec_splat(FLOAT32_ONE);
    Vec inside =
        vec_max(vec_min(magnitude, vec_splat(format.largest - 1)), vec_splat(format.smallest));
    return vec_add(posit_round_unbiased(format, vec_subtract(inside, bias)), bias);
}

/* The same for a wide format, where subnormals take part with their true exponents. */
QK_INLINE Vec posit_round_magnitude_wide(Posit format, Vec magnitude)
{
    Vec bias = vec_splat(FLOAT32_ONE);
    Vec least_normal = vec_splat(1U << FLOAT32_FRACTION_BITS);
    Vec normalized =
        vec_subtract(vec_to_float(magnitude), vec_splat(149U << FLOAT32_FRACTION_BITS));
    Vec inside = vec_select(vec_less(magnitude, least_normal), normalized, magnitude);
    Vec low = vec_subtract(vec_splat(format.smallest), bias);
    inside = vec_subtract(inside, bias);
    inside = vec_select(vec_less(inside, low), low, inside);
    Vec rounded = posit_round_unbiased(format, inside);

    /* A multiplication makes the subnormals, from 2^100 times their value. */
    Vec lifted = vec_add(rounded, vec_splat(float32_power_bits(100)));
    Vec tiny = vec_multiply_float(lifted, vec_splat(float32_power_bits(-100)));
    tiny = vec_and(tiny, vec_less(vec_splat(0), lifted));
    return vec_select(vec_less(rounded, vec_subtract(least_normal, bias)), tiny,
                      vec_add(rounded, bias));
}

QK_INLINE Vec posit_is_nar(Vec magnitude)
{
    return vec_less(vec_splat(FLOAT32_LARGEST), magnitude);
}

/* Gives `magnitude` the sign of `x`, but makes +0 of either zero. */
QK_INLINE Vec posit_signed(Vec magnitude, Vec x)
{
    return vec_unless_zero(vec_or(magnitude, bits_sign(x)), bits_magnitude(x));
}

QK_INLINE Vec posit_round_unscaled(Posit format, Vec x)
{
    Vec magnitude = bits_magnitude(x);
    Vec result = format.is_wide ? posit_round_magnitude_wide(format, magnitude)
                                : posit_round_magnitude(format, magnitude);
    return vec_select(posit_is_nar(magnitude), vec_splat(format.nar), posit_signed(result, x));
}

QK_INLINE Vec posit_round(Posit format, Vec x)
{
    Vec scale = vec_splat_float(format.scale);
    return vec_divide_float(posit_round_unscaled(format, vec_multiply_float(x, scale)), scale);
}

#endif
