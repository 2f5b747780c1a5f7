/* The public functions: each checks its arguments, describes the format and runs one loop. */
#define QK_BUILDING
#include "qk.h"

#include "cpu/target.h"
#include "formats/describe.h"

#define MOST_ELEMENTS ((uint64_t)PTRDIFF_MAX / sizeof(float))

/* A call whose arrays, dialect and options are valid. */
typedef struct {
    const Target *target;
    Span span;
} Call;

static bool array_is_valid(const float *array, uint64_t count)
{
    return count == 0 || (array && count <= MOST_ELEMENTS);
}

static qk_status options_check(const qk_options *options)
{
    if (options->size < sizeof *options)
        return QK_INVALID_ARGUMENT;
    const unsigned char *bytes = (const unsigned char *)options;
    for (size_t i = sizeof *options; i < options->size; i++) {
        if (bytes[i] != 0)
            return QK_UNSUPPORTED;
    }
    return QK_OK;
}

static qk_status call_prepare(const float *input, float *output, uint64_t count, qk_dialect dialect,
                              const qk_options *options, Call *call)
{
    if (!array_is_valid(input, count) || !array_is_valid(output, count))
        return QK_INVALID_ARGUMENT;
    if (dialect != QK_DIALECT_QTORCH_0_2 && dialect != QK_DIALECT_QTORCH_0_3)
        return QK_UNSUPPORTED;
    qk_status status = options ? options_check(options) : QK_OK;
    if (status != QK_OK)
        return status;
    call->target = qk_target_find(options ? options->isa : QK_ISA_BEST);
    call->span = (Span){input, output, 0, (size_t)count};
    return call->target ? QK_OK : QK_UNSUPPORTED;
}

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

static qk_status float_run(const float *input, float *output, uint64_t count, int32_t exponent_bits,
                           int32_t mantissa_bits, const uint64_t *seed, qk_dialect dialect,
                           const qk_options *options)
{
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    Minifloat format;
    if (!minifloat_describe(exponent_bits, mantissa_bits, dialect, seed, &format))
        return QK_INVALID_FORMAT;
    call.target->minifloat(call.span, format);
    return QK_OK;
}

qk_status qk_float_nearest(const float *input, float *output, uint64_t count, int32_t exponent_bits,
                           int32_t mantissa_bits, qk_dialect dialect, const qk_options *options)
{
    return float_run(input, output, count, exponent_bits, mantissa_bits, NULL, dialect, options);
}

qk_status qk_float_stochastic(const float *input, float *output, uint64_t count,
                              int32_t exponent_bits, int32_t mantissa_bits, uint64_t seed,
                              qk_dialect dialect, const qk_options *options)
{
    return float_run(input, output, count, exponent_bits, mantissa_bits, &seed, dialect, options);
}

static qk_status fixed_run(const float *input, const float *noise, float *output, uint8_t *clamped,
                           uint64_t count, int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                           qk_dialect dialect, const qk_options *options)
{
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    if (flags & ~(uint32_t)(QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC))
        return QK_UNSUPPORTED;
    Fixed format;
    if (!fixed_describe(word_bits, fraction_bits, flags, &format))
        return QK_INVALID_FORMAT;
    call.target->fixed(call.span, format, noise, clamped);
    return QK_OK;
}

qk_status qk_fixed_nearest(const float *input, float *output, uint8_t *clamped, uint64_t count,
                           int32_t word_bits, int32_t fraction_bits, uint32_t flags,
                           qk_dialect dialect, const qk_options *options)
{
    return fixed_run(input, NULL, output, clamped, count, word_bits, fraction_bits, flags, dialect,
                     options);
}

qk_status qk_fixed_stochastic(const float *input, const float *noise, float *output,
                              uint8_t *clamped, uint64_t count, int32_t word_bits,
                              int32_t fraction_bits, uint32_t flags, qk_dialect dialect,
                              const qk_options *options)
{
    if (!array_is_valid(noise, count))
        return QK_INVALID_ARGUMENT;
    return fixed_run(input, noise, output, clamped, count, word_bits, fraction_bits, flags, dialect,
                     options);
}

