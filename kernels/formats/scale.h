/*
 * The scales of groups, one in each lane, by the rules that qk.h gives for each qk_scaling. What is
 * stored is a byte's code, or float32 bits.
 */
#ifndef QK_FORMATS_SCALE_H
#define QK_FORMATS_SCALE_H

#include "formats/element.h"
#include "qk.h"

enum { E8M0_HIGHEST = 254, E8M0_NAN = 255 };
#define E8M0_LOWEST_BITS 0x00400000U /* 2^-127, a subnormal float32 */

/*
 * The magnitudes of a group's greatest and least elements, by their bits, so that NaN is above all.
 * A format without zero points may have the largest magnitude in either, and zero in the other.
 */
typedef struct {
    Vec positive;
    Vec negative;
} Extremes;

typedef struct {
    Vec scale;
    Vec zero_point;
} StoredScale;

/* Float32 bits. An input is multiplied or divided by `factor`, and an element by `scale`. */
typedef struct {
    Vec factor;
    Vec scale;
    Vec zero;
} GroupScale;

QK_INLINE Element scale_e4m3(void)
{
    uint32_t high = float32_to_bits(448);
    Element e4m3 = {high | FLOAT32_SIGN, high, 8,    20, float32_power_bits(-6),
                    FLOAT32_SIGN,        0x7e, 0x7f, 0};
    return e4m3;
}

/* Of a magnitude. */
QK_INLINE Vec scale_finite_or_nan(Vec scale)
{
    return vec_select(vec_less(bits_magnitude(scale), vec_splat(FLOAT32_INFINITY)), scale,
                      vec_splat(FLOAT32_NAN));
}

/* The g of QK_SCALING_NV, from the whole tensor's largest magnitude. */
QK_INLINE Vec scale_of_tensor(Element element, Vec amax)
{
    Vec scale = vec_divide_float(amax, vec_splat_float(448 * float32_from_bits(element.high)));
    return scale_finite_or_nan(vec_max(scale, vec_splat(TENSOR_SCALE_LEAST)));
}

/* Each rule adds to the fraction, and so to the exponent where that carries. */
QK_INLINE Vec scale_choose_mx(Element element, qk_scaling scaling, Vec amax)
{
    uint32_t increment = scaling == QK_SCALING_MX_FLOOR  ? 0
                         : scaling == QK_SCALING_MX_EVEN ? 1U << (element.dropped_count - 1)
                                                         : FLOAT32_FRACTION;
    uint32_t emax = (element.high >> FLOAT32_FRACTION_BITS) - FLOAT32_BIAS;
    Vec measure = amax;
    if (scaling == QK_SCALING_MX_RCEIL) {
        measure = vec_divide_float(amax, vec_splat(element.high));
        emax = 0;
    }
    Vec code =
        vec_shift_right(vec_add(measure, vec_splat(increment)), vec_splat(FLOAT32_FRACTION_BITS));
    code = vec_subtract(vec_max(code, vec_splat(emax)), vec_splat(emax));
    code = vec_and(vec_min(code, vec_splat(E8M0_HIGHEST)),
                   vec_less(vec_splat(E8M0_LOWEST_BITS), measure));
    return vec_select(bits_is_nan(amax), vec_splat(E8M0_NAN), code);
}

QK_INLINE Vec scale_choose_nv(Element element, Vec tensor_scale, Vec amax)
{
    Element e4m3 = scale_e4m3();
    Vec scale = vec_divide_float(vec_divide_float(amax, vec_splat(element.high)), tensor_scale);
    Vec clamped = vec_min(vec_max(scale, vec_splat(e4m3.smallest)), vec_splat(e4m3.high));
    return vec_select(bits_is_nan(scale), vec_splat(e4m3.nan_code),
                      float_encode_magnitude(e4m3, clamped));
}

/* The quotient can overflow where all entries are below 1. */
QK_INLINE Vec scale_choose_codebook(Element element, Vec amax)
{
    Vec scale =
        vec_min(vec_divide_float(amax, vec_splat(element.high)), vec_splat(FLOAT32_LARGEST));
    return vec_select(vec_less(amax, vec_splat(FLOAT32_INFINITY)), scale, vec_splat(FLOAT32_NAN));
}

