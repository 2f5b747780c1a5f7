/* The formats with IEEE 754's habits: ties go to even, subnormals count, and NaN stays NaN. */
#ifndef QK_FORMATS_IEEE_H
#define QK_FORMATS_IEEE_H

#include "formats/fixed.h"
#include "formats/rounding.h"

/* Uniform in [0, 1), in steps of 2^-24. */
QK_INLINE Vec ieee_draw(Vec noise)
{
    Vec draw = vec_to_float(vec_shift_right(noise, vec_splat(8)));
    return vec_multiply_float(draw, vec_splat(float32_power_bits(-24)));
}

/* Rounds a count of steps to an integer. Stochastically, the fraction is the chance of going up. */
QK_INLINE Vec ieee_round_steps(Rounding rounding, Vec steps, Vec noise)
{
    if (!rounding.stochastic)
        return vec_round_float(steps);
    /* On the magnitude, where taking the floor away is exact. */
    Vec one = vec_splat(FLOAT32_ONE);
    Vec magnitude = bits_magnitude(steps);
    Vec nearest = vec_round_float(magnitude);
    Vec whole = vec_subtract_float(nearest, vec_and(vec_less_float(magnitude, nearest), one));
    Vec goes_up = vec_less_float(ieee_draw(noise), vec_subtract_float(magnitude, whole));
    return vec_or(vec_add_float(whole, vec_and(goes_up, one)), bits_sign(steps));
}

/* The reciprocal of a power of two from 2^-126 to 2^126. */
QK_INLINE Vec ieee_invert_power(Vec power)
{
    return vec_subtract(vec_splat(2 * FLOAT32_ONE), power);
}

QK_INLINE Vec ieee_float_round_normal(IeeeFloat format, Vec magnitude, Vec noise)
{
    if (format.rounding.stochastic)
        return rounding_apply(format.rounding, magnitude, noise);
    uint32_t dropped = format.rounding.dropped;
    Vec last = vec_shift_right(magnitude, vec_splat(format.dropped_count));
    Vec increment = vec_add(vec_splat(dropped / 2), vec_and(last, vec_splat(dropped & 1)));
    return vec_clear(vec_add(magnitude, increment), vec_splat(dropped));
}

QK_INLINE Vec ieee_float_round_subnormal(IeeeFloat format, Vec magnitude, Vec noise)
{
    Vec step = vec_splat(format.step);
    if (format.rounding.stochastic) {
        Vec steps = vec_multiply_float(magnitude, ieee_invert_power(step));
        return vec_multiply_float(ieee_round_steps(format.rounding, steps, noise), step);
    }
    /* Floats of this size lie one step apart, so the addition does the rounding. */
    Vec shift = vec_add(step, vec_splat(FLOAT32_FRACTION_BITS << FLOAT32_FRACTION_BITS));
    return vec_subtract_float(vec_add_float(magnitude, shift), shift);
}

/* Every NaN becomes the quiet one, with its sign. */
QK_INLINE Vec ieee_float_round(IeeeFloat format, Vec x, Vec noise)
{
    Vec magnitude = bits_magnitude(x);
    Vec rounded = vec_select(vec_less(magnitude, vec_splat(format.smallest)),
                             ieee_float_round_subnormal(format, magnitude, noise),
                             ieee_float_round_normal(format, magnitude, noise));
    rounded = vec_select(vec_less(vec_splat(format.largest), rounded), vec_splat(format.overflow),
                         rounded);
    rounded = vec_select(bits_is_nan(x), vec_splat(FLOAT32_NAN), rounded);
    Vec result = vec_or(rounded, bits_sign(x));
    return format.unsigned_zero ? vec_unless_zero(result, rounded) : result;
}

/* Clamping first keeps the count of steps finite. Adding zero leaves two's complement one zero. */
QK_INLINE Vec ieee_fixed_round(Fixed format, Rounding rounding, Vec x, Vec noise)
{
    Vec steps = vec_multiply_float(fixed_clamp(format, x), vec_splat_float(format.steps_per_unit));
    Vec result =
        vec_multiply_float(ieee_round_steps(rounding, steps, noise), vec_splat_float(format.step));
    return vec_add_float(result, vec_splat(0));
}

/*
 * The step is P * 2^(2 - word_bits), which float32 may lack, so it is applied as two factors. A
 * maximum that is not finite makes 2 / P zero and P infinite, and so the whole block NaN.
 */
QK_INLINE Vec ieee_block_round(Block format, Vec maximum, Vec x, Vec noise)
{
    Vec power = vec_and(maximum, vec_splat(FLOAT32_EXPONENT));
    power = vec_max(power, vec_splat(float32_power_bits(-126)));
    Vec steps = vec_multiply_float(x, vec_subtract(vec_splat(FLOAT32_INFINITY), power));
    steps = vec_multiply_float(steps, vec_splat(float32_power_bits(format.word_bits - 3)));

    float most = (float)((1 << (format.word_bits - 1)) - 1);
    steps = vec_clamp_float(ieee_round_steps(format.rounding, steps, noise), vec_splat_float(-most),
                            vec_splat_float(most));
    Vec fraction = vec_multiply_float(steps, vec_splat(float32_power_bits(2 - format.word_bits)));
    return vec_multiply_float(fraction, power);
}

/* `found` is what qtorch-plus's rules give for `x`. Zeros and NaN stay as they are instead. */
QK_INLINE Vec ieee_table_correct(Vec x, Vec found)
{
    return vec_select(vec_less_float(vec_splat(0), bits_magnitude(x)), found, x);
}

#endif
