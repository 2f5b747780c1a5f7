/*
 * From an input to its value or code, and from a code to its value, given its group's scale. With
 * MAPPING_NONE, `group` is ignored. `codebook` is read only for the kinds that have one.
 */
#ifndef QK_FORMATS_SCALED_H
#define QK_FORMATS_SCALED_H

#include "formats/codebook.h"
#include "formats/scale.h"

QK_INLINE bool scaled_has_codebook(const Scaled *format)
{
    return format->kind == KIND_SHORT_CODEBOOK || format->kind == KIND_LONG_CODEBOOK;
}

/* Into the element's range. Floats and integers are also rounded here, if that is stochastic. */
QK_INLINE Vec scaled_map(const Scaled *format, GroupScale group, Vec x, Vec noise)
{
    x = format->mapping == MAPPING_MULTIPLY ? vec_multiply_float(x, group.factor)
                                            : vec_divide_float(x, group.factor);
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT)
        x = vec_add_float(x, group.zero);
    if (format->rounding.stochastic && !scaled_has_codebook(format))
        return element_round_stochastic(format->element, format->kind, format->rounding, x, noise);
    return x;
}

QK_INLINE Vec scaled_unmap(const Scaled *format, GroupScale group, Vec element)
{
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT)
        element = vec_subtract_float(element, group.zero);
    return format->mapping == MAPPING_NONE ? element : vec_multiply_float(element, group.scale);
}

QK_INLINE Vec scaled_find_code(const Scaled *format, const Codebook *codebook, Vec mapped,
                               Vec noise)
{
    if (format->kind == KIND_SHORT_CODEBOOK)
        return codebook_encode(codebook, CODEBOOK_SHORT, format->rounding, mapped, noise);
    if (format->kind == KIND_LONG_CODEBOOK)
        return codebook_encode(codebook, CODEBOOK_LONG, format->rounding, mapped, noise);
    return element_encode(format->element, format->kind, mapped);
}

QK_INLINE Vec scaled_encode(const Scaled *format, const Codebook *codebook, GroupScale group, Vec x,
                            Vec noise)
{
    if (format->mapping == MAPPING_NONE)
        return float_encode_exact(format->element, ieee_float_round(format->unscaled, x, noise));
    Vec code = scaled_find_code(format, codebook, scaled_map(format, group, x, noise), noise);
    /* The sign of a computed NaN is the processor's, and must not reach a code. */
    return vec_clear(code, bits_is_nan(group.scale));
}

/* `code` has no more than the format's `code_bits`, here and below. */
QK_INLINE Vec scaled_find_element(const Scaled *format, const Codebook *codebook, Vec code)
{
    if (format->kind == KIND_SHORT_CODEBOOK)
        return codebook_decode(codebook, CODEBOOK_SHORT, code);
    if (format->kind == KIND_LONG_CODEBOOK)
        return codebook_decode(codebook, CODEBOOK_LONG, code);
    return element_decode(format->element, format->kind, code);
}

QK_INLINE Vec scaled_decode(const Scaled *format, const Codebook *codebook, GroupScale group,
                            Vec code)
{
    return scaled_unmap(format, group, scaled_find_element(format, codebook, code));
}

/* What decoding the code would give. Not for MAPPING_NONE. */
QK_INLINE Vec scaled_quantize(const Scaled *format, const Codebook *codebook, GroupScale group,
                              Vec x, Vec noise)
{
    Vec mapped = scaled_map(format, group, x, noise);
    if (scaled_has_codebook(format))
        return scaled_decode(format, codebook, group,
                             scaled_find_code(format, codebook, mapped, noise));
    return scaled_unmap(format, group, element_round(format->element, format->kind, mapped));
}

#endif
