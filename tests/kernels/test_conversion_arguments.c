/* Each bad argument of qk_convert and qk_packed_describe gets its status, and nothing is written.
 */
#include "qk.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 2, COLUMNS = 5, TENSORS = 6, JUNK = 0x3c };

static float arrays[TENSORS][ROWS * COLUMNS + 1];
static unsigned char before[sizeof arrays];
static float entries[257];
static int failures;

/* With room for the fields of a later version. */
static struct {
    qk_format format;
    uint64_t later_format_field;
    qk_conversion call;
    uint64_t later_call_field;
    qk_options options;
} given;

static qk_format *const format = &given.format;
static qk_conversion *const call = &given.call;
static qk_tensor *const tensors[TENSORS] = {&given.call.input,
                                            &given.call.output,
                                            &given.call.packed.codes,
                                            &given.call.packed.scales,
                                            &given.call.packed.zero_points,
                                            &given.call.packed.tensor_scale};

static const qk_format E4M3 = {
    .family = QK_FAMILY_FLOAT, .flags = QK_FLOAT_ONE_NAN, .exponent_bits = 4, .fraction_bits = 3};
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
static const qk_format MXINT8 = {
    .family = QK_FAMILY_INTEGER, .word_bits = 8, .scaling = QK_SCALING_MX_FLOOR, .group_size = 4};
static const qk_format CODEBOOK = {.family = QK_FAMILY_CODEBOOK,
                                   .scaling = QK_SCALING_FLOAT32,
                                   .group_size = 4,
                                   .entry_count = 3,
                                   .entries = entries};
static const qk_format FIXED = {.family = QK_FAMILY_FIXED, .word_bits = 8, .fraction_bits = 4};
static const qk_format POSIT = {.family = QK_FAMILY_POSIT, .word_bits = 8, .exponent_bits = 1};
static const qk_format TABLE = {.family = QK_FAMILY_TABLE, .entry_count = 3, .entries = entries};

static void require(bool holds, const char *claim, const char *change)
{
    if (!holds) {
        printf("FAILED: %s, with operation %d, family %d and %s\n", claim, call->operation,
               format->family, change);
        failures++;
    }
}

static bool is_junk(const void *memory, size_t size)
{
    const unsigned char *bytes = memory;
    return bytes[0] == JUNK && memcmp(bytes, bytes + 1, size - 1) == 0;
}

/* Makes a call that succeeds, so that the change that follows is the only cause of a refusal. */
static void start(qk_operation operation, qk_format valid)
{
    memset(&given, 0, sizeof given);
    *format = valid;
    format->size = sizeof *format;
    *call = (qk_conversion){.size = sizeof *call, .operation = operation, .format = format};
    given.options.size = sizeof given.options;
    for (size_t i = 0; i < sizeof entries / sizeof *entries; i++)
        entries[i] = (float)i;
    qk_tensor values = {NULL, ROWS, COLUMNS, QK_TYPE_FLOAT32, 0};
    if (operation != QK_DECODE)
        call->input = values;
    if (operation != QK_ENCODE)
        call->output = values;
    if (operation != QK_QUANTIZE)
        qk_packed_describe(format, ROWS, COLUMNS, &call->packed);
    for (size_t i = 0; i < TENSORS; i++)
        tensors[i]->data = tensors[i]->type ? arrays[i] : NULL;
    require(qk_convert(call, &given.options) == QK_OK, "it starts valid", "no change");
    memset(arrays, JUNK, sizeof arrays);
    /* Junk that is all alike would round to itself. */
    arrays[0][1] = 1;
    memcpy(before, arrays, sizeof arrays);
}

static void expect(qk_status expected, const char *change)
{
    qk_status status = qk_convert(call, &given.options);
    require(status == expected, qk_status_text(status), change);
    bool has_written = memcmp(before, (const void *)arrays, sizeof arrays) != 0;
    require(has_written == (status == QK_OK), "only success writes", change);
}

static void expect_description(qk_status expected, uint64_t rows, uint64_t columns,
                               const char *change)
{
    qk_packed packed;
    memset(&packed, JUNK, sizeof packed);
    qk_status status = qk_packed_describe(call->format, rows, columns, &packed);
    require(status == expected, "qk_packed_describe has that status", change);
    require(is_junk(&packed, sizeof packed) == (status != QK_OK), "only success describes", change);
}

