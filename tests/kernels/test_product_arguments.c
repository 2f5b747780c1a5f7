/* Each bad argument of qk_weights_* and qk_matmul gets its status, and nothing is written. */
#include "qk.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INPUTS = 2, ROWS = 3, COLUMNS = 5, PACKED = 4, TENSORS = 7, JUNK = 0x3c };

typedef enum { DESCRIBE, PREPARE, RESTORE, MULTIPLY } Function;

/* All that a call may write. */
static struct {
    float tensors[TENSORS][ROWS * COLUMNS + 1];
    uint32_t weights[2048];
    qk_weights described;
} memory;

/* With room for the fields of a later version. */
static struct {
    qk_format format;
    uint64_t later_format_field;
    qk_product product;
    uint64_t later_product_field;
    qk_options options;
    uint64_t later_option;
    qk_packed packed;
    uint64_t rows, columns;
} given;

static qk_format *const format = &given.format;
static qk_product *const product = &given.product;
static qk_weights *const weights = &given.product.weights;
static qk_tensor *const tensors[TENSORS] = {&given.packed.codes,       &given.packed.scales,
                                            &given.packed.zero_points, &given.packed.tensor_scale,
                                            &given.product.input,      &given.product.bias,
                                            &given.product.output};
static int failures;

static const float ENTRIES[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static const qk_format NV = {.family = QK_FAMILY_FLOAT,
                             .flags = QK_FLOAT_ALL_FINITE,
                             .exponent_bits = 2,
                             .fraction_bits = 1,
                             .scaling = QK_SCALING_NV,
                             .group_size = 4};
static const qk_format INT4 = {.family = QK_FAMILY_INTEGER,
                               .flags = QK_ZERO_POINTS,
                               .word_bits = 4,
                               .scaling = QK_SCALING_FLOAT32,
                               .group_size = 4};
static const qk_format MXINT4 = {
    .family = QK_FAMILY_INTEGER, .word_bits = 4, .scaling = QK_SCALING_MX_FLOOR, .group_size = 4};
static const qk_format CODEBOOK = {.family = QK_FAMILY_CODEBOOK,
                                   .scaling = QK_SCALING_FLOAT32,
                                   .group_size = 4,
                                   .entry_count = 16,
                                   .entries = ENTRIES};

static void require(bool holds, const char *claim, Function function, const char *change)
{
    static const char *const names[] = {"describe", "prepare", "restore", "multiply"};
    if (!holds) {
        printf("FAILED: %s, to %s with family %d and %s\n", claim, names[function], format->family,
               change);
        failures++;
    }
}

static qk_status call(Function function)
{
    switch (function) {
    case DESCRIBE:
        return qk_weights_describe(format, given.rows, given.columns, &memory.described);
    case PREPARE:
        return qk_weights_prepare(format, given.rows, given.columns, &given.packed, weights,
                                  &given.options);
    case RESTORE:
        return qk_weights_restore(weights, &given.packed, &given.options);
    default:
        return qk_matmul(product, &given.options);
    }
}

static void arguments_fill(qk_format valid)
{
    memset(&given, 0, sizeof given);
    *format = valid;
    format->size = sizeof *format;
    given.options.size = sizeof given.options;
    given.rows = ROWS;
    given.columns = COLUMNS;
    *product = (qk_product){.size = sizeof *product,
                            .input = {NULL, INPUTS, COLUMNS, QK_TYPE_FLOAT32, 0},
                            .bias = {NULL, 1, ROWS, QK_TYPE_FLOAT32, 0},
                            .output = {NULL, INPUTS, ROWS, QK_TYPE_FLOAT32, 0}};
    if (qk_packed_describe(format, ROWS, COLUMNS, &given.packed) != QK_OK ||
        qk_weights_describe(format, ROWS, COLUMNS, weights) != QK_OK ||
        weights->size > sizeof memory.weights / 2)
        abort();
    weights->data = memory.weights;
    for (size_t i = 0; i < TENSORS; i++)
        tensors[i]->data = tensors[i]->type ? memory.tensors[i] : NULL;
}

/* Makes a call that succeeds, so that the change that follows is the only cause of a refusal. */
static void start(Function function, qk_format valid)
{
    arguments_fill(valid);
    memset(&memory, JUNK + 5, sizeof memory);
    require(call(PREPARE) == QK_OK && call(function) == QK_OK, "it starts valid", function,
            "no change");
    memset(memory.tensors, JUNK, sizeof memory.tensors);
    memset(&memory.described, JUNK, sizeof memory.described);
}

static void expect(qk_status expected, Function function, const char *change)
{
    static unsigned char before[sizeof memory];
    memcpy(before, &memory, sizeof memory);
    qk_status status = call(function);
    require(status == expected, qk_status_text(status), function, change);
    bool has_written = memcmp(before, (const void *)&memory, sizeof memory) != 0;
    require(has_written == (status == QK_OK), "only success writes", function, change);
}

#define EXPECT(status, function, valid, change)                                                    \
    (start(function, valid), (change), expect(status, function, #change))

#define EXPECT_FORMAT(status, valid, change)                                                       \
    (EXPECT(status, DESCRIBE, valid, change), EXPECT(status, PREPARE, valid, change))

static void check_null_structs(void)
{
    start(PREPARE, NV);
    const qk_status statuses[] = {
        qk_weights_describe(NULL, ROWS, COLUMNS, &memory.described),
        qk_weights_describe(format, ROWS, COLUMNS, NULL),
        qk_weights_prepare(NULL, ROWS, COLUMNS, &given.packed, weights, NULL),
        qk_weights_prepare(format, ROWS, COLUMNS, NULL, weights, NULL),
        qk_weights_prepare(format, ROWS, COLUMNS, &given.packed, NULL, NULL),
        qk_weights_restore(NULL, &given.packed, NULL),
        qk_weights_restore(weights, NULL, NULL),
        qk_matmul(NULL, NULL),
    };
    for (size_t i = 0; i < sizeof statuses / sizeof *statuses; i++)
        require(statuses[i] == QK_INVALID_ARGUMENT, "it is refused", (Function)(i / 2), "a null");
    require(qk_weights_prepare(format, ROWS, COLUMNS, &given.packed, weights, NULL) == QK_OK &&
                qk_weights_restore(weights, &given.packed, NULL) == QK_OK &&
                qk_matmul(product, NULL) == QK_OK,
            "it runs", MULTIPLY, "null options");
}

static void check_formats(void)
{
    EXPECT_FORMAT(QK_INVALID_ARGUMENT, NV, format->size--);
    EXPECT_FORMAT(QK_OK, NV, format->size += 8);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, (format->size += 8, given.later_format_field = 1));
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->flags |= 256);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->scaling = QK_SCALING_NONE);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->fraction_bits = 3);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, (format->exponent_bits = 4, format->fraction_bits = 3));
    EXPECT_FORMAT(QK_UNSUPPORTED, NV,
                  (format->scaling = QK_SCALING_FLOAT32, format->flags |= QK_ZERO_POINTS));
    EXPECT_FORMAT(QK_UNSUPPORTED, MXINT4, format->word_bits = 8);
    EXPECT_FORMAT(QK_UNSUPPORTED, CODEBOOK, format->entry_count = 17);
    for (int32_t bits = 2; bits < 8; bits += bits == 3 ? 2 : 1)
        EXPECT_FORMAT(QK_UNSUPPORTED, INT4, format->word_bits = bits);
    EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->word_bits = 9);
    EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->group_size = 0);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->group_size = QK_GROUP_TENSOR);
    EXPECT_FORMAT(QK_INVALID_ARGUMENT, CODEBOOK, format->entries = NULL);
}

