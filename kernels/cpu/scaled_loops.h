/*
 * A strip's elements, once its scales are known.
 *
 * The usual strip takes a loop that is compiled for its kind of format, and that works on a batch
 * of vectors at a time, whatever their groups. One loop, which asks at run time, takes all the
 * rest.
 */
#ifndef QK_CPU_SCALED_LOOPS_H
#define QK_CPU_SCALED_LOOPS_H

#include "cpu/span.h"
#include "formats/scaled.h"

enum { BATCH_ELEMENTS = VEC_BATCH * VEC_LANES };

/* What a loop holds constant. `noise` is read only for stochastic rounding. */
typedef struct {
    qk_operation operation;
    const Scaled *format;
    const Codebook *codebook;
    const float *noise;
} StripRule;

QK_INLINE GroupScale group_scale(const StripScales *scales, size_t group)
{
    return (GroupScale){vec_splat_float(scales->factor[group]),
                        vec_splat_float(scales->scale[group]),
                        vec_splat_float(scales->zero[group])};
}

/* The values or the codes that the vector at `at` becomes. */
QK_INLINE Vec vector_convert(StripRule rule, const Strip *strip, GroupScale scale, size_t at)
{
    if (rule.operation == QK_DECODE)
        return scaled_decode(rule.format, rule.codebook, scale,
                             vec_load_bytes(strip->input_codes + at));
    Vec x = vec_load(strip->input + at, VEC_LANES);
    Vec noise =
        rule.format->rounding.stochastic ? vec_load(rule.noise + at, VEC_LANES) : vec_splat(0);
    return rule.operation == QK_ENCODE
               ? scaled_encode(rule.format, rule.codebook, scale, x, noise)
               : scaled_quantize(rule.format, rule.codebook, scale, x, noise);
}

/* What a group's last vector writes past its end, the next group writes again. */
QK_INLINE void strip_convert_by_group(StripRule rule, Strip strip)
{
    const Scaled format = *rule.format;
    rule.format = &format;
    for (size_t group = 0; group < strip.groups.count; group++) {
        size_t start = group * strip.groups.length;
        GroupScale scale = group_scale(strip.scales, group);
        for (size_t at = start; at < start + strip.groups.length; at += VEC_LANES) {
            Vec result = vector_convert(rule, &strip, scale, at);
            if (rule.operation == QK_ENCODE)
                vec_store_bytes(strip.output_codes + at, result);
            else
                vec_store(strip.output + at, VEC_LANES, result);
        }
    }
}

/* The next strip's first step only reads, and would wait for memory with nothing else to do. */
QK_INLINE void batch_prefetch(qk_operation operation, const Strip *strip, size_t at)
{
    if (operation == QK_DECODE) {
        __builtin_prefetch(strip->input_codes + at);
        return;
    }
    for (size_t i = 0; i < BATCH_ELEMENTS; i += CACHE_LINE_BYTES / sizeof(float))
        __builtin_prefetch(strip->input + at + i);
}

/* Within a strip, multiplying by an inverse and shifting divides exactly by the groups' length. */
QK_INLINE GroupScale scale_at(const Strip *strip, size_t at)
{
    enum { SHIFT = 24 };
    size_t inverse = (1U << SHIFT) / (uint32_t)strip->groups.length + 1;
    return group_scale(strip->scales, at * inverse >> SHIFT);
}

QK_INLINE void batch_store(qk_operation operation, const Strip *strip, size_t at,
                           const Vec results[VEC_BATCH])
{
    if (operation == QK_ENCODE) {
        vec_store_batch_bytes(strip->output_codes + at, results);
        return;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < VEC_BATCH; i++)
        vec_store(strip->output + at + i * VEC_LANES, VEC_LANES, results[i]);
}

QK_INLINE void strip_convert_by_batch(StripRule rule, Strip strip)
{
    size_t count = strip.groups.count * strip.groups.length;
    for (size_t at = 0; at < count; at += BATCH_ELEMENTS) {
        Vec results[VEC_BATCH];
        batch_prefetch(rule.operation, &strip, count + at);
#pragma GCC unroll 4
        for (size_t i = 0; i < VEC_BATCH; i++) {
            GroupScale scale = scale_at(&strip, at + i * VEC_LANES);
            if (rule.operation == QK_ENCODE)
                scale.scale = vec_splat(FLOAT32_ONE); /* only tested for NaN, which it is not */
            results[i] = vector_convert(rule, &strip, scale, at + i * VEC_LANES);
        }
        batch_store(rule.operation, &strip, at, results);
    }
}

/* For a scaled float or codebook whose codes have four bits. */
QK_INLINE void strip_decode_by_table(StripRule rule, Strip strip)
{
    uint32_t elements[CODEBOOK_SHORT];
    for (uint32_t code = 0; code < CODEBOOK_SHORT; code += VEC_LANES) {
        Vec found = scaled_find_element(rule.format, rule.codebook, vec_count_from(code));
        memcpy(elements + code, &found, sizeof found);
    }
    for (size_t at = 0; at < strip.groups.count * strip.groups.length; at += BATCH_ELEMENTS) {
        Vec results[VEC_BATCH];
        vec_lookup_batch(elements, strip.input_codes + at, results);
#pragma GCC unroll 4
        for (size_t i = 0; i < VEC_BATCH; i++)
            results[i] = vec_multiply_float(results[i], scale_at(&strip, at + i * VEC_LANES).scale);
        batch_store(QK_DECODE, &strip, at, results);
    }
}

