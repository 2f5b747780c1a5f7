/* Checks a qk_conversion and describes its format, for the CPU and for CUDA. Runs on the host. */
#ifndef QK_FORMATS_CONVERSION_H
#define QK_FORMATS_CONVERSION_H

#include "formats/describe_scaled.h"
#include "formats/versioned.h"

#include <stddef.h>

/* So that no count of bytes or of bits overflows. */
#define CONVERSION_MOST_ELEMENTS ((uint64_t)PTRDIFF_MAX / 8)

/* A format that only rounds each element. Just its family's fields are filled. */
typedef struct {
    IeeeFloat ieee_float;
    Fixed fixed;
    Rounding rounding; /* of fixed point */
    Posit posit;
    Table table; /* without `largest`: its entries are not read here, and may lie on a GPU */
} Unscaled;

/* A call whose arguments are valid. */
typedef struct {
    qk_conversion call;
    qk_format format;
    uint64_t rows;
    uint64_t columns;
    bool is_unscaled; /* QK_QUANTIZE without scaling, which has `unscaled` in place of `scaled` */
    Unscaled unscaled;
    Scaled scaled;
    Codebook codebook;
} Conversion;

static inline uint32_t type_size(qk_type type)
{
    return type == QK_TYPE_FLOAT32 ? 4 : type == QK_TYPE_UINT8 ? 1 : 2;
}

static inline qk_status format_read(const qk_format *given, qk_format *format)
{
    static const uint32_t known_flags[] = {[QK_FAMILY_FLOAT] =
                                               FLOAT_SPECIALS | QK_FLOAT_SATURATE | QK_ZERO_POINTS,
                                           [QK_FAMILY_FIXED] = QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC,
                                           [QK_FAMILY_INTEGER] = QK_ZERO_POINTS,
                                           [QK_FAMILY_CODEBOOK] = 0};
    qk_status status = versioned_read(given, sizeof *format, format, sizeof *format);
    if (status != QK_OK)
        return status;
    qk_family family = format->family;
    if (family < QK_FAMILY_FLOAT || family > QK_FAMILY_CODEBOOK || family == QK_FAMILY_BLOCK ||
        family == QK_FAMILY_ACTIVATION || (format->flags & ~known_flags[family]) ||
        format->scaling < QK_SCALING_NONE || format->scaling > QK_SCALING_FLOAT32)
        return QK_UNSUPPORTED;
    bool has_entries = (family == QK_FAMILY_TABLE || family == QK_FAMILY_CODEBOOK);
    if (has_entries && format->entry_count > 0 &&
        (!format->entries || format->entry_count > CONVERSION_MOST_ELEMENTS))
        return QK_INVALID_ARGUMENT;
    return QK_OK;
}

static inline bool unscaled_describe(const qk_format *given, const uint64_t *seed, Unscaled *format)
{
    switch (given->family) {
    case QK_FAMILY_FLOAT:
        return !(given->flags & QK_ZERO_POINTS) &&
               ieee_float_describe(given->exponent_bits, given->fraction_bits, given->flags, seed,
                                   &format->ieee_float);
    case QK_FAMILY_FIXED:
        format->rounding = rounding_describe(0, seed);
        return ieee_fixed_describe(given->word_bits, given->fraction_bits,
                                   given->flags | QK_FIXED_CLAMP, &format->fixed);
    case QK_FAMILY_POSIT:
        return ieee_posit_describe(given->word_bits, given->exponent_bits, 1, &format->posit);
    case QK_FAMILY_TABLE:
        format->table = (Table){.entries = given->entries, .count = given->entry_count, .scale = 1};
        return true;
    default:
        return false;
    }
}

static inline bool shape_is_valid(uint64_t rows, uint64_t columns)
{
    return columns <= CONVERSION_MOST_ELEMENTS &&
           rows <= CONVERSION_MOST_ELEMENTS / (columns ? columns : 1);
}

/* The groups of a row. An empty row has none. */
static inline uint64_t groups_count(uint64_t columns, uint64_t group_size)
{
    return columns == 0 ? 0 : (columns - 1) / group_size + 1;
}

static inline qk_packed packed_describe(const Conversion *conversion)
{
    const Scaled *format = &conversion->scaled;
    uint64_t rows = conversion->rows, columns = conversion->columns;
    qk_packed packed = {
        .codes = {NULL, rows, (columns * format->code_bits + 7) / 8, QK_TYPE_UINT8, 0}};
    if (format->scaling == QK_SCALING_NONE)
        return packed;
    uint64_t group_size = conversion->format.group_size;
    bool is_one_group = group_size == QK_GROUP_TENSOR;
    qk_tensor bytes = {NULL, is_one_group ? 1 : rows,
                       is_one_group ? 1 : groups_count(columns, group_size), QK_TYPE_UINT8, 0};
    packed.scales = bytes;
    if (format->scaling == QK_SCALING_FLOAT32)
        packed.scales.type = QK_TYPE_FLOAT32;
    if (format->mapping == MAPPING_DIVIDE_AND_SHIFT)
        packed.zero_points = bytes;
    if (format->scaling == QK_SCALING_NV)
        packed.tensor_scale = (qk_tensor){NULL, 1, 1, QK_TYPE_FLOAT32, 0};
    return packed;
}

