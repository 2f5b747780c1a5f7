/* Without memory for its copy of the input, qk_matmul says so, writes nothing, and can try again.
 */
#define _DEFAULT_SOURCE
#include "qk.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The copy is too large for the room that an allocator keeps in hand. */
enum { INPUTS = 512, COLUMNS = 1024, JUNK = 7 };

static float input[INPUTS][COLUMNS], output[INPUTS], scale = 1;
static uint8_t codes[COLUMNS / 2];
static uint32_t prepared[COLUMNS * 16];

/* AddressSanitizer would otherwise end the program where malloc fails. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1";
}

static void require(bool holds, const char *claim)
{
    if (!holds) {
        printf("FAILED: %s\n", claim);
        exit(EXIT_FAILURE);
    }
}

static qk_weights weights_create(void)
{
    qk_format int4 = {.size = sizeof int4,
                      .family = QK_FAMILY_INTEGER,
                      .word_bits = 4,
                      .scaling = QK_SCALING_FLOAT32,
                      .group_size = QK_GROUP_ROW};
    qk_packed packed = {.codes = {codes, 1, COLUMNS / 2, QK_TYPE_UINT8, 0},
                        .scales = {&scale, 1, 1, QK_TYPE_FLOAT32, 0}};
    qk_weights weights;
    require(qk_weights_describe(&int4, 1, COLUMNS, &weights) == QK_OK &&
                weights.size <= sizeof prepared,
            "the weights fit");
    weights.data = prepared;
    require(qk_weights_prepare(&int4, 1, COLUMNS, &packed, &weights, NULL) == QK_OK,
            "the weights are prepared");
    return weights;
}

static qk_status multiply_without_memory(const qk_product *product)
{
    struct rlimit usual;
    require(getrlimit(RLIMIT_AS, &usual) == 0 &&
                setrlimit(RLIMIT_AS, &(struct rlimit){1, usual.rlim_max}) == 0,
            "the limit is set");
    qk_status status = qk_matmul(product, NULL);
    require(setrlimit(RLIMIT_AS, &usual) == 0, "the limit is lifted");
    return status;
}

static bool outputs_equal(float value)
{
    for (size_t i = 0; i < INPUTS; i++) {
        if (output[i] != value)
            return false;
    }
    return true;
}

int main(void)
{
    qk_product product = {.size = sizeof product,
                          .weights = weights_create(),
                          .input = {input, INPUTS, COLUMNS, QK_TYPE_FLOAT32, 0},
                          .output = {output, INPUTS, 1, QK_TYPE_FLOAT32, 0}};
    for (size_t i = 0; i < INPUTS; i++) {
        input[i][i] = 1;
        output[i] = JUNK;
    }
    require(multiply_without_memory(&product) == QK_OUT_OF_MEMORY, "it is refused");
    require(outputs_equal(JUNK), "nothing is written");
    require(qk_matmul(&product, NULL) == QK_OK && outputs_equal(-8), "the next call succeeds");
    return EXIT_SUCCESS;
}
