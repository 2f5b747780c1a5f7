/*
 * Fixed point. qtorch adds a number from [0, 1) to the count of steps in float32, subtracts a half
 * in double, and rounds with ties to even. Both forms here give those bits without any double.
 */
#ifndef QK_FORMATS_FIXED_H
#define QK_FORMATS_FIXED_H

#include "formats/float32.h"
#include "formats/parameters.h"

/* Taking back the half that was just added is inexact only where that cannot change the integer. */
QK_INLINE Vec fixed_round_nearest(Fixed format, Vec x)
{
    Vec half = vec_splat_float(0.5F);
    Vec shifted = vec_scale_add_float(x, vec_splat_float(format.steps_per_unit), half);
    Vec steps = vec_round_float(vec_subtract_float(shifted, half));
    return vec_multiply_float(steps, vec_splat_float(format.step));
}

QK_INLINE Vec fixed_round_stochastic(Fixed format, Vec x, Vec noise)
{
    Vec shifted =
        vec_add_float(vec_multiply_float(x, vec_splat_float(format.steps_per_unit)), noise);
    Vec steps = vec_round_float(vec_subtract_float(shifted, vec_splat_float(0.5F)));

    /* In float32 the subtraction can land on a tie that is none, leaving `steps` one off the floor
     * of `shifted`. In double it does so too, but only within 2^-54 of zero. */
    Vec one = vec_splat(FLOAT32_ONE);
    Vec above = vec_add_float(steps, one);
    Vec too_low = vec_less_float(above, shifted);
    Vec too_high =
        vec_less_float(shifted, vec_subtract_float(steps, vec_splat(float32_power_bits(-54))));
    steps = vec_select(too_low, above, vec_subtract_float(steps, vec_and(too_high, one)));
    return vec_multiply_float(steps, vec_splat_float(format.step));
}

QK_INLINE Vec fixed_is_outside(Fixed format, Vec x)
{
    return vec_or(vec_less_float(x, vec_splat_float(format.low)),
                  vec_less_float(vec_splat_float(format.high), x));
}

/* NaN passes through. */
QK_INLINE Vec fixed_clamp(Fixed format, Vec x)
{
    return vec_clamp_float(x, vec_splat_float(format.low), vec_splat_float(format.high));
}

#endif