static inline qk_status tensor_check(qk_tensor given, qk_tensor wanted)
{
    if (given.reserved)
        return QK_UNSUPPORTED;
    if (given.type != wanted.type || given.rows != wanted.rows || given.columns != wanted.columns ||
        (!wanted.type && given.data))
        return QK_INVALID_TENSOR;
    bool is_empty = given.rows == 0 || given.columns == 0;
    return is_empty || (given.data && (uintptr_t)given.data % type_size(given.type) == 0)
               ? QK_OK
               : QK_INVALID_ARGUMENT;
}

static inline qk_status packed_check(qk_packed given, qk_packed wanted)
{
    const qk_tensor pairs[][2] = {{given.codes, wanted.codes},
                                  {given.scales, wanted.scales},
                                  {given.zero_points, wanted.zero_points},
                                  {given.tensor_scale, wanted.tensor_scale}};
    qk_status status = QK_OK;
    for (size_t i = 0; status == QK_OK && i < sizeof pairs / sizeof *pairs; i++)
        status = tensor_check(pairs[i][0], pairs[i][1]);
    return status;
}

/* An input or an output, of any type that values can have. */
static inline qk_status values_check(qk_tensor given, uint64_t rows, uint64_t columns)
{
    bool is_narrow = given.type == QK_TYPE_BFLOAT16 || given.type == QK_TYPE_FLOAT16;
    qk_tensor wanted = {NULL, rows, columns, is_narrow ? given.type : QK_TYPE_FLOAT32, 0};
    return shape_is_valid(rows, columns) ? tensor_check(given, wanted) : QK_INVALID_ARGUMENT;
}

static inline qk_status conversion_check_tensors(const Conversion *conversion)
{
    const qk_conversion *call = &conversion->call;
    uint64_t rows = conversion->rows, columns = conversion->columns;
    qk_tensor none = {0};
    qk_packed packed = {0};
    if (call->operation != QK_QUANTIZE)
        packed = packed_describe(conversion);
    qk_status status = call->operation == QK_DECODE ? tensor_check(call->input, none)
                                                    : values_check(call->input, rows, columns);
    if (status == QK_OK)
        status = call->operation == QK_ENCODE ? tensor_check(call->output, none)
                                              : values_check(call->output, rows, columns);
    return status == QK_OK ? packed_check(call->packed, packed) : status;
}

/* Needs the operation, the flags and the seed of `conversion->call`, and the shape. */
static inline qk_status conversion_describe_format(const qk_format *given, Conversion *conversion)
{
    const qk_conversion *call = &conversion->call;
    const qk_format *format = &conversion->format;
    qk_status status = format_read(given, &conversion->format);
    if (status != QK_OK)
        return status;
    const uint64_t *seed = call->flags & QK_STOCHASTIC ? &call->seed : NULL;
    if (seed && (call->operation == QK_DECODE || format->family == QK_FAMILY_POSIT ||
                 format->family == QK_FAMILY_TABLE))
        return QK_UNSUPPORTED;
    conversion->is_unscaled = call->operation == QK_QUANTIZE && format->scaling == QK_SCALING_NONE;
    if (conversion->is_unscaled
            ? !unscaled_describe(format, seed, &conversion->unscaled)
            : !scaled_describe(format, seed, &conversion->scaled, &conversion->codebook))
        return QK_INVALID_FORMAT;
    return shape_is_valid(conversion->rows, conversion->columns) ? QK_OK : QK_INVALID_ARGUMENT;
}

static inline qk_status conversion_describe(const qk_conversion *given, Conversion *conversion)
{
    memset(conversion, 0, sizeof *conversion);
    const qk_conversion *call = &conversion->call;
    qk_status status = versioned_read(given, sizeof *call, &conversion->call, sizeof *call);
    if (status != QK_OK)
        return status;
    if (call->operation < QK_QUANTIZE || call->operation > QK_DECODE || call->reserved ||
        (call->flags & ~(uint32_t)QK_STOCHASTIC))
        return QK_UNSUPPORTED;
    const qk_tensor *values = call->operation == QK_DECODE ? &call->output : &call->input;
    conversion->rows = values->rows;
    conversion->columns = values->columns;
    status = conversion_describe_format(call->format, conversion);
    return status == QK_OK ? conversion_check_tensors(conversion) : status;
}

#endif
