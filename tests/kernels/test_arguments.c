/* What qk.h promises about arguments: each bad one gets its status, and nothing is written. */
#include "qk.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DIALECT = QK_DIALECT_QTORCH_0_3 };

static const float input[1] = {1.3F};
static float output[1];
static int failures;

#define EXPECT(status, call) expect(status, call, #call)

static void expect(qk_status expected, qk_status status, const char *call)
{
    if (status != expected || (status != QK_OK && output[0] != 0)) {
        printf("FAILED: %s: %s, output %g\n", call, qk_status_text(status), output[0]);
        failures++;
    }
    output[0] = 0;
}

static void check_arrays(void)
{
    const uint64_t wraps = (uint64_t)1 << 32;
    EXPECT(QK_OK, qk_float_nearest(NULL, NULL, 0, 4, 3, DIALECT, NULL));
    EXPECT(QK_OK, qk_block_nearest(NULL, NULL, UINT64_MAX, UINT64_MAX, 0, 8, DIALECT, NULL));
    EXPECT(QK_OK, qk_table_hinted(input, output, 1, NULL, NULL, 0, 1, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_float_nearest(NULL, output, 1, 4, 3, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_float_nearest(input, NULL, 1, 4, 3, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_float_nearest(input, output, UINT64_MAX, 4, 3, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_block_nearest(input, output, wraps, wraps, 1, 8, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT,
           qk_fixed_stochastic(input, NULL, output, NULL, 1, 8, 4, 0, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_table_nearest(input, output, 1, NULL, 1, 1, DIALECT, NULL));
    EXPECT(QK_INVALID_ARGUMENT,
           qk_table_hinted(input, output, 1, input, NULL, 1, 1, DIALECT, NULL));
}

static void check_extreme_widths(void)
{
    const int32_t widths[] = {INT32_MIN, -127, 127, INT32_MAX};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        int32_t bad = widths[i];
        EXPECT(QK_INVALID_FORMAT, qk_float_nearest(input, output, 1, bad, 3, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT, qk_float_stochastic(input, output, 1, 4, bad, 0, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT,
               qk_fixed_nearest(input, output, NULL, 1, 8, bad, 0, DIALECT, NULL));
        EXPECT(QK_OK, qk_fixed_nearest(input, output, NULL, 1, bad, 4, 0, DIALECT, NULL));
        EXPECT(bad < 0 ? QK_INVALID_FORMAT : QK_OK,
               qk_fixed_nearest(input, output, NULL, 1, bad, -126, QK_FIXED_CLAMP, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT,
               qk_block_stochastic(input, output, 1, 1, 1, bad, 0, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT, qk_posit_nearest(input, output, 1, bad, 1, 1, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT, qk_posit_nearest(input, output, 1, 8, bad, 1, DIALECT, NULL));
        EXPECT(QK_INVALID_FORMAT,
               qk_posit_activation(input, output, 1, bad, QK_ACTIVATION_TANH, DIALECT, NULL));
    }
}

static void check_unknown_constants(void)
{
    qk_options unknown_isa = {sizeof unknown_isa, 99, 0, 0};
    qk_options unknown_flag = {.size = sizeof unknown_flag, .flags = 1U << 31};
    EXPECT(QK_UNSUPPORTED, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &unknown_flag));
    EXPECT(QK_UNSUPPORTED, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &unknown_isa));
    EXPECT(QK_UNSUPPORTED, qk_float_nearest(input, output, 1, 4, 3, 0, NULL));
    EXPECT(QK_UNSUPPORTED, qk_fixed_nearest(input, output, NULL, 1, 8, 4, 1U << 31, DIALECT, NULL));
    EXPECT(QK_UNSUPPORTED, qk_posit_activation(input, output, 1, 8, 0, DIALECT, NULL));
}

static void check_options_of_a_later_version(void)
{
    struct {
        qk_options known;
        uint32_t later;
    } options = {{sizeof options, QK_ISA_BEST, 0, 0}, 0};
    EXPECT(QK_OK, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &options.known));
    options.later = 1;
    EXPECT(QK_UNSUPPORTED, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &options.known));
    options.known.size = 0;
    EXPECT(QK_INVALID_ARGUMENT, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &options.known));
}

static void check_options_of_the_first_version(void)
{
    /* What follows them in memory must not count, whatever it is. */
    qk_options options = {offsetof(qk_options, threads), QK_ISA_PORTABLE, UINT32_MAX, UINT32_MAX};
    EXPECT(QK_OK, qk_float_nearest(input, output, 1, 4, 3, DIALECT, &options));
}

#define RUN(...)                                                                                   \
    qk_run(&(qk_call){sizeof(qk_call), .count = 1, .input = input, .output = output, __VA_ARGS__}, \
           NULL)

static void check_the_general_form(void)
{
    EXPECT(QK_INVALID_ARGUMENT, qk_run(NULL, NULL));
    EXPECT(QK_INVALID_ARGUMENT, qk_run(&(qk_call){.size = sizeof(qk_call) - 1}, NULL));
    EXPECT(QK_UNSUPPORTED, RUN(.family = 0, .dialect = DIALECT));
    EXPECT(QK_UNSUPPORTED, RUN(.family = QK_FAMILY_TABLE + 1, .dialect = DIALECT));
    EXPECT(QK_UNSUPPORTED,
           RUN(.family = QK_FAMILY_POSIT, .dialect = DIALECT, .flags = QK_STOCHASTIC));
    EXPECT(QK_UNSUPPORTED,
           RUN(.family = QK_FAMILY_FLOAT, .dialect = DIALECT, .flags = QK_FLOAT_SATURATE));
    for (uint64_t blocks = 0; blocks < 3; blocks++) {
        for (uint64_t inner = 0; inner < 3; inner++)
            EXPECT(blocks * inner == 1 ? QK_OK : QK_INVALID_ARGUMENT,
                   RUN(.family = QK_FAMILY_BLOCK, .dialect = DIALECT, .word_bits = 8,
                       .blocks = blocks, .inner = inner));
    }
}

static void check_the_ieee_dialect(void)
{
    enum { IEEE = QK_DIALECT_IEEE };
    uint8_t mask;
    EXPECT(QK_INVALID_FORMAT, qk_float_nearest(input, output, 1, 1, 3, IEEE, NULL));
    EXPECT(QK_INVALID_FORMAT, RUN(.family = QK_FAMILY_FLOAT, .dialect = IEEE, .exponent_bits = 4,
                                  .flags = QK_FLOAT_ONE_NAN | QK_FLOAT_ALL_FINITE));
    EXPECT(QK_UNSUPPORTED, qk_fixed_nearest(input, output, NULL, 1, 8, 4, 0, IEEE, NULL));
    EXPECT(QK_UNSUPPORTED,
           qk_fixed_nearest(input, output, &mask, 1, 8, 4, QK_FIXED_CLAMP, IEEE, NULL));
    EXPECT(QK_UNSUPPORTED,
           qk_fixed_stochastic(input, input, output, NULL, 1, 8, 4, QK_FIXED_CLAMP, IEEE, NULL));
    EXPECT(QK_UNSUPPORTED,
           qk_posit_activation(input, output, 1, 8, QK_ACTIVATION_TANH, IEEE, NULL));
}

/* Otherwise broken detection would leave the other test with the portable loops alone. */
static void check_detection(void)
{
#if defined(__x86_64__) || defined(__i386__)
    if (!__builtin_cpu_supports("sse2")) {
        puts("detection is not checked here: this compiler's runtime knows no processor features");
        return;
    }
    qk_isa expected = __builtin_cpu_supports("avx2") ? QK_ISA_AVX2 : QK_ISA_PORTABLE;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        expected = QK_ISA_AVX512;
#elif defined(__aarch64__)
    qk_isa expected = QK_ISA_NEON;
#else
    qk_isa expected = QK_ISA_PORTABLE;
#endif
    if (qk_isa_best() != expected || strcmp(qk_isa_name(QK_ISA_PORTABLE), "portable") != 0) {
        printf("FAILED: chose %s\n", qk_isa_name(qk_isa_best()));
        failures++;
    }
}

int main(void)
{
    check_arrays();
    check_extreme_widths();
    check_unknown_constants();
    check_options_of_a_later_version();
    check_options_of_the_first_version();
    check_the_general_form();
    check_the_ieee_dialect();
    check_detection();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
