/*
 * What qk_convert does for every code, scale byte and 16-bit value, and that its noise has no bias.
 * Usage: test_conversion_tables [STRIDE], where a stride of 1 tries every scale with every element.
 */
#include "conversion_check.h"
#include "element_reference.h"
#include "random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { BYTES = 256, HALVES = 1 << 16 };

static const qk_format FLOAT32 = {
    .size = sizeof(qk_format), .family = QK_FAMILY_FLOAT, .exponent_bits = 8, .fraction_bits = 23};

static size_t stride = 37;

/* A row holds every byte of codes. The rows' scales or zero points are every `step`th byte. */
static void check_every_code(qk_format format, qk_scaling scaling, size_t step)
{
    format.size = sizeof format;
    format.scaling = scaling;
    format.group_size = QK_GROUP_ROW;
    size_t rows = scaling ? BYTES / step : 1, first = random_bits() % step;
    size_t columns = (size_t)BYTES * 8 / reference_packed_describe(&format, 1, 8).codes.columns;
    qk_conversion c = conversion_create(QK_DECODE, &format, rows, columns, 0, QK_TYPE_FLOAT32);
    for (size_t i = 0; i < reference_tensor_bytes(&c.packed.codes); i++)
        reference_store(&c.packed.codes, i, (float)(i % BYTES));
    for (size_t row = 0; scaling && row < rows; row++) {
        float byte = (float)(first + row * step);
        reference_store(&c.packed.scales, row, scaling == QK_SCALING_FLOAT32 ? 0.3F : byte);
        if (c.packed.zero_points.data)
            reference_store(&c.packed.zero_points, row, byte);
    }
    if (c.packed.tensor_scale.data)
        reference_store(&c.packed.tensor_scale, 0, 0.7F);
    conversion_check(&c);
    conversion_destroy(&c);
}

static void check_element(qk_format format, size_t step)
{
    check_every_code(format, QK_SCALING_MX_FLOOR, step);
    if (format.family == QK_FAMILY_FLOAT) {
        check_every_code(format, QK_SCALING_NONE, step);
        check_every_code(format, QK_SCALING_NV, step);
    }
    format.flags |= QK_ZERO_POINTS;
    check_every_code(format, QK_SCALING_FLOAT32, step);
}

static void check_every_element(void)
{
    const uint32_t specials[] = {0, QK_FLOAT_ONE_NAN, QK_FLOAT_ALL_FINITE, QK_FLOAT_UNSIGNED_ZERO};
    for (int32_t bits = 2; bits <= 8; bits++) {
        check_element((qk_format){.family = QK_FAMILY_INTEGER, .word_bits = bits}, stride);
        for (int32_t exponent_bits = 2; exponent_bits <= bits - 2; exponent_bits++) {
            for (size_t i = 0; i < sizeof specials / sizeof *specials; i++) {
                qk_format format = {.family = QK_FAMILY_FLOAT,
                                    .flags = specials[i],
                                    .exponent_bits = exponent_bits,
                                    .fraction_bits = bits - 1 - exponent_bits};
                bool is_fp4 = bits == 4 && specials[i] == QK_FLOAT_ALL_FINITE;
                check_element(format, is_fp4 ? 1 : stride);
            }
        }
    }
}

static void check_every_codebook_size(void)
{
    float entries[BYTES];
    for (size_t i = 0; i < BYTES; i++)
        entries[i] = (float)i / 7 - 1;
    qk_format format = {.family = QK_FAMILY_CODEBOOK, .entries = entries};
    for (format.entry_count = 2; format.entry_count <= BYTES; format.entry_count++)
        check_every_code(format, QK_SCALING_FLOAT32, BYTES);
}