/* Makes constants of all that a usual strip is known to be. */
QK_INLINE void strip_convert_as(uint32_t kind, uint32_t mapping, StripRule rule, const Strip *strip)
{
    Scaled format = *rule.format;
    format.kind = kind;
    format.mapping = mapping;
    format.rounding.stochastic = false;
    format.unscaled.rounding.stochastic = false;
    format.unscaled.unsigned_zero = false;
    if (rule.operation == QK_DECODE)
        format.element.nan_code = 0;
    format.element.zero_sign = FLOAT32_SIGN;
    rule.format = &format;
    /* Scalar loops are left for the compiler to vectorize. */
    if (VEC_LANES == 1)
        strip_convert_by_group(rule, *strip);
    else
        strip_convert_by_batch(rule, *strip);
}

/* Decoding is the same after multiplying and after dividing. */
QK_INLINE void strip_convert_elements(uint32_t kind, StripRule rule, const Strip *strip)
{
    uint32_t mapping = rule.format->mapping;
    if (mapping == MAPPING_DIVIDE_AND_SHIFT)
        strip_convert_as(kind, MAPPING_DIVIDE_AND_SHIFT, rule, strip);
    else if (mapping == MAPPING_DIVIDE && rule.operation != QK_DECODE)
        strip_convert_as(kind, MAPPING_DIVIDE, rule, strip);
    else
        strip_convert_as(kind, MAPPING_MULTIPLY, rule, strip);
}

QK_INLINE void strip_convert_usual(StripRule rule, const Strip *strip)
{
    uint32_t kind = rule.format->kind;
    if (rule.operation != QK_QUANTIZE && rule.format->mapping == MAPPING_NONE)
        strip_convert_as(KIND_FLOAT, MAPPING_NONE, rule, strip);
    else if (rule.operation == QK_DECODE && kind != KIND_INTEGER && rule.format->code_bits == 4 &&
             rule.format->mapping != MAPPING_DIVIDE_AND_SHIFT)
        strip_decode_by_table(rule, *strip);
    else if (kind == KIND_FLOAT)
        strip_convert_elements(KIND_FLOAT, rule, strip);
    else if (kind == KIND_INTEGER)
        strip_convert_elements(KIND_INTEGER, rule, strip);
    else if (rule.operation != QK_DECODE)
        strip_convert_as(KIND_SHORT_CODEBOOK, MAPPING_MULTIPLY, rule, strip);
}

/* Whether any code is a float's infinity or NaN. The compiler vectorizes this, a byte to a lane. */
QK_INLINE bool codes_have_specials(Element element, const uint8_t *codes, size_t count)
{
    if (element.nan_code == 0)
        return false;
    /* They run from after `high_code` to `nan_code`, which has a sign only in place of -0. */
    uint8_t first = (uint8_t)(element.high_code + 1), least = UINT8_MAX;
    uint8_t kept = (uint8_t)(element.nan_code | (element_top_bit(element) - 1));
    for (size_t i = 0; i < count; i++) {
        uint8_t distance = (uint8_t)((codes[i] & kept) - first);
        least = distance < least ? distance : least;
    }
    return least <= element.nan_code - first;
}

QK_INLINE bool strip_is_usual(StripRule rule, const Strip *strip)
{
    const Scaled *format = rule.format;
    size_t count = strip->groups.count * strip->groups.length;
    if (strip->groups.length % VEC_LANES || count % BATCH_ELEMENTS || format->rounding.stochastic ||
        format->kind == KIND_LONG_CODEBOOK)
        return false;
    if (rule.operation == QK_DECODE)
        return !codes_have_specials(format->element, strip->input_codes, count);
    return !format->unscaled.unsigned_zero &&
           !(rule.operation == QK_ENCODE && strip->scales->has_nan);
}

QK_INLINE void strip_convert(qk_operation operation, const Scaled *format, const Codebook *codebook,
                             const Strip *strip)
{
    _Alignas(64) float noise[STRIP_ELEMENTS + MOST_LANES + 2 * NOISE_GROUP];
    size_t count = strip->groups.count * strip->groups.length, lead = strip->first % NOISE_GROUP;
    StripRule rule = {operation, format, codebook, noise + lead};
    if (operation != QK_DECODE && format->rounding.stochastic)
        noise_fill(noise, format->rounding.key, strip->first - lead, lead + count + VEC_LANES - 1);
    if (strip_is_usual(rule, strip))
        strip_convert_usual(rule, strip);
    else
        strip_convert_by_group(rule, *strip);
}

static void loop_quantize(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_convert(QK_QUANTIZE, format, codebook, strip);
}

static void loop_encode(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_convert(QK_ENCODE, format, codebook, strip);
}

static void loop_decode(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_convert(QK_DECODE, format, codebook, strip);
}

#endif