#define EXPECT(status, operation, valid, change)                                                   \
    (start(operation, valid), (change), expect(status, #change))

/* For a format that has codes, in every way that takes one. */
#define EXPECT_FORMAT(status, valid, change)                                                       \
    (EXPECT(status, QK_QUANTIZE, valid, change), EXPECT(status, QK_ENCODE, valid, change),         \
     EXPECT(status, QK_DECODE, valid, change), expect_description(status, ROWS, COLUMNS, #change))

static void check_sizes_and_nulls(void)
{
    require(qk_convert(NULL, NULL) == QK_INVALID_ARGUMENT, "it is refused", "no call");
    start(QK_ENCODE, NV);
    require(qk_packed_describe(format, 1, 1, NULL) == QK_INVALID_ARGUMENT, "it is refused",
            "no qk_packed");
    EXPECT_FORMAT(QK_INVALID_ARGUMENT, NV, call->format = NULL);
    EXPECT_FORMAT(QK_INVALID_ARGUMENT, NV, format->size--);
    EXPECT_FORMAT(QK_OK, NV, format->size += 8);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, (format->size += 8, given.later_format_field = 1));
    EXPECT(QK_INVALID_ARGUMENT, QK_ENCODE, NV, call->size--);
    EXPECT(QK_OK, QK_ENCODE, NV, call->size += 8);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, (call->size += 8, given.later_call_field = 1));
    EXPECT_FORMAT(QK_INVALID_ARGUMENT, CODEBOOK, format->entries = NULL);
    EXPECT(QK_INVALID_ARGUMENT, QK_QUANTIZE, TABLE, format->entries = NULL);
    EXPECT(QK_INVALID_ARGUMENT, QK_QUANTIZE, TABLE, format->entry_count = UINT64_MAX);
}

static void check_unknown_constants(void)
{
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, call->operation = 0);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, call->operation = QK_DECODE + 1);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, call->reserved = 1);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, call->flags = QK_ZERO_POINTS);
    EXPECT(QK_UNSUPPORTED, QK_DECODE, NV, call->flags = QK_STOCHASTIC);
    EXPECT(QK_UNSUPPORTED, QK_QUANTIZE, POSIT, call->flags = QK_STOCHASTIC);
    EXPECT(QK_UNSUPPORTED, QK_QUANTIZE, TABLE, call->flags = QK_STOCHASTIC);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, given.options.isa = 99);
    EXPECT(QK_UNSUPPORTED, QK_ENCODE, NV, given.options.flags = 1U << 31);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->family = 0);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->family = INT32_MIN);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->family = QK_FAMILY_CODEBOOK + 1);
    EXPECT_FORMAT(QK_UNSUPPORTED, MXINT8, format->family = QK_FAMILY_BLOCK);
    EXPECT_FORMAT(QK_UNSUPPORTED, MXINT8, format->family = QK_FAMILY_ACTIVATION);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->scaling = -1);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->scaling = QK_SCALING_FLOAT32 + 1);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->flags |= 256);
    EXPECT_FORMAT(QK_UNSUPPORTED, NV, format->flags |= QK_STOCHASTIC);
    EXPECT_FORMAT(QK_UNSUPPORTED, INT4, format->flags |= QK_FLOAT_SATURATE);
    EXPECT_FORMAT(QK_UNSUPPORTED, CODEBOOK, format->flags |= QK_ZERO_POINTS);
}

static void check_widths(void)
{
    const int32_t widths[] = {INT32_MIN, -127, 129, INT32_MAX};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->word_bits = widths[i]);
        EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->exponent_bits = widths[i]);
        EXPECT_FORMAT(QK_INVALID_FORMAT, E4M3, format->fraction_bits = widths[i]);
        EXPECT(QK_INVALID_FORMAT, QK_QUANTIZE, FIXED, format->word_bits = widths[i]);
        EXPECT(QK_INVALID_FORMAT, QK_QUANTIZE, FIXED, format->fraction_bits = widths[i]);
        EXPECT(QK_INVALID_FORMAT, QK_QUANTIZE, POSIT, format->word_bits = widths[i]);
        EXPECT_FORMAT(QK_OK, NV, format->word_bits = widths[i]);
    }
    EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->word_bits = 1);
    EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->word_bits = 9);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->exponent_bits = 1);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->fraction_bits = 0);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->fraction_bits = 6);
    EXPECT_FORMAT(QK_INVALID_FORMAT, E4M3, format->flags |= QK_FLOAT_UNSIGNED_ZERO);
    EXPECT_FORMAT(QK_INVALID_FORMAT, E4M3,
                  (format->flags = QK_FLOAT_UNSIGNED_ZERO, format->fraction_bits = 0));
    EXPECT(QK_OK, QK_QUANTIZE, E4M3, format->fraction_bits = 4);
    EXPECT(QK_INVALID_FORMAT, QK_ENCODE, E4M3, format->fraction_bits = 4);
}

