/* Rounds a matrix to MXFP4: each 32 values of a row share a power of two, and keep 4 bits each. */
#include <qk.h>
#include <stdio.h>

int main(void)
{
    float weights[] = {100, 500};
    qk_tensor matrix = {.data = weights, .rows = 1, .columns = 2, .type = QK_TYPE_FLOAT32};
    qk_format mxfp4 = {.size = sizeof mxfp4,
                       .family = QK_FAMILY_FLOAT,
                       .flags = QK_FLOAT_ALL_FINITE,
                       .exponent_bits = 2,
                       .fraction_bits = 1,
                       .scaling = QK_SCALING_MX_FLOOR,
                       .group_size = 32};
    qk_conversion conversion = {.size = sizeof conversion,
                                .operation = QK_QUANTIZE,
                                .format = &mxfp4,
                                .input = matrix,
                                .output = matrix};
    qk_status status = qk_convert(&conversion, NULL);
    printf("%s: %g %g\n", qk_status_text(status), weights[0], weights[1]);
    return status != QK_OK;
}
