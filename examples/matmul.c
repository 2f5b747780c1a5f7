/* A linear layer on 4-bit weights: encode them, prepare them once, and multiply by each input. */
#include <qk.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2, COLUMNS = 4 };

static const qk_format INT4 = {.size = sizeof INT4,
                               .family = QK_FAMILY_INTEGER,
                               .word_bits = 4,
                               .scaling = QK_SCALING_FLOAT32,
                               .group_size = 32};

/* The caller frees the data of `weights`. */
static qk_status weights_create(float *values, qk_weights *weights)
{
    /* Two codes share a byte, and each of these short rows is one group. */
    uint8_t codes[ROWS][COLUMNS / 2];
    float scales[ROWS];
    qk_conversion encode = {
        .size = sizeof encode,
        .operation = QK_ENCODE,
        .format = &INT4,
        .input = {values, ROWS, COLUMNS, QK_TYPE_FLOAT32, 0},
        .packed.codes = {codes, ROWS, COLUMNS / 2, QK_TYPE_UINT8, 0},
        .packed.scales = {scales, ROWS, 1, QK_TYPE_FLOAT32, 0},
    };
    qk_status status = qk_convert(&encode, NULL);
    if (status == QK_OK)
        status = qk_weights_describe(&INT4, ROWS, COLUMNS, weights);
    if (status != QK_OK)
        return status;
    weights->data = malloc(weights->size);
    if (!weights->data)
        return QK_OUT_OF_MEMORY;
    return qk_weights_prepare(&INT4, ROWS, COLUMNS, &encode.packed, weights, NULL);
}

int main(void)
{
    /* These round to {7, 1, -2, 0} and {4, -16, 2, 0}. */
    float values[ROWS * COLUMNS] = {7.5F, 1.2F, -2, 0.3F, 4, -15, 2.4F, 0.6F};
    float input[COLUMNS] = {1, 2, 3, 4}, output[ROWS] = {0};
    qk_product product = {.size = sizeof product,
                          .input = {input, 1, COLUMNS, QK_TYPE_FLOAT32, 0},
                          .output = {output, 1, ROWS, QK_TYPE_FLOAT32, 0}};
    qk_options options = {.size = sizeof options, .threads = 2};
    qk_status status = weights_create(values, &product.weights);
    if (status == QK_OK)
        status = qk_matmul(&product, &options);
    printf("%s: %g %g\n", qk_status_text(status), output[0], output[1]);
    free(product.weights.data);
    return status != QK_OK;
}
