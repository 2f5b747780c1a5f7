/* The public functions beside qk_run. Each kernel only names its arguments for that one. */
#define QK_BUILDING
#include "qk.h"

#include "cpu/target.h"

int32_t qk_api_version(void)
{
    return QK_API_VERSION;
}

const char *qk_status_text(qk_status status)
{
    switch (status) {
    case QK_OK:
        return "success";
    case QK_INVALID_ARGUMENT:
        return "an array is null, or a size is impossible";
    case QK_INVALID_FORMAT:
        return "the number format is out of range";
    case QK_UNSUPPORTED:
        return "not supported by this library or processor";
    case QK_INVALID_TENSOR:
        return "a tensor has the wrong type or shape";
    case QK_OUT_OF_MEMORY:
        return "out of memory";
    default:
        return "unknown status";
    }
}

qk_isa qk_isa_best(void)
{
    return qk_target_best();
}

const char *qk_isa_name(qk_isa isa)
{
    const Target *target = qk_target_find(isa);
    return target ? target->name : NULL;
}

static qk_status run_on(const float *input, float *output, uint64_t count, qk_call call,
                        qk_dialect dialect, const qk_options *options)
{
    call.size = sizeof call;
    call.dialect = dialect;
    call.input = input;
    call.output = output;
    call.count = count;
    return qk_run(&call, options);
}

qk_status qk_float_nearest(const float *input, float *output, uint64_t count, int32_t exponent_bits,
                           int32_t mantissa_bits, qk_dialect dialect, const qk_options *options)
{
    qk_call call = {
        .family = QK_FAMILY_FLOAT, .exponent_bits = exponent_bits, .fraction_bits = mantissa_bits};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_float_stochastic(const float *input, float *output, uint64_t count,
                              int32_t exponent_bits, int32_t mantissa_bits, uint64_t seed,
                              qk_dialect dialect, const qk_options *options)
{
    qk_call call = {.family = QK_FAMILY_FLOAT,
                    .flags = QK_STOCHASTIC,
                    .exponent_bits = exponent_bits,
                    .fraction_bits = mantissa_bits,
                    .seed = seed};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_fixed_nearest(const float *input, float *output, uint8_t *clamped, uint64_t count,
                           int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                           qk_dialect dialect, const qk_options *options)
{
    if (flags & QK_STOCHASTIC)
        return QK_UNSUPPORTED;
    qk_call call = {.family = QK_FAMILY_FIXED,
                    .flags = flags,
                    .word_bits = word_bits,
                    .fraction_bits = fraction_bits,
                    .clamped = clamped};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_fixed_stochastic(const float *input, const float *noise, float *output,
                              uint8_t *clamped, uint64_t count, int32_t word_bits,
                              int32_t fraction_bits, uint32_t flags, qk_dialect dialect,
                              const qk_options *options)
{
    if (dialect == QK_DIALECT_IEEE)
        return QK_UNSUPPORTED;
    qk_call call = {.family = QK_FAMILY_FIXED,
                    .flags = flags | QK_STOCHASTIC,
                    .word_bits = word_bits,
                    .fraction_bits = fraction_bits,
                    .noise = noise,
                    .clamped = clamped};
    return run_on(input, output, count, call, dialect, options);
}

static uint64_t count_multiply_saturating(uint64_t a, uint64_t b)
{
    return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static uint64_t count_of_shape(uint64_t outer, uint64_t blocks, uint64_t inner)
{
    return count_multiply_saturating(count_multiply_saturating(outer, blocks), inner);
}

qk_status qk_block_nearest(const float *input, float *output, uint64_t outer, uint64_t blocks,
                           uint64_t inner, int32_t word_bits, qk_dialect dialect,
                           const qk_options *options)
{
    qk_call call = {
        .family = QK_FAMILY_BLOCK, .word_bits = word_bits, .blocks = blocks, .inner = inner};
    return run_on(input, output, count_of_shape(outer, blocks, inner), call, dialect, options);
}

qk_status qk_block_stochastic(const float *input, float *output, uint64_t outer, uint64_t blocks,
                              uint64_t inner, int32_t word_bits, uint64_t seed, qk_dialect dialect,
                              const qk_options *options)
{
    qk_call call = {.family = QK_FAMILY_BLOCK,
                    .flags = QK_STOCHASTIC,
                    .word_bits = word_bits,
                    .blocks = blocks,
                    .inner = inner,
                    .seed = seed};
    return run_on(input, output, count_of_shape(outer, blocks, inner), call, dialect, options);
}

qk_status qk_posit_nearest(const float *input, float *output, uint64_t count, int32_t word_bits,
                           int32_t exponent_bits, float scale, qk_dialect dialect,
                           const qk_options *options)
{
    qk_call call = {.family = QK_FAMILY_POSIT,
                    .word_bits = word_bits,
                    .exponent_bits = exponent_bits,
                    .scale = scale};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_posit_activation(const float *input, float *output, uint64_t count, int32_t word_bits,
                              qk_activation activation, qk_dialect dialect,
                              const qk_options *options)
{
    qk_call call = {
        .family = QK_FAMILY_ACTIVATION, .word_bits = word_bits, .activation = activation};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_table_nearest(const float *input, float *output, uint64_t count, const float *entries,
                           uint64_t entry_count, float scale, qk_dialect dialect,
                           const qk_options *options)
{
    qk_call call = {
        .family = QK_FAMILY_TABLE, .entry_count = entry_count, .scale = scale, .entries = entries};
    return run_on(input, output, count, call, dialect, options);
}

qk_status qk_table_hinted(const float *input, float *output, uint64_t count, const float *entries,
                          const float *hints, uint64_t entry_count, float scale, qk_dialect dialect,
                          const qk_options *options)
{
    if (!hints && entry_count > 0)
        return QK_INVALID_ARGUMENT;
    qk_call call = {.family = QK_FAMILY_TABLE,
                    .entry_count = entry_count,
                    .scale = scale,
                    .entries = entries,
                    .hints = hints};
    return run_on(input, output, count, call, dialect, options);
}
