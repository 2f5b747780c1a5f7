/*
 * The floats and integers that scaled formats hold: their values and their codes.
 *
 * All round by one addition. Floats the size of `shift` lie one of the element's steps apart, so
 * adding it rounds, ties to even, and leaves the count of steps in the low bits.
 */
#ifndef QK_FORMATS_ELEMENT_H
#define QK_FORMATS_ELEMENT_H

#include "formats/ieee.h"

/* NaN passes through. */
QK_INLINE Vec element_clamp(Element element, Vec x)
{
    return vec_clamp_float(x, vec_splat(element.low), vec_splat(element.high));
}

/* The power of two that sets the step at `x`. An integer's is always `smallest`. */
QK_INLINE Vec element_power(Element element, uint32_t kind, Vec x)
{
    if (kind == KIND_INTEGER)
        return vec_splat(element.smallest);
    return vec_max(vec_and(x, vec_splat(FLOAT32_EXPONENT)), vec_splat(element.smallest));
}

/* 1.5 * 2^23 steps: the half leaves room for either sign. */
QK_INLINE Vec element_shift(Element element, Vec power)
{
    return vec_add(power,
                   vec_splat(element.dropped_count << FLOAT32_FRACTION_BITS | FLOAT32_QUIET));
}

QK_INLINE Vec integer_round(Element element, Vec x)
{
    Vec shift = element_shift(element, vec_splat(element.smallest));
    return vec_subtract_float(vec_add_float(element_clamp(element, x), shift), shift);
}

/* The shift is left as a product, which a target may fuse with the addition. */
QK_INLINE Vec float_round(Element element, Vec x)
{
    Vec magnitude = vec_min(bits_magnitude(x), vec_splat(element.high));
    Vec power = element_power(element, KIND_FLOAT, magnitude);
    uint32_t ratio = float32_power_bits((int32_t)element.dropped_count);
    Vec shifted = vec_scale_add_float(vec_splat(ratio), power, magnitude);
    Vec rounded = vec_scale_add_float(vec_splat(ratio | FLOAT32_SIGN), power, shifted);
    Vec result = vec_with_sign(rounded, x);
    return element.zero_sign ? result : vec_unless_zero(result, rounded);
}

QK_INLINE Vec element_round(Element element, uint32_t kind, Vec x)
{
    return kind == KIND_INTEGER ? integer_round(element, x) : float_round(element, x);
}

/* Gives a value that element_round and element_encode then take as it is. */
QK_INLINE Vec element_round_stochastic(Element element, uint32_t kind, Rounding rounding, Vec x,
                                       Vec noise)
{
    x = element_clamp(element, x);
    uint32_t precision = FLOAT32_FRACTION_BITS - element.dropped_count;
    Vec step = vec_subtract(element_power(element, kind, x),
                            vec_splat(precision << FLOAT32_FRACTION_BITS));
    Vec steps = vec_multiply_float(x, ieee_invert_power(step));
    return vec_multiply_float(ieee_round_steps(rounding, steps, noise), step);
}

QK_INLINE uint32_t element_top_bit(Element element)
{
    return 1U << (element.word_bits - 1);
}

QK_INLINE Vec integer_encode(Element element, Vec x)
{
    Vec shift = element_shift(element, vec_splat(element.smallest));
    Vec steps = vec_add_float(element_clamp(element, x), shift);
    return vec_and(vec_add(steps, vec_splat(element.zero_code)),
                   vec_splat(2 * element_top_bit(element) - 1));
}

/* Flipping the top bit of two's complement gives the code that counts from `low`. */
QK_INLINE Vec integer_decode(Element element, Vec code)
{
    uint32_t top = element_top_bit(element);
    Vec shift = element_shift(element, vec_splat(element.smallest));
    Vec shifted = vec_xor(code, vec_or(shift, vec_splat(top ^ element.zero_code)));
    return vec_subtract_float(shifted, vec_or(shift, vec_splat(top)));
}

/* `magnitude` is finite, and the code has no sign yet. */
QK_INLINE Vec float_encode_magnitude(Element element, Vec magnitude)
{
    Vec power = element_power(element, KIND_FLOAT, magnitude);
    Vec shift = element_shift(element, power);
    Vec steps = vec_subtract(vec_add_float(magnitude, shift), shift);
    Vec exponent = vec_subtract(power, vec_splat(element.smallest));
    return vec_add(steps, vec_shift_right(exponent, vec_splat(element.dropped_count)));
}

QK_INLINE Vec float_encode_sign(Element element, Vec code, Vec x)
{
    Vec sign = vec_and(vec_sign_mask(x), vec_splat(element_top_bit(element)));
    return vec_or(code, element.zero_sign ? sign : vec_unless_zero(sign, code));
}

QK_INLINE Vec float_encode(Element element, Vec x)
{
    Vec magnitude = vec_min(bits_magnitude(x), vec_splat(element.high));
    return float_encode_sign(element, float_encode_magnitude(element, magnitude), x);
}

/* `x` is a value of the format, which may be infinity or NaN. */
QK_INLINE Vec float_encode_exact(Element element, Vec x)
{
    Vec code = float_encode(element, x);
    code = vec_subtract(code, vec_equal(bits_magnitude(x), vec_splat(FLOAT32_INFINITY)));
    return vec_select(bits_is_nan(x), float_encode_sign(element, vec_splat(element.nan_code), x),
                      code);
}

/* Right for every code that is a number. Bits above the word are ignored. */
QK_INLINE Vec float_decode_finite(Element element, Vec code)
{
    Vec bits = vec_and(code, vec_splat(element_top_bit(element) - 1));
    bits = vec_shift_left(bits, vec_splat(element.dropped_count));
    Vec normal = vec_add(bits, vec_splat(element.smallest - (1U << FLOAT32_FRACTION_BITS)));
    /* This is the lesser just where the exponent is zero, and no subnormal float32 takes part. */
    Vec subnormal =
        vec_scale_add_float(normal, vec_splat_float(2), vec_splat(element.smallest | FLOAT32_SIGN));
    return vec_with_sign(vec_min(normal, subnormal),
                         vec_shift_left(code, vec_splat(32 - element.word_bits)));
}

/* Above `high`, a full exponent makes infinity of an empty mantissa and NaN of any other. */
QK_INLINE Vec float_decode(Element element, Vec code)
{
    if (element.nan_code == 0)
        return float_decode_finite(element, code);
    uint32_t top = element_top_bit(element);
    Vec is_special = vec_less(vec_splat(element.high_code), vec_and(code, vec_splat(top - 1)));
    Vec value = vec_or(float_decode_finite(element, code),
                       vec_and(is_special, vec_splat(FLOAT32_EXPONENT)));
    /* Where there is no negative zero, its code is NaN's. */
    Vec is_nan = vec_equal(value, vec_splat(element.zero_sign ? UINT32_MAX : FLOAT32_SIGN));
    return vec_or(value, vec_and(is_nan, vec_splat(FLOAT32_NAN)));
}

QK_INLINE Vec element_encode(Element element, uint32_t kind, Vec x)
{
    return kind == KIND_INTEGER ? integer_encode(element, x) : float_encode(element, x);
}

QK_INLINE Vec element_decode(Element element, uint32_t kind, Vec code)
{
    return kind == KIND_INTEGER ? integer_decode(element, code) : float_decode(element, code);
}

#endif
