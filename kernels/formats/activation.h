/*
 * The sigmoid and tanh of qtorch-plus. The input's code as a posit with no exponent bits is widened
 * to 16 bits; inverting the top one and shifting right by two gives the sigmoid's code. That is a
 * linear function of the input's code, so codes are kept here as floats.
 */
#ifndef QK_FORMATS_ACTIVATION_H
#define QK_FORMATS_ACTIVATION_H

#include "formats/posit.h"

/* The shift loses no bit of a code this long. */
#define ACTIVATION_EXACT_BITS 14

/* A float whose neighbours lie `step` away, so that adding to it rounds to steps. */
QK_INLINE Vec activation_counter(uint32_t step)
{
    return vec_splat((step + (FLOAT32_FRACTION_BITS << FLOAT32_FRACTION_BITS)) | FLOAT32_QUIET);
}

/*
 * The code of the posit nearest to magnitude / 2^power, scaled so that the code of one is 2^power.
 * Up to there, codes count steps of minpos. Beyond, they count down from the top in the same steps,
 * to the mirror image of the value's bits about those of one.
 */
QK_INLINE Vec activation_code(Posit format, Vec magnitude, int32_t power)
{
    Vec one = vec_splat(float32_power_bits(power));
    uint32_t scaling = float32_power_bits(power) - FLOAT32_ONE;
    Vec inside = vec_min(vec_max(magnitude, vec_splat(format.smallest + scaling)),
                         vec_splat(format.largest + scaling));
    Vec mirrored = vec_subtract(vec_add(one, one), inside);
    Vec counter = activation_counter(format.smallest + scaling);
    Vec count = vec_add_float(counter, vec_min(inside, one));
    count = vec_subtract_float(count, vec_min(mirrored, one));
    return vec_subtract_float(count, vec_subtract_float(counter, one));
}

/* The magnitude of what the shift leaves of the code of `x`. It rounds toward -infinity. */
QK_INLINE Vec activation_magnitude(Posit format, Vec x, int32_t power)
{
    Vec code = activation_code(format, bits_magnitude(x), power);
    if (format.word_bits <= ACTIVATION_EXACT_BITS)
        return code;
    uint32_t step = float32_power_bits(power + 2 - ACTIVATION_EXACT_BITS);
    /* Codes are whole quarters of a step, so this makes the nearest step the one below. */
    Vec nudge = vec_or(vec_splat_float(0.375F * float32_from_bits(step)), bits_sign(x));
    Vec counter = activation_counter(step);
    return vec_subtract_float(vec_add_float(vec_subtract_float(code, nudge), counter), counter);
}

QK_INLINE Vec posit_sigmoid(Posit format, Vec x)
{
    Vec code = posit_signed(activation_magnitude(format, x, 0), x);
    Vec quarter = vec_multiply_float(code, vec_splat_float(0.25F));
    return vec_clear(vec_add_float(quarter, vec_splat_float(0.5F)),
                     posit_is_nar(bits_magnitude(x)));
}

/* tanh is 2 sigmoid(2x) - 1, which leaves the code of 2x; or -1 where 2x is not finite. */
QK_INLINE Vec activation_finish_tanh(Vec magnitude, Vec x)
{
    Vec is_nar = vec_less(vec_splat(float32_power_bits(127) - 1), bits_magnitude(x));
    return vec_select(is_nar, vec_splat_float(-1), posit_signed(magnitude, x));
}

QK_INLINE Vec posit_tanh(Posit format, Vec x)
{
    return activation_finish_tanh(activation_magnitude(format, x, -1), x);
}

/* Pushes the shoulders of the curve outward, where the plain form is furthest from tanh. */
QK_INLINE Vec posit_tanh_enhanced(Posit format, Vec x)
{
    Vec plain = activation_magnitude(format, x, -1);
    Vec push = vec_and(vec_less(vec_splat_float(0.7583F), plain), vec_splat_float(0.06795F));
    return activation_finish_tanh(vec_min(vec_add_float(plain, push), vec_splat(FLOAT32_ONE)), x);
}

#endif