/* Each value goes out again, with the tie above it and that tie's neighbours. */
static void check_every_value(qk_type type)
{
    qk_conversion in = conversion_create(QK_QUANTIZE, &FLOAT32, 1, HALVES, type, QK_TYPE_FLOAT32);
    for (size_t i = 0; i < HALVES; i++)
        ((uint16_t *)in.input.data)[i] = (uint16_t)i;
    conversion_check(&in);

    qk_conversion out = conversion_create(QK_QUANTIZE, &FLOAT32, HALVES, 4, QK_TYPE_FLOAT32, type);
    const float *wide = in.output.data;
    for (size_t i = 0; i < HALVES; i++) {
        float x = wide[i], next = wide[(i + 1) % HALVES];
        float tie = x + (isinf(next) ? x - wide[i - 1] : next - x) / 2;
        const float row[] = {x, nextafterf(tie, 0), tie, nextafterf(tie, 2 * tie)};
        for (size_t column = 0; column < 4; column++)
            reference_store(&out.input, 4 * i + column, row[column]);
    }
    conversion_check(&out);
    conversion_destroy(&in);
    conversion_destroy(&out);
}

/*
 * Every row is the same, and starts with two peaks, so that the other values do not saturate.
 * Each column's mean must lie within five standard errors of its value.
 */
static void check_no_bias(qk_format format)
{
    enum { ROWS = 2048, COLUMNS = 16 };
    format.size = sizeof format;
    format.group_size = COLUMNS;
    float low = element_low(&format), high = element_high(&format), row[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        row[i] = i == 0   ? high
                 : i == 1 ? fmaxf(low, -high)
                          : ldexpf(high, -(int)i / 2) * (i % 2 ? -0.83F : 0.57F);
    qk_conversion c =
        conversion_create(QK_QUANTIZE, &format, ROWS, COLUMNS, QK_TYPE_FLOAT32, QK_TYPE_FLOAT32);
    c.flags = QK_STOCHASTIC;
    float *input = c.input.data, *output = c.output.data;
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        input[i] = row[i % COLUMNS];
    conversion_require(&c, qk_convert(&c, NULL) == QK_OK, "it runs");
    for (size_t column = 2; column < COLUMNS; column++) {
        double x = row[column], mean = 0, below = x, above = x;
        for (size_t i = column; i < (size_t)ROWS * COLUMNS; i += COLUMNS) {
            mean += output[i] / (double)ROWS;
            below = fmin(below, output[i]);
            above = fmax(above, output[i]);
        }
        double error = sqrt((x - below) * (above - x) / (double)ROWS);
        conversion_require(&c, fabs(mean - x) < 5 * error, "stochastic rounding has no bias");
    }
    conversion_destroy(&c);
}

static void check_no_format_has_bias(void)
{
    const float entries[] = {-1, -0.4F, -0.1F, 0.05F, 0.3F, 1};
    check_no_bias((qk_format){.family = QK_FAMILY_CODEBOOK,
                              .scaling = QK_SCALING_FLOAT32,
                              .entries = entries,
                              .entry_count = 6});
    for (qk_scaling scaling = QK_SCALING_MX_FLOOR; scaling <= QK_SCALING_FLOAT32; scaling++) {
        check_no_bias((qk_format){.family = QK_FAMILY_FLOAT,
                                  .flags = QK_FLOAT_ALL_FINITE,
                                  .exponent_bits = 2,
                                  .fraction_bits = 1,
                                  .scaling = scaling});
        if (scaling != QK_SCALING_NV)
            check_no_bias((qk_format){.family = QK_FAMILY_INTEGER,
                                      .word_bits = 4,
                                      .scaling = scaling,
                                      .flags = scaling == QK_SCALING_FLOAT32 ? QK_ZERO_POINTS : 0});
    }
}

int main(int argc, char **argv)
{
    stride = argc > 1 ? strtoul(argv[1], NULL, 0) : stride;
    printf("stride %zu, up to %s\n", stride, qk_isa_name(QK_ISA_BEST));
    check_every_element();
    check_every_codebook_size();
    check_every_value(QK_TYPE_FLOAT16);
    check_every_value(QK_TYPE_BFLOAT16);
    check_no_format_has_bias();
    return EXIT_SUCCESS;
}
