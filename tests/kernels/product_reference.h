/* qk_matmul by the text of qk.h: slow, in double precision, and on the decoded weights. */
#ifndef TESTS_KERNELS_PRODUCT_REFERENCE_H
#define TESTS_KERNELS_PRODUCT_REFERENCE_H

#include "qk.h"

#include <stdbool.h>

/* A product, with the weights as the reference decodes them. */
typedef struct {
    qk_conversion decode; /* from the packed weights to float32 */
    qk_activations activations;
    qk_tensor input, bias;
    qk_type output_type;
    /* If not 0, a power of two that divides every term. The scales are then powers of two. */
    double unit;
} Product;

/*
 * What an output may be, whatever the order of the sums. Both ends are values of the output's type.
 * They are NaN where the output must be, and `may_be_nan` allows NaN beside the range.
 */
typedef struct {
    float low, high;
    bool may_be_nan;
} Allowed;

/* One for each output, for the caller to free. */
Allowed *reference_product(const Product *product);
bool allowed_includes(Allowed allowed, float value);

bool format_has_4_bits(const qk_format *format);
bool format_takes_int8(const qk_format *format);
/* How many columns, from `column` on, share a scale once the input is rounded to integers. */
uint64_t input_group_length(const Product *product, uint64_t column);

#endif
