#include <qk.h>
#include <stdio.h>

/* MXFP4: each 32 values of a row share a power of two, and have 4 bits of their own. */
static qk_status round_to_mxfp4(float *values, uint64_t rows, uint64_t columns)
{
    qk_format mxfp4 = {.size = sizeof mxfp4,
                       .family = QK_FAMILY_FLOAT,
                       .flags = QK_FLOAT_ALL_FINITE,
                       .exponent_bits = 2,
                       .fraction_bits = 1,
                       .scaling = QK_SCALING_MX_FLOOR,
                       .group_size = 32};
    qk_tensor matrix = {.data = values, .rows = rows, .columns = columns, .type = QK_TYPE_FLOAT32};
    qk_conversion conversion = {.size = sizeof conversion,
                                .operation = QK_QUANTIZE,
                                .format = &mxfp4,
                                .input = matrix,
                                .output = matrix};
    return qk_convert(&conversion, NULL);
}

int main(void)
{
    float values[] = {1.3F, 500};
    qk_status status = qk_float_nearest(values, values, 2, 5, 2, QK_DIALECT_IEEE, NULL);
    printf("%s: %g %g\n", qk_status_text(status), values[0], values[1]);

    float weights[] = {100, 500};
    qk_status scaled = round_to_mxfp4(weights, 1, 2);
    printf("%s: %g %g\n", qk_status_text(scaled), weights[0], weights[1]);
    return status != QK_OK || scaled != QK_OK;
}
