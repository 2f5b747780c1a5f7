/* As formats/describe.h, for a qk_format that has codes. */
#ifndef QK_FORMATS_DESCRIBE_SCALED_H
#define QK_FORMATS_DESCRIBE_SCALED_H

#include "formats/describe_ieee.h"

QK_INLINE bool scaling_is_mx(qk_scaling scaling)
{
    return scaling >= QK_SCALING_MX_FLOOR && scaling <= QK_SCALING_MX_CEIL;
}

static inline bool scaled_describe_float(const qk_format *given, const uint64_t *seed,
                                         Scaled *format)
{
    const IeeeFloat *own = &format->unscaled;
    if (!ieee_float_describe(given->exponent_bits, given->fraction_bits, given->flags, seed,
                             &format->unscaled) ||
        given->fraction_bits < 1 || given->exponent_bits + given->fraction_bits > 7)
        return false;
    Element *element = &format->element;
    element->low = own->largest | FLOAT32_SIGN;
    element->high = own->largest;
    element->word_bits = (uint32_t)(1 + given->exponent_bits + given->fraction_bits);
    element->dropped_count = own->dropped_count;
    element->smallest = own->smallest;
    element->zero_sign = own->unsigned_zero ? 0 : FLOAT32_SIGN;
    element->high_code =
        ((own->largest - own->smallest) >> own->dropped_count) + (1U << given->fraction_bits);
    uint32_t sign = 1U << (element->word_bits - 1);
    element->nan_code = given->flags & QK_FLOAT_ALL_FINITE ? 0
                        : own->unsigned_zero               ? sign
                                                           : sign - 1;
    format->kind = KIND_FLOAT;
    format->code_bits = element->word_bits == 4 ? 4 : 8;
    return true;
}

static inline bool scaled_describe_integer(const qk_format *given, Scaled *format)
{
    if (given->word_bits < 2 || given->word_bits > 8)
        return false;
    int32_t precision = given->word_bits - 2, top = 1 << (given->word_bits - 1);
    int32_t step_exponent = scaling_is_mx(given->scaling) ? -precision : 0;
    float step = float32_from_bits(float32_power_bits(step_exponent));
    Element *element = &format->element;
    element->low = float32_to_bits((float)-top * step);
    element->high = float32_to_bits((float)(top - 1) * step);
    element->word_bits = (uint32_t)given->word_bits;
    element->dropped_count = (uint32_t)(FLOAT32_FRACTION_BITS - precision);
    element->smallest = float32_power_bits(step_exponent + precision);
    element->zero_code = scaling_is_mx(given->scaling) ? 0 : (uint32_t)top;
    format->kind = KIND_INTEGER;
    format->code_bits = element->word_bits;
    return true;
}

/* What lies between the entry `index` and the next. Halving first keeps the sum finite. */
static inline float codebook_threshold(const qk_format *given, bool stochastic, uint32_t index)
{
    if (index + (stochastic ? 2U : 1U) >= given->entry_count)
        return INFINITY;
    const float *pair = given->entries + index;
    return stochastic ? pair[1] : pair[0] / 2 + pair[1] / 2;
}

static inline void codebook_describe(const qk_format *given, bool stochastic, uint32_t size,
                                     Codebook *codebook)
{
    for (uint32_t i = 0; i < size; i++)
        codebook->entries[i] =
            i < given->entry_count ? float32_to_bits(given->entries[i]) : FLOAT32_NAN;
    for (uint32_t width = 1; width < size; width *= 2) {
        uint32_t leaves = size / width;
        for (uint32_t node = 0; node < width; node++)
            codebook->thresholds[width + node] = float32_to_bits(
                codebook_threshold(given, stochastic, node * leaves + leaves / 2 - 1));
    }
}

static inline bool scaled_describe_codebook(const qk_format *given, Scaled *format,
                                            Codebook *codebook)
{
    if (given->entry_count < 2 || given->entry_count > CODEBOOK_LONG)
        return false;
    uint32_t count = (uint32_t)given->entry_count, nearest_to_zero = 0;
    for (uint32_t i = 0; i + 1 < count; i++) {
        if (!(given->entries[i] < given->entries[i + 1]))
            return false;
        nearest_to_zero += codebook_threshold(given, false, i) < 0;
    }
    float largest = fmaxf(-given->entries[0], given->entries[count - 1]);
    bool is_short = count <= CODEBOOK_SHORT;
    format->element.high = float32_to_bits(largest);
    format->kind = is_short ? KIND_SHORT_CODEBOOK : KIND_LONG_CODEBOOK;
    format->code_bits = is_short ? 4 : 8;
    format->padding = is_short ? nearest_to_zero : 0;
    codebook_describe(given, format->rounding.stochastic, is_short ? CODEBOOK_SHORT : CODEBOOK_LONG,
                      codebook);
    return largest < INFINITY;
}

static inline bool scaled_describe_scaling(const qk_format *given, Scaled *format)
{
    bool is_linear = given->scaling == QK_SCALING_FLOAT32 && given->family != QK_FAMILY_CODEBOOK;
    format->scaling = given->scaling;
    format->mapping = given->scaling == QK_SCALING_NONE ? MAPPING_NONE
                      : !is_linear                      ? MAPPING_MULTIPLY
                      : given->flags & QK_ZERO_POINTS   ? MAPPING_DIVIDE_AND_SHIFT
                                                        : MAPPING_DIVIDE;
    if ((given->flags & QK_ZERO_POINTS) && !is_linear)
        return false;
    if (given->scaling == QK_SCALING_NONE)
        return true;
    if (given->scaling == QK_SCALING_NV && given->tensor_scale != 0) {
        format->tensor_scale = float32_to_bits(given->tensor_scale);
        if (format->tensor_scale < TENSOR_SCALE_LEAST || format->tensor_scale > FLOAT32_LARGEST)
            return false;
    }
    return given->group_size > 0 &&
           (given->group_size != QK_GROUP_TENSOR || given->scaling == QK_SCALING_FLOAT32);
}

/* `format` starts as zeros. */
static inline bool scaled_describe(const qk_format *given, const uint64_t *seed, Scaled *format,
                                   Codebook *codebook)
{
    format->rounding = rounding_describe(0, seed);
    if (!scaled_describe_scaling(given, format))
        return false;
    switch (given->family) {
    case QK_FAMILY_FLOAT:
        return scaled_describe_float(given, seed, format);
    case QK_FAMILY_INTEGER:
        return given->scaling != QK_SCALING_NONE && given->scaling != QK_SCALING_NV &&
               scaled_describe_integer(given, format);
    case QK_FAMILY_CODEBOOK:
        return given->scaling == QK_SCALING_FLOAT32 &&
               scaled_describe_codebook(given, format, codebook);
    default:
        return false;
    }
}

#endif
