#define _GNU_SOURCE
#include "product.h"

#include "qk.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 1024, COLUMNS = 1024, GROUP = 32 };

static uint8_t codes[ROWS * COLUMNS / 2];
static float scales[ROWS * COLUMNS / GROUP], input[COLUMNS], expected[ROWS];
static qk_weights weights;

void require(bool holds, const char *claim)
{
    if (!holds) {
        fprintf(stderr, "FAILED: %s\n", claim);
        _exit(EXIT_FAILURE);
    }
}

static void product_run(uint32_t threads, uint32_t flags, float *output)
{
    qk_product product = {.size = sizeof product,
                          .weights = weights,
                          .input = {input, 1, COLUMNS, QK_TYPE_FLOAT32, 0},
                          .output = {output, 1, ROWS, QK_TYPE_FLOAT32, 0}};
    qk_options options = {sizeof options, QK_ISA_BEST, threads, flags};
    require(qk_matmul(&product, &options) == QK_OK, "the product runs");
}

void product_prepare(void)
{
    for (size_t i = 0; i < sizeof codes; i++)
        codes[i] = (uint8_t)(i * i % 251);
    for (size_t i = 0; i < sizeof scales / sizeof *scales; i++)
        scales[i] = 1 / (float)(1 + i % 37);
    for (size_t i = 0; i < COLUMNS; i++)
        input[i] = (float)(i % 29) / 7 - 2;
    qk_format format = {.size = sizeof format,
                        .family = QK_FAMILY_INTEGER,
                        .word_bits = 4,
                        .scaling = QK_SCALING_FLOAT32,
                        .group_size = GROUP};
    qk_packed packed;
    require(qk_packed_describe(&format, ROWS, COLUMNS, &packed) == QK_OK &&
                qk_weights_describe(&format, ROWS, COLUMNS, &weights) == QK_OK,
            "the format is known");
    packed.codes.data = codes;
    packed.scales.data = scales;
    weights.data = malloc(weights.size);
    require(qk_weights_prepare(&format, ROWS, COLUMNS, &packed, &weights, NULL) == QK_OK,
            "the weights are prepared");
    product_run(1, 0, expected);
}

void product_check(uint32_t threads, uint32_t flags)
{
    float output[ROWS];
    memset(output, 0xff, sizeof output);
    product_run(threads, flags, output);
    require(memcmp((const void *)output, (const void *)expected, sizeof output) == 0,
            "the bits are those of one thread");
}

void product_check_in_child(uint32_t threads, uint32_t flags)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        product_check(threads, flags);
        require(threads_count() == (int)threads, "a child starts threads of its own");
        _exit(EXIT_SUCCESS);
    }
    int status = 1;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "the child succeeds");
}

int threads_list(long ids[MOST_LISTED])
{
    DIR *folder = opendir("/proc/self/task");
    require(folder, "Linux lists the threads");
    int count = 0;
    for (const struct dirent *entry; count < MOST_LISTED && (entry = readdir(folder));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id != 0 && id != getpid())
            ids[count++] = id;
    }
    closedir(folder);
    return count;
}

int threads_count(void)
{
    long ids[MOST_LISTED];
    return 1 + threads_list(ids);
}