static uint64_t count_multiply_saturating(uint64_t a, uint64_t b)
{
    return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

static qk_status block_run(const float *input, float *output, uint64_t outer, uint64_t blocks,
                           uint64_t inner, int32_t word_bits, const uint64_t *seed,
                           qk_dialect dialect, const qk_options *options)
{
    uint64_t count = count_multiply_saturating(count_multiply_saturating(outer, blocks), inner);
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    Block format;
    if (!block_describe(word_bits, seed, &format))
        return QK_INVALID_FORMAT;
    if (count == 0)
        return QK_OK;
    /* The runs of a lone block touch, and make one long run. */
    if (blocks == 1) {
        outer = 1;
        inner = count;
    }
    BlockSpan span = {input,         output, (size_t)outer, (size_t)blocks,
                      (size_t)inner, 0,      (size_t)blocks};
    call.target->block(span, format);
    return QK_OK;
}

qk_status qk_block_nearest(const float *input, float *output, uint64_t outer, uint64_t blocks,
                           uint64_t inner, int32_t word_bits, qk_dialect dialect,
                           const qk_options *options)
{
    return block_run(input, output, outer, blocks, inner, word_bits, NULL, dialect, options);
}

qk_status qk_block_stochastic(const float *input, float *output, uint64_t outer, uint64_t blocks,
                              uint64_t inner, int32_t word_bits, uint64_t seed, qk_dialect dialect,
                              const qk_options *options)
{
    return block_run(input, output, outer, blocks, inner, word_bits, &seed, dialect, options);
}

qk_status qk_posit_nearest(const float *input, float *output, uint64_t count, int32_t word_bits,
                           int32_t exponent_bits, float scale, qk_dialect dialect,
                           const qk_options *options)
{
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    Posit format;
    if (!posit_describe(word_bits, exponent_bits, scale, &format))
        return QK_INVALID_FORMAT;
    call.target->posit(call.span, format);
    return QK_OK;
}

qk_status qk_posit_activation(const float *input, float *output, uint64_t count, int32_t word_bits,
                              qk_activation activation, qk_dialect dialect,
                              const qk_options *options)
{
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    if (activation < QK_ACTIVATION_SIGMOID || activation > QK_ACTIVATION_TANH_ENHANCED)
        return QK_UNSUPPORTED;
    Posit format;
    if (!posit_describe(word_bits, 0, 1, &format))
        return QK_INVALID_FORMAT;
    call.target->activation(call.span, format, activation);
    return QK_OK;
}

static qk_status table_run(const float *input, float *output, uint64_t count, const float *entries,
                           const float *hints, uint64_t entry_count, float scale,
                           qk_dialect dialect, const qk_options *options)
{
    Call call;
    qk_status status = call_prepare(input, output, count, dialect, options, &call);
    if (status != QK_OK)
        return status;
    if (!array_is_valid(entries, entry_count))
        return QK_INVALID_ARGUMENT;
    call.target->table(call.span, table_describe(entries, hints, entry_count, scale));
    return QK_OK;
}

qk_status qk_table_nearest(const float *input, float *output, uint64_t count, const float *entries,
                           uint64_t entry_count, float scale, qk_dialect dialect,
                           const qk_options *options)
{
    return table_run(input, output, count, entries, NULL, entry_count, scale, dialect, options);
}

qk_status qk_table_hinted(const float *input, float *output, uint64_t count, const float *entries,
                          const float *hints, uint64_t entry_count, float scale, qk_dialect dialect,
                          const qk_options *options)
{
    if (!array_is_valid(hints, entry_count))
        return QK_INVALID_ARGUMENT;
    return table_run(input, output, count, entries, hints, entry_count, scale, dialect, options);
}
