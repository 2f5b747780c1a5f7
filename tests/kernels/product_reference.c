#include "product_reference.h"

#include "scaled_reference.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum { INPUT_GROUP = 32 };

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    if (!memory)
        abort();
    return memory;
}

bool format_has_4_bits(const qk_format *format)
{
    return reference_packed_describe(format, 1, 8).codes.columns == 4;
}

bool format_takes_int8(const qk_format *format)
{
    return format->family == QK_FAMILY_INTEGER && format->scaling == QK_SCALING_FLOAT32;
}

uint64_t input_group_length(const Product *product, uint64_t column)
{
    uint64_t group_size = product->decode.format->group_size;
    uint64_t in_group = group_size - column % group_size, in_row = product->input.columns - column;
    uint64_t length = in_group < in_row ? in_group : in_row;
    return length < INPUT_GROUP ? length : INPUT_GROUP;
}

static void row_round_to_int8(const Product *product, float *row)
{
    static const qk_format int8 = {.family = QK_FAMILY_INTEGER,
                                   .word_bits = 8,
                                   .scaling = QK_SCALING_FLOAT32,
                                   .group_size = QK_GROUP_ROW};
    for (uint64_t column = 0, length; column < product->input.columns; column += length) {
        length = input_group_length(product, column);
        qk_tensor group = {row + column, 1, length, QK_TYPE_FLOAT32, 0};
        reference_convert(&(qk_conversion){
            .operation = QK_QUANTIZE, .format = &int8, .input = group, .output = group});
    }
}

typedef struct {
    double total;
    double magnitude; /* of the finite terms */
    size_t terms;     /* that are not zero */
} Sum;

static Sum sum_products(const float *input, const float *weights, size_t count, double bias)
{
    double total = 0, magnitude = 0;
    size_t terms = 0;
    for (size_t i = 0; i <= count; i++) {
        double term = i < count ? (double)input[i] * weights[i] : bias;
        total += term;
        magnitude += isfinite(term) ? fabs(term) : 0;
        terms += term != 0;
    }
    return (Sum){total, magnitude, terms};
}

/*
 * In any order, a term is rounded once as a product, and once for each other term. With integers,
 * the reference rounds both factors, and the library the product of the scales.
 */
static double sum_error(const Product *product, Sum sum)
{
    bool is_int8 = product->activations == QK_ACTIVATIONS_INT8;
    if (sum.magnitude <= product->unit * 0x1p24 || (sum.terms == 1 && !is_int8))
        return 0;
    double roundings = (double)sum.terms + (is_int8 ? 4 : 1);
    return roundings * (sum.magnitude * 0x1p-24 + 0x1p-149);
}

static float round_to(qk_type type, double value)
{
    float room;
    qk_tensor tensor = {&room, 1, 1, type, 0};
    reference_store(&tensor, 0, (float)value);
    return reference_load(&tensor, 0);
}

/* Infinite weights may give NaN: an infinite scale makes NaN of the zeros that pad its group. */
static bool has_infinity(const float *weights, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (isinf(weights[i]))
            return true;
    }
    return false;
}

static Allowed sum_allows(const Product *product, Sum sum)
{
    if (isnan(sum.total))
        return (Allowed){NAN, NAN, true};
    double error = sum_error(product, sum);
    bool may_overflow = error > 0 && sum.magnitude + error > FLT_MAX;
    if (may_overflow)
        return (Allowed){-INFINITY, INFINITY, true};
    return (Allowed){round_to(product->output_type, sum.total - error),
                     round_to(product->output_type, sum.total + error), false};
}

Allowed *reference_product(const Product *product)
{
    const float *weights = product->decode.output.data;
    size_t outputs = product->decode.output.rows, columns = product->input.columns;
    Allowed *allowed = allocate(product->input.rows * outputs, sizeof *allowed);
    float *input = allocate(columns, sizeof *input);
    for (size_t row = 0; row < product->input.rows; row++) {
        for (size_t column = 0; column < columns; column++)
            input[column] = reference_load(&product->input, row * columns + column);
        if (product->activations == QK_ACTIVATIONS_INT8)
            row_round_to_int8(product, input);
        for (size_t i = 0; i < outputs; i++) {
            float bias = product->bias.type ? reference_load(&product->bias, i) : 0;
            const float *factors = columns ? weights + i * columns : NULL;
            Sum sum = sum_products(input, factors, columns, bias);
            Allowed *output = &allowed[row * outputs + i];
            *output = sum_allows(product, sum);
            output->may_be_nan |= isinf(sum.total) && has_infinity(factors, columns);
        }
    }
    free(input);
    return allowed;
}

bool allowed_includes(Allowed allowed, float value)
{
    return isnan(value) ? allowed.may_be_nan : allowed.low <= value && value <= allowed.high;
}