static void check_options(Function function)
{
    EXPECT(QK_UNSUPPORTED, function, NV, given.options.isa = 99);
    EXPECT(QK_UNSUPPORTED, function, NV,
           given.options.isa = qk_isa_name(QK_ISA_NEON) ? QK_ISA_AVX2 : QK_ISA_NEON);
    EXPECT(QK_UNSUPPORTED, function, NV, given.options.flags = 1U << 31);
    EXPECT(QK_INVALID_ARGUMENT, function, NV, given.options.size = 0);
    EXPECT(QK_UNSUPPORTED, function, NV, (given.options.size += 8, given.later_option = 1));
    EXPECT(QK_OK, function, NV, given.options.flags = QK_OPTION_HUGE_PAGES | QK_OPTION_OPENMP);
    EXPECT(QK_OK, function, NV, given.options.threads = UINT32_MAX);
}

static void weights_move(size_t distance)
{
    weights->data = memmove((char *)weights->data + distance, weights->data, weights->size);
}

static void check_weights(Function function)
{
    EXPECT(QK_INVALID_ARGUMENT, function, INT4, weights->data = NULL);
    EXPECT(QK_INVALID_ARGUMENT, function, INT4, weights_move(2));
    EXPECT(QK_OK, function, INT4, weights_move(4));
    EXPECT(QK_INVALID_TENSOR, function, INT4, weights->size--);
    EXPECT(QK_INVALID_TENSOR, function, INT4, weights->size += 64);
    EXPECT(QK_INVALID_TENSOR, function, INT4, weights->size = 0);
    EXPECT(function == PREPARE ? QK_OK : QK_INVALID_TENSOR, function, INT4,
           memset(weights->data, 0, weights->size));
}