static void check_scalings(void)
{
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->scaling = QK_SCALING_NONE);
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->scaling = QK_SCALING_NV);
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->flags = QK_ZERO_POINTS);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->flags |= QK_ZERO_POINTS);
    EXPECT_FORMAT(QK_INVALID_FORMAT, E4M3, format->flags |= QK_ZERO_POINTS);
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->family = QK_FAMILY_FIXED);
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->family = QK_FAMILY_POSIT);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->family = QK_FAMILY_TABLE);
    EXPECT(QK_INVALID_FORMAT, QK_ENCODE, E4M3, (*format = FIXED, format->size = sizeof *format));
    EXPECT_FORMAT(QK_INVALID_FORMAT, INT4, format->group_size = 0);
    EXPECT_FORMAT(QK_INVALID_FORMAT, MXINT8, format->group_size = QK_GROUP_TENSOR);
    EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->group_size = QK_GROUP_TENSOR);
    const float scales[] = {-1, 0x1.fffffep-121F, INFINITY, NAN};
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++) {
        EXPECT_FORMAT(QK_INVALID_FORMAT, NV, format->tensor_scale = scales[i]);
        EXPECT_FORMAT(QK_OK, INT4, format->tensor_scale = scales[i]);
    }
    EXPECT_FORMAT(QK_OK, NV, format->tensor_scale = 0x1p-120F);
}

static void check_codebooks(void)
{
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->scaling = QK_SCALING_NONE);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->scaling = QK_SCALING_MX_FLOOR);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->scaling = QK_SCALING_NV);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->entry_count = 0);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->entry_count = 1);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, format->entry_count = 257);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, entries[1] = entries[0]);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, entries[1] = 9);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, entries[1] = NAN);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, entries[0] = -INFINITY);
    EXPECT_FORMAT(QK_INVALID_FORMAT, CODEBOOK, entries[2] = INFINITY);
}

static void check_tensor(qk_operation operation, qk_format valid, qk_tensor *tensor)
{
    start(operation, valid);
    qk_type type = tensor->type;
    EXPECT(QK_UNSUPPORTED, operation, valid, tensor->reserved = 1);
    EXPECT(QK_INVALID_TENSOR, operation, valid, tensor->rows++);
    EXPECT(QK_INVALID_TENSOR, operation, valid, tensor->columns += 8);
    EXPECT(QK_INVALID_TENSOR, operation, valid, tensor->type = QK_TYPE_UINT8 + 1);
    EXPECT(QK_INVALID_TENSOR, operation, valid,
           tensor->type = type == QK_TYPE_UINT8 ? QK_TYPE_FLOAT32 : QK_TYPE_UINT8);
    if (!type) {
        EXPECT(QK_INVALID_TENSOR, operation, valid, tensor->data = arrays);
        return;
    }
    EXPECT(QK_INVALID_TENSOR, operation, valid, tensor->rows--);
    EXPECT(QK_INVALID_TENSOR, operation, valid, *tensor = (qk_tensor){0});
    EXPECT(QK_INVALID_ARGUMENT, operation, valid, tensor->data = NULL);
    EXPECT(type == QK_TYPE_UINT8 ? QK_OK : QK_INVALID_ARGUMENT, operation, valid,
           tensor->data = (char *)tensor->data + 2);
}

static void reshape(uint64_t rows, uint64_t columns)
{
    call->input.rows = call->output.rows = rows;
    call->input.columns = call->output.columns = columns;
}

static void check_shapes_that_no_array_has(void)
{
    const uint64_t shapes[][2] = {
        {UINT64_MAX, 1}, {1, UINT64_MAX}, {1ULL << 32, 1ULL << 32}, {1, 1ULL << 61}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        EXPECT(QK_INVALID_ARGUMENT, QK_QUANTIZE, INT4, reshape(shapes[i][0], shapes[i][1]));
        expect_description(QK_INVALID_ARGUMENT, shapes[i][0], shapes[i][1], "a huge shape");
    }
    start(QK_QUANTIZE, INT4);
    reshape(1ULL << 50, 0);
    require(qk_convert(call, NULL) == QK_OK, "it ends at once", "many empty rows");
}

int main(void)
{
    check_sizes_and_nulls();
    check_unknown_constants();
    check_widths();
    check_scalings();
    check_codebooks();
    for (qk_operation operation = QK_QUANTIZE; operation <= QK_DECODE; operation++) {
        for (size_t i = 0; i < TENSORS; i++) {
            check_tensor(operation, NV, tensors[i]);
            check_tensor(operation, INT4, tensors[i]);
            check_tensor(operation, E4M3, tensors[i]);
        }
    }
    check_shapes_that_no_array_has();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
