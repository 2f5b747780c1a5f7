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

QK_INLINE Vec posit_round_unscaled(Posit format, Vec x)
{
    Vec magnitude = bits_magnitude(x);
    Vec result = format.is_wide ? posit_round_magnitude_wide(format, magnitude)
                                : posit_round_magnitude(format, magnitude);
    result = vec_clear(vec_or(result, bits_sign(x)), vec_equal(magnitude, vec_splat(0)));
    return vec_select(posit_is_nar(magnitude), vec_splat(format.nar), result);
}

QK_INLINE Vec posit_round(Posit format, Vec x)
{
    Vec scale = vec_splat_float(format.scale);
    return vec_divide_float(posit_round_unscaled(format, vec_multiply_float(x, scale)), scale);
}

/*
 * The code of the nearest positive posit that has no exponent bits. Up to one, codes count steps
 * of minpos. Beyond, they count down from the top in the same steps, to the mirror image of the
 * value's bits about those of one. A float addition does the counting, and the rounding with it.
 */
QK_INLINE Vec posit_code(Posit format, Vec magnitude)
{
    Vec inside = vec_min(vec_max(magnitude, vec_splat(format.smallest)), vec_splat(format.largest));
    Vec minus_mirrored = vec_subtract(vec_splat(FLOAT32_SIGN + 2 * FLOAT32_ONE), inside);
    Vec distance = vec_select(vec_less(vec_splat(FLOAT32_ONE), inside), minus_mirrored, inside);
    uint32_t counter = format.smallest + (FLOAT32_FRACTION_BITS << FLOAT32_FRACTION_BITS);
    Vec count = vec_add_float(distance, vec_splat(counter | FLOAT32_QUIET));
    return vec_and(count, vec_splat((1U << (format.word_bits - 1)) - 1));
}

/* Widens the code to 16 bits, inverts the top one and shifts right by two. No exponent bits. */
QK_INLINE Vec posit_sigmoid(Posit format, Vec x)
{
    Vec magnitude = bits_magnitude(x);
    Vec code = vec_clear(posit_code(format, magnitude), vec_equal(magnitude, vec_splat(0)));
    Vec negative = vec_sign_mask(x);
    code = vec_subtract(vec_xor(code, negative), negative);
    Vec inverted =
        vec_add(vec_shift_left(code, vec_splat(16 - format.word_bits)), vec_splat(0x8000));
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