/* A span that overflows is halved first, which for smaller ones could lose a subnormal's last bit.
 */
QK_INLINE Vec scale_of_span(Extremes extremes, float range)
{
    Vec half = vec_splat_float(0.5F);
    Vec span = vec_add_float(extremes.positive, extremes.negative);
    Vec half_span = vec_add_float(vec_multiply_float(extremes.positive, half),
                                  vec_multiply_float(extremes.negative, half));
    Vec overflows = vec_equal(span, vec_splat(FLOAT32_INFINITY));
    return vec_divide_float(
        vec_select(overflows, half_span, span),
        vec_select(overflows, vec_splat_float(range / 2), vec_splat_float(range)));
}

QK_INLINE StoredScale scale_choose_linear(const Scaled *format, Extremes extremes)
{
    Element element = format->element;
    float range = float32_from_bits(element.high) - float32_from_bits(element.low);
    bool shifts = format->mapping == MAPPING_DIVIDE_AND_SHIFT;
    Vec scale = shifts ? scale_of_span(extremes, range)
                       : vec_divide_float(vec_max(extremes.positive, extremes.negative),
                                          vec_splat_float(range / 2));
    scale = scale_finite_or_nan(scale);
    Vec is_zero = vec_equal(scale, vec_splat(0));
    StoredScale stored = {vec_select(is_zero, vec_splat(float32_power_bits(-23)), scale),
                          vec_splat(0)};
    if (shifts) {
        Vec zero = vec_add_float(vec_splat(element.low),
                                 vec_divide_float(extremes.negative, stored.scale));
        zero = vec_clear(zero, vec_or(is_zero, bits_is_nan(scale)));
        stored.zero_point = element_encode(element, format->kind, zero);
    }
    return stored;
}

/* `tensor_scale` is for QK_SCALING_NV, here and below. The format has a scaling. */
QK_INLINE StoredScale scale_choose(const Scaled *format, Vec tensor_scale, Extremes extremes)
{
    if (format->mapping != MAPPING_MULTIPLY)
        return scale_choose_linear(format, extremes);
    Vec amax = vec_max(extremes.positive, extremes.negative);
    StoredScale stored = {vec_splat(0), vec_splat(0)};
    if (format->scaling == QK_SCALING_FLOAT32)
        stored.scale = scale_choose_codebook(format->element, amax);
    else if (format->scaling == QK_SCALING_NV)
        stored.scale = scale_choose_nv(format->element, tensor_scale, amax);
    else
        stored.scale = scale_choose_mx(format->element, format->scaling, amax);
    return stored;
}

/* 2^(code - 127), and infinity for NaN's code. */
QK_INLINE Vec scale_e8m0_power(Vec code)
{
    return vec_max(vec_shift_left(code, vec_splat(FLOAT32_FRACTION_BITS)),
                   vec_splat(E8M0_LOWEST_BITS));
}

/* Takes any stored bits. Where `factor` is not used, the compiler drops its arithmetic. */
QK_INLINE GroupScale scale_expand(const Scaled *format, Vec tensor_scale, StoredScale stored)
{
    Vec one = vec_splat(FLOAT32_ONE);
    GroupScale group = {stored.scale, stored.scale, vec_splat(0)};
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT) {
        Vec code = vec_and(stored.zero_point, vec_splat(2 * element_top_bit(format->element) - 1));
        group.zero = element_decode(format->element, format->kind, code);
    } else if (format->scaling == QK_SCALING_NV) {
        Vec scale = float_decode(scale_e4m3(), stored.scale);
        group.factor = vec_divide_float(vec_divide_float(one, tensor_scale), scale);
        group.scale = vec_multiply_float(tensor_scale, scale);
    } else if (format->scaling != QK_SCALING_FLOAT32) {
        group.factor = scale_e8m0_power(vec_subtract(vec_splat(E8M0_HIGHEST), stored.scale));
        group.scale = scale_finite_or_nan(scale_e8m0_power(stored.scale));
    } else if (format->mapping == MAPPING_MULTIPLY) {
        group.factor = vec_divide_float(one, vec_max(stored.scale, vec_splat_float(1e-38F)));
    }
    return group;
}

#endif
