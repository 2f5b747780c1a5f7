/*
 * Large arrays give the same bits on any number of threads, in a forked child, and with none. Only
 * qk_matmul leaves threads behind.
 */
#define _GNU_SOURCE
#include "qk.h"
#include "random.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough for four threads, and no multiple of any vector. */
enum { COUNT = 3 * 5 * 7 * 11 * 13 * 71, V03 = QK_DIALECT_QTORCH_0_3, IEEE = QK_DIALECT_IEEE };

static float input[COUNT], noise[COUNT], output[COUNT], expected[COUNT];
static uint8_t clamped[COUNT], expected_clamped[COUNT];
static const float entries[] = {4, 0.25F, 1, 0.5F};

#define BLOCKS(block_count, run)                                                                   \
    {                                                                                              \
        .family = QK_FAMILY_BLOCK, .dialect = V03, .flags = QK_STOCHASTIC, .word_bits = 6,         \
        .blocks = (block_count), .inner = (run)                                                    \
    }

static const qk_call calls[] = {
    {.family = QK_FAMILY_FLOAT,
     .dialect = V03,
     .flags = QK_STOCHASTIC,
     .exponent_bits = 4,
     .fraction_bits = 3},
    {.family = QK_FAMILY_FLOAT,
     .dialect = IEEE,
     .flags = QK_STOCHASTIC,
     .exponent_bits = 5,
     .fraction_bits = 2},
    {.family = QK_FAMILY_FIXED,
     .dialect = V03,
     .flags = QK_STOCHASTIC | QK_FIXED_CLAMP,
     .word_bits = 6,
     .fraction_bits = 3,
     .noise = noise,
     .clamped = clamped},
    {.family = QK_FAMILY_POSIT, .dialect = V03, .word_bits = 8, .exponent_bits = 1, .scale = 3},
    {.family = QK_FAMILY_TABLE, .dialect = V03, .entry_count = 4, .scale = 1, .entries = entries},
    BLOCKS(1, 1),
    BLOCKS(3, 1),
    BLOCKS(3, 385),
    BLOCKS(3, 5005),
    BLOCKS(71, 5),
    BLOCKS(71, 5005),
    BLOCKS(15015, 1),
    BLOCKS(COUNT / 13, 13),
};

static atomic_int started, joined, allowed_starts = -1;

/* Stands between the library and the system, to count threads and to refuse them. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    if (started == allowed_starts)
        return EAGAIN;
    int (*create)(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
    void *symbol = dlsym(RTLD_NEXT, "pthread_create");
    memcpy(&create, &symbol, sizeof create);
    started++;
    return create(thread, attributes, routine, argument);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): likewise. */
int pthread_join(pthread_t thread, void **result)
{
    int (*join)(pthread_t, void **);
    void *symbol = dlsym(RTLD_NEXT, "pthread_join");
    memcpy(&join, &symbol, sizeof join);
    joined++;
    return join(thread, result);
}

static void require(bool holds, const char *claim, size_t which)
{
    if (!holds) {
        printf("FAILED: %s (call %zu)\n", claim, which);
        exit(EXIT_FAILURE);
    }
}

/* Runs in place, where a part done twice or measured late would show. Returns the threads started.
 */
static int call_run(size_t which, qk_isa isa, uint32_t threads)
{
    qk_call call = calls[which];
    call.size = sizeof call;
    call.count = COUNT;
    call.seed = 5;
    call.input = call.output = memcpy(output, input, sizeof input);
    memset(clamped, 2, sizeof clamped);
    started = joined = 0;
    require(qk_run(&call, &(qk_options){sizeof(qk_options), isa, threads, 0}) == QK_OK, "it runs",
            which);
    require(joined == started, "its threads have ended", which);
    return started;
}

static void expect_as_on_one_thread(size_t which, qk_isa isa)
{
    require(call_run(which, isa, 0) == 0, "one thread is the default", which);
    memcpy(expected, output, sizeof output);
    memcpy(expected_clamped, clamped, sizeof clamped);
}

static bool is_as_expected(void)
{
    return memcmp((const void *)output, (const void *)expected, sizeof output) == 0 &&
           memcmp(clamped, expected_clamped, sizeof clamped) == 0;
}

