/* The arithmetic that qtorch has on CUDA only. The rest is in formats/. */
#ifndef QK_CUDA_ARITHMETIC_H
#define QK_CUDA_ARITHMETIC_H

#include "simd/scalar.h"

#include "formats/fixed.h"
#include "formats/rounding.h"

/* To the nearest step, with ties away from zero. */
QK_INLINE Vec fixed_round_away(Fixed format, Vec x)
{
    Vec exact = vec_multiply_float(x, vec_splat_float(format.steps_per_unit));
    Vec steps = vec_round_float(bits_magnitude(exact));
    Vec fell_from_tie =
        vec_equal(vec_subtract_float(bits_magnitude(exact), steps), vec_splat_float(0.5F));
    steps = vec_add_float(steps, vec_and(fell_from_tie, vec_splat(FLOAT32_ONE)));
    return vec_multiply_float(vec_or(steps, bits_sign(exact)), vec_splat_float(format.step));
}

/* A simulated block is fixed point. Its step can lie beyond float32's range, so it has two factors.
 */
typedef struct {
    Fixed outer;
    Fixed inner;
} Simulated;

QK_INLINE Fixed fixed_of_step(int32_t exponent)
{
    Fixed format;
    memset(&format, 0, sizeof format);
    format.steps_per_unit = float32_from_bits(float32_power_bits(-exponent));
    format.step = float32_from_bits(float32_power_bits(exponent));
    return format;
}

/* `maximum` is the bits of the largest magnitude. */
QK_INLINE Simulated simulated_describe(uint32_t maximum, int32_t word_bits)
{
    int32_t exponent = (int32_t)(maximum >> FLOAT32_FRACTION_BITS) - FLOAT32_BIAS + 2 - word_bits;
    Simulated format = {fixed_of_step(exponent / 2), fixed_of_step(exponent - exponent / 2)};
    return format;
}

QK_INLINE Vec simulated_round(Simulated format, Vec x, bool stochastic, Vec noise)
{
    Vec scaled = vec_multiply_float(x, vec_splat_float(format.outer.steps_per_unit));
    Vec rounded = stochastic ? fixed_round_stochastic(format.inner, scaled, noise)
                             : fixed_round_away(format.inner, scaled);
    return vec_multiply_float(rounded, vec_splat_float(format.outer.step));
}

#endif
