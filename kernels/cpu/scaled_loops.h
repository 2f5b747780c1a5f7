/* A strip's elements, once its scales are known. */
#ifndef QK_CPU_SCALED_LOOPS_H
#define QK_CPU_SCALED_LOOPS_H

#include "cpu/noise.h"
#include "cpu/target.h"
#include "formats/scaled.h"

/* What a loop holds constant. `noise` is null to round to nearest. */
typedef struct {
    qk_operation operation;
    const Scaled *format;
    const Codebook *codebook;
    const float *noise;
} StripRule;

QK_INLINE void vector_convert(StripRule rule, const Strip *strip, GroupScale group, size_t at)
{
    if (rule.operation == QK_DECODE) {
        Vec code = vec_load_bytes(strip->input_codes + at);
        vec_store(strip->output + at, VEC_LANES,
                  scaled_decode(rule.format, rule.codebook, group, code));
        return;
    }
    Vec x = vec_load(strip->input + at, VEC_LANES);
    Vec noise =
        rule.format->rounding.stochastic ? vec_load(rule.noise + at, VEC_LANES) : vec_splat(0);
    if (rule.operation == QK_ENCODE)
        vec_store_bytes(strip->output_codes + at,
                        scaled_encode(rule.format, rule.codebook, group, x, noise));
    else
        vec_store(strip->output + at, VEC_LANES,
                  scaled_quantize(rule.format, rule.codebook, group, x, noise));
}

/* What a group's last vector writes past its end, the next group writes again. */
QK_INLINE void strip_convert(StripRule rule, Strip strip)
{
    for (size_t i = 0, start = 0; i < strip.groups.count; i++, start += strip.groups.length) {
        GroupScale group = {vec_splat_float(strip.scales->factor[i]),
                            vec_splat_float(strip.scales->scale[i]),
                            vec_splat_float(strip.scales->zero[i])};
        for (size_t at = start; at < start + strip.groups.length; at += VEC_LANES)
            vector_convert(rule, &strip, group, at);
    }
}

QK_INLINE void strip_convert_as(uint32_t kind, uint32_t mapping, StripRule rule, const Strip *strip)
{
    Scaled format = *rule.format;
    format.kind = kind;
    format.mapping = mapping;
    format.rounding.stochastic = false;
    format.unscaled.rounding.stochastic = false;
    rule.format = &format;
    strip_convert(rule, *strip);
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

QK_INLINE void strip_convert_nearest(StripRule rule, const Strip *strip)
{
    uint32_t kind = rule.format->kind;
    if (rule.format->mapping == MAPPING_NONE && rule.operation != QK_QUANTIZE)
        strip_convert_as(KIND_FLOAT, MAPPING_NONE, rule, strip);
    else if (kind == KIND_FLOAT)
        strip_convert_elements(KIND_FLOAT, rule, strip);
    else if (kind == KIND_INTEGER)
        strip_convert_elements(KIND_INTEGER, rule, strip);
    else if (kind == KIND_SHORT_CODEBOOK)
        strip_convert_as(KIND_SHORT_CODEBOOK, MAPPING_MULTIPLY, rule, strip);
    else
        strip_convert_as(KIND_LONG_CODEBOOK, MAPPING_MULTIPLY, rule, strip);
}

/* One loop serves all formats here: its branches cost little beside the noise. */
QK_INLINE void strip_convert_stochastic(StripRule rule, const Strip *strip)
{
    _Alignas(64) float noise[STRIP_ELEMENTS + MOST_LANES + 2 * NOISE_GROUP];
    size_t lead = strip->first % NOISE_GROUP;
    const Scaled format = *rule.format;
    noise_fill(noise, format.rounding.key, strip->first - lead,
               lead + strip->groups.count * strip->groups.length + VEC_LANES - 1);
    rule.format = &format;
    rule.noise = noise + lead;
    strip_convert(rule, *strip);
}

QK_INLINE void strip_round(StripRule rule, const Strip *strip)
{
    if (rule.format->rounding.stochastic)
        strip_convert_stochastic(rule, strip);
    else
        strip_convert_nearest(rule, strip);
}

static void loop_quantize(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_round((StripRule){QK_QUANTIZE, format, codebook, NULL}, strip);
}

static void loop_encode(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_round((StripRule){QK_ENCODE, format, codebook, NULL}, strip);
}

static void loop_decode(const Scaled *format, const Codebook *codebook, const Strip *strip)
{
    strip_convert_nearest((StripRule){QK_DECODE, format, codebook, NULL}, strip);
}

#endif