static void check_counts_of_threads(size_t which)
{
    expect_as_on_one_thread(which, QK_ISA_PORTABLE);
    const uint32_t counts[] = {1, 2, 3, UINT32_MAX};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        int helpers = call_run(which, QK_ISA_BEST, counts[i]);
        require((helpers > 0) == (counts[i] > 1), "threads start where they are allowed", which);
        require(is_as_expected(), "the bits are the same", which);
    }
}

static void check_refused_threads(void)
{
    expect_as_on_one_thread(0, QK_ISA_BEST);
    for (allowed_starts = 0; allowed_starts < 2; allowed_starts++)
        require(call_run(0, QK_ISA_BEST, 4) == allowed_starts && is_as_expected(), "fewer will do",
                0);
    allowed_starts = -1;
    require(call_run(0, QK_ISA_BEST, 3) == 2, "the caller counts as one", 0);
}

static void check_the_callers_rounding_mode(void)
{
    fesetround(FE_UPWARD);
    expect_as_on_one_thread(3, QK_ISA_BEST);
    require(call_run(3, QK_ISA_BEST, 4) > 0 && is_as_expected(), "helpers round as the caller", 3);
    fesetround(FE_TONEAREST);
}

static void check_fork(void)
{
    expect_as_on_one_thread(0, QK_ISA_BEST);
    call_run(0, QK_ISA_BEST, 4);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(call_run(0, QK_ISA_BEST, 4) > 0 && is_as_expected() ? 0 : 1);
    }
    int status = 1;
    require(child > 0 && waitpid(child, &status, 0) == child && status == 0, "a child has threads",
            0);
}

static void check_which_threads_outlast_a_call(void)
{
    enum { ROWS = 1000, COLUMNS = 1024, INPUTS = 2 };
    qk_options options = {sizeof options, QK_ISA_BEST, 2, 0};
    qk_format int4 = {.size = sizeof int4,
                      .family = QK_FAMILY_INTEGER,
                      .word_bits = 4,
                      .scaling = QK_SCALING_FLOAT32,
                      .group_size = 32};
    qk_conversion encode = {.size = sizeof encode,
                            .operation = QK_ENCODE,
                            .format = &int4,
                            .input = {input, ROWS, COLUMNS, QK_TYPE_FLOAT32, 0}};
    qk_product product = {.size = sizeof product,
                          .input = {input, INPUTS, COLUMNS, QK_TYPE_FLOAT32, 0},
                          .output = {output, INPUTS, ROWS, QK_TYPE_FLOAT32, 0}};
    qk_packed *packed = &encode.packed;
    require(qk_packed_describe(&int4, ROWS, COLUMNS, packed) == QK_OK &&
                qk_weights_describe(&int4, ROWS, COLUMNS, &product.weights) == QK_OK,
            "the weights are described", 0);
    packed->codes.data = clamped;
    packed->scales.data = noise;
    product.weights.data = expected;

    started = joined = 0;
    require(qk_convert(&encode, &options) == QK_OK && started > 0, "qk_convert has threads", 0);
    require(qk_weights_prepare(&int4, ROWS, COLUMNS, packed, &product.weights, &options) == QK_OK &&
                qk_weights_restore(&product.weights, packed, &options) == QK_OK &&
                joined == started,
            "no thread outlasts the other functions", 0);
    for (int call = 0; call < 2; call++)
        require(qk_matmul(&product, &options) == QK_OK && started - joined == 1,
                "qk_matmul keeps the thread that it started", 0);
    started = joined = 0;
    require(qk_convert(&encode, &options) == QK_OK && started > 0 && joined == started,
            "qk_convert still starts and ends its own", 0);
}

int main(void)
{
    /* Peaks are rare, so that a block's maximum lies in one thread's part. */
    for (size_t i = 0; i < COUNT; i++) {
        input[i] =
            random_near(random_between(0, 99999) ? random_between(-6, 2) : random_between(3, 6));
        noise[i] = (float)(random_bits() >> 8) * 0x1p-24F;
    }
    for (size_t which = 0; which < sizeof calls / sizeof *calls; which++)
        check_counts_of_threads(which);
    check_refused_threads();
    check_the_callers_rounding_mode();
    check_fork();
    check_which_threads_outlast_a_call();
    return EXIT_SUCCESS;
}