static void check_tensor(Function function, qk_format valid, qk_tensor *tensor)
{
    start(function, valid);
    qk_type type = tensor->type;
    EXPECT(QK_UNSUPPORTED, function, valid, tensor->reserved = 1);
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->rows++);
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->columns++);
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->type = QK_TYPE_UINT8 + 1);
    EXPECT(QK_INVALID_TENSOR, function, valid,
           tensor->type = type == QK_TYPE_UINT8 ? QK_TYPE_FLOAT32 : QK_TYPE_UINT8);
    if (!type) {
        EXPECT(QK_INVALID_TENSOR, function, valid, tensor->data = memory.tensors);
        return;
    }
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->rows--);
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->columns--);
    EXPECT(QK_INVALID_TENSOR, function, valid, tensor->type = 0);
    EXPECT(tensor == &product->bias ? QK_OK : QK_INVALID_TENSOR, function, valid,
           *tensor = (qk_tensor){0});
    EXPECT(QK_INVALID_ARGUMENT, function, valid, tensor->data = NULL);
    EXPECT(type == QK_TYPE_UINT8 ? QK_OK : QK_INVALID_ARGUMENT, function, valid,
           tensor->data = (char *)tensor->data + 2);
}

static void check_products(void)
{
    EXPECT(QK_INVALID_ARGUMENT, MULTIPLY, NV, product->size--);
    EXPECT(QK_OK, MULTIPLY, NV, product->size += 8);
    EXPECT(QK_UNSUPPORTED, MULTIPLY, NV, (product->size += 8, given.later_product_field = 1));
    EXPECT(QK_UNSUPPORTED, MULTIPLY, INT4, product->activations = -1);
    EXPECT(QK_UNSUPPORTED, MULTIPLY, INT4, product->activations = QK_ACTIVATIONS_INT8 + 1);
    EXPECT(QK_OK, MULTIPLY, INT4, product->activations = QK_ACTIVATIONS_INT8);
    EXPECT(QK_UNSUPPORTED, MULTIPLY, NV, product->activations = QK_ACTIVATIONS_INT8);
    EXPECT(QK_UNSUPPORTED, MULTIPLY, MXINT4, product->activations = QK_ACTIVATIONS_INT8);
    EXPECT(QK_UNSUPPORTED, MULTIPLY, CODEBOOK, product->activations = QK_ACTIVATIONS_INT8);
    EXPECT(QK_INVALID_ARGUMENT, MULTIPLY, NV,
           product->input.rows = product->output.rows = 1ULL << 62);
}

static void check_shapes_that_no_array_has(void)
{
    const uint64_t shapes[][2] = {
        {UINT64_MAX, 1}, {1, UINT64_MAX}, {1ULL << 32, 1ULL << 32}, {1, 1ULL << 61}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        EXPECT_FORMAT(QK_INVALID_ARGUMENT, INT4,
                      (given.rows = shapes[i][0], given.columns = shapes[i][1]));
    /* Only the padding makes this one too large. */
    EXPECT(QK_INVALID_ARGUMENT, DESCRIBE, INT4,
           (given.rows = 1, given.columns = 1ULL << 58, format->group_size = 1));
}

/* Where nothing is padded, a weight takes its code's bits and its share of a scale. */
static void check_size(qk_format valid, uint64_t group_size, uint64_t bytes_per_group)
{
    EXPECT(QK_OK, DESCRIBE, valid,
           (given.rows = given.columns = 1024, format->group_size = group_size));
    uint64_t packed = given.rows * given.columns / group_size * bytes_per_group;
    require(memory.described.size <= packed + packed / 50, "it is about as large as the qk_packed",
            DESCRIBE, "1024 x 1024");
}

int main(void)
{
    check_null_structs();
    check_formats();
    for (Function function = PREPARE; function <= MULTIPLY; function++) {
        check_options(function);
        check_weights(function);
        bool takes_packed = function != MULTIPLY;
        for (size_t i = takes_packed ? 0 : PACKED; i < (takes_packed ? PACKED : TENSORS); i++) {
            check_tensor(function, NV, tensors[i]);
            check_tensor(function, INT4, tensors[i]);
        }
    }
    check_products();
    check_shapes_that_no_array_has();
    check_size(INT4, 32, 16 + 4 + 1);
    check_size(CODEBOOK, 64, 32 + 4);
    check_size(MXINT4, 32, 16 + 1);
    check_size(NV, 16, 8 + 1);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
