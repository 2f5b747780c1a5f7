/*
 * Posits. Without its bias, a float32's magnitude reads as regime number, exponent and fraction,
 * which is a posit's order too. So rounding is a matter of how many low bits the regime displaces.
 */
#ifndef QK_FORMATS_POSIT_H
#define QK_FORMATS_POSIT_H

#include "formats/rounding.h"

/* Rounds a magnitude within the format's range, less the bits of 1. Ties go to the even code. */
QK_INLINE Vec posit_round_unbiased(Posit format, Vec unbiased)
{
    Vec one = vec_splat(1);
    Vec below_one = vec_less(unbiased, vec_splat(0));

    /* `extra` is the regime's length beyond its least, two bits. */
    Vec tail_bits = vec_splat(FLOAT32_FRACTION_BITS + format.exponent_bits);
    Vec extra = vec_shift_right(vec_xor(unbiased, below_one), tail_bits);
    Vec room = vec_splat(format.word_bits < 3 ? 0 : format.word_bits - 3);
    Vec kept = vec_subtract(room, vec_min(extra, room));
    Vec dropped_count = vec_subtract(tail_bits, kept);
    Vec dropped = vec_subtract(vec_shift_left(one, dropped_count), one);

    /* With nothing kept, the code ends in the regime's last bit, which is set below one. */
    Vec last = vec_select(vec_equal(kept, vec_splat(0)), below_one,
                          vec_shift_right(unbiased, dropped_count));
    Vec increment = vec_add(vec_shift_right(dropped, one), vec_and(last, one));
    return vec_clear(vec_add(unbiased, increment), dropped);
}

/* The nearest positive posit. */
QK_INLINE Vec posit_round_magnitude(Posit format, Vec magnitude)
{
    Vec bias = vec_splat(FLOAT32_ONE);
    Vec inside = vec_min(vec_max(magnitude, vec_splat(format.smallest)), vec_splat(format.largest));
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

QK_INLINE Vec posit_round(Posit format, Vec x)
{
    Vec scale = vec_splat_float(format.scale);
    Vec scaled = vec_multiply_float(x, scale);
    Vec magnitude = bits_magnitude(scaled);
    Vec result = format.is_wide ? posit_round_magnitude_wide(format, magnitude)
                                : posit_round_magnitude(format, magnitude);
    result = vec_clear(vec_or(result, bits_sign(scaled)), vec_equal(magnitude, vec_splat(0)));
    result = vec_select(posit_is_nar(magnitude), vec_splat(format.nar), result);
    return vec_divide_float(result, scale);
}

/*
 * The posit(16, 0) code of a positive value that has one. Below one it is value * 2^14. From one
 * on, with value = significand * 2^e, it is 2^15 - (3 - significand) * 2^(13 - e).
 */
QK_INLINE Vec posit_code(Vec value)
{
    Vec exponent = vec_shift_right(value, vec_splat(FLOAT32_FRACTION_BITS));
    Vec significand =
        vec_or(vec_and(value, vec_splat(FLOAT32_FRACTION)), vec_splat(1U << FLOAT32_FRACTION_BITS));
    Vec bias = vec_splat(FLOAT32_BIAS);
    Vec under = vec_subtract(bias, vec_min(exponent, bias));
    Vec over = vec_subtract(vec_max(exponent, bias), bias);

    Vec small = vec_shift_right(significand, vec_add(under, vec_splat(FLOAT32_FRACTION_BITS - 14)));
    Vec gap = vec_subtract(vec_splat(3U << FLOAT32_FRACTION_BITS), significand);
    gap = vec_shift_right(gap, vec_add(over, vec_splat(FLOAT32_FRACTION_BITS - 13)));
    return vec_select(vec_less(exponent, bias), small, vec_subtract(vec_splat(0x8000), gap));
}

/* Inverts the top bit of the code and shifts it right by two. `format` has no exponent bits. */
QK_INLINE Vec posit_sigmoid(Posit format, Vec x)
{
    Vec magnitude = bits_magnitude(x);
    Vec code = posit_code(posit_round_magnitude(format, magnitude));
    code = vec_clear(code, vec_equal(magnitude, vec_splat(0)));
    Vec top = vec_splat(0x8000);
    Vec inverted =
        vec_select(vec_less(x, vec_splat(0)), vec_subtract(top, code), vec_add(top, code));
    Vec shifted = vec_shift_right(vec_clear(inverted, posit_is_nar(magnitude)), vec_splat(2));
    return vec_multiply_float(vec_to_float(shifted), vec_splat(float32_power_bits(-14)));
}

QK_INLINE Vec posit_tanh(Posit format, Vec x)
{
    Vec sigmoid = posit_sigmoid(format, vec_add_float(x, x));
    return vec_subtract_float(vec_add_float(sigmoid, sigmoid), vec_splat(FLOAT32_ONE));
}

/* Pushes the shoulders of the curve outward, where the plain form is furthest from tanh. */
QK_INLINE Vec posit_tanh_enhanced(Posit format, Vec x)
{
    Vec plain = posit_tanh(format, x);
    Vec magnitude = bits_magnitude(plain);
    Vec push = vec_and(vec_less(vec_splat_float(0.7583F), magnitude), vec_splat_float(0.06795F));
    return vec_or(vec_min(vec_add_float(magnitude, push), vec_splat(FLOAT32_ONE)),
                  bits_sign(plain));
}

#endif
