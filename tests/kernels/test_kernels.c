/*
 * Holds every instruction set against the reference, on random formats, lengths and alignments.
 * Usage: test_kernels [SEED [ROUNDS]]
 */
#include "qk.h"
#include "reference.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 4096, GUARD = 16, GUARD_BYTE = 0xa5, TABLE_CAPACITY = 12, LAST_ISA = 15 };

typedef struct Trial Trial;

/* One call, and the two values that each of its results may have. */
struct Trial {
    qk_status (*call)(const Trial *trial, const float *input, float *output, uint8_t *clamped,
                      const qk_options *options);
    size_t count, outer, blocks, inner, entry_count;
    int bits, other_bits;
    uint32_t flags;
    qk_dialect dialect;
    qk_activation activation;
    bool stochastic, masked, hinted;
    uint64_t seed;
    float scale;
    float entries[TABLE_CAPACITY], hints[TABLE_CAPACITY];
    float input[CAPACITY], noise[CAPACITY], down[CAPACITY], up[CAPACITY];
    bool clamped[CAPACITY];
};

static uint64_t random_state;

static uint32_t random_bits(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 32);
}

static int random_between(int low, int high)
{
    return low + (int)(random_bits() % (uint32_t)(high - low + 1));
}

/* Near 2^exponent, with a fraction that is often a tie or next to one. */
static float random_near(int exponent)
{
    int field = exponent < -127 ? 0 : exponent > 127 ? 254 : exponent + 127;
    uint32_t fraction = (random_bits() << random_between(0, 23)) + (uint32_t)random_between(-1, 1);
    uint32_t bits = (random_bits() & 0x80000000U) | (uint32_t)field << 23 | (fraction & 0x7fffffU);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float random_value(int low_exponent, int high_exponent)
{
    static const uint32_t special[] = {0,          1,          0x7fffff,   0x7f7fffff,
                                       0x7f800000, 0x7f800001, 0x7fc00000, 0x7fffffff};
    int kind = random_between(0, 9);
    if (kind > 1)
        return random_near(random_between(low_exponent, high_exponent));
    uint32_t bits = kind ? random_bits() : special[random_between(0, 7)] | random_bits() << 31;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float random_scale(void)
{
    return random_between(0, 1) ? 1 : random_value(-4, 4);
}

static Direction trial_direction(const Trial *trial, Direction when_stochastic)
{
    return trial->stochastic ? when_stochastic : ROUND_NEAREST;
}

#define CALL_PARAMETERS                                                                            \
    const Trial *t, const float *input, float *output, uint8_t *clamped, const qk_options *options

static qk_status call_float(CALL_PARAMETERS)
{
    (void)clamped;
    if (t->stochastic)
        return qk_float_stochastic(input, output, t->count, t->bits, t->other_bits, t->seed,
                                   t->dialect, options);
    return qk_float_nearest(input, output, t->count, t->bits, t->other_bits, t->dialect, options);
}

static void plan_float(Trial *t)
{
    t->call = call_float;
    t->bits = random_between(1, 8);
    t->other_bits = random_between(0, 23);
    int half_range = 1 << (t->bits - 1);
    for (size_t i = 0; i < t->count; i++) {
        float x = t->input[i] = random_value(-half_range - t->other_bits, half_range + 1);
        t->down[i] =
            reference_float(x, t->bits, t->other_bits, t->dialect, trial_direction(t, ROUND_DOWN));
        t->up[i] =
            reference_float(x, t->bits, t->other_bits, t->dialect, trial_direction(t, ROUND_UP));
    }
}

static qk_status call_fixed(CALL_PARAMETERS)
{
    if (t->stochastic)
        return qk_fixed_stochastic(input, t->noise, output, clamped, t->count, t->bits,
                                   t->other_bits, t->flags, t->dialect, options);
    return qk_fixed_nearest(input, output, clamped, t->count, t->bits, t->other_bits, t->flags,
                            t->dialect, options);
}

static void plan_fixed(Trial *t)
{
    t->call = call_fixed;
    t->bits = random_between(1, 34);
    t->other_bits = random_between(0, 3) ? random_between(-4, 30) : random_between(-126, 126);
    t->flags = random_bits() & (QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC);
    t->masked = random_between(0, 1);
    for (size_t i = 0; i < t->count; i++) {
        float x = t->input[i] = random_value(-t->other_bits - 3, t->bits - t->other_bits);
        /* Sums that are all but whole are where float32 and double part. */
        float draws[] = {0, 0x1p-24F, 1 - 0x1p-24F, ldexpf((float)(random_bits() >> 8), -24)};
        t->noise[i] = t->stochastic ? draws[random_between(0, 3)] : 0.5F;
        t->down[i] = t->up[i] =
            reference_fixed(x, t->noise[i], t->bits, t->other_bits, t->flags, &t->clamped[i]);
    }
}

static qk_status call_block(CALL_PARAMETERS)
{
    (void)clamped;
    if (t->stochastic)
        return qk_block_stochastic(input, output, t->outer, t->blocks, t->inner, t->bits, t->seed,
                                   t->dialect, options);
    return qk_block_nearest(input, output, t->outer, t->blocks, t->inner, t->bits, t->dialect,
                            options);
}

static void plan_block(Trial *t)
{
    t->call = call_block;
    t->bits = random_between(1, 22);
    t->outer = (size_t)random_between(1, 3);
    t->inner = (size_t)random_between(1, random_between(0, 1) ? 3 : 70);
    int most_blocks = (int)(CAPACITY / (t->outer * t->inner));
    t->blocks = (size_t)random_between(0, random_between(0, 7) ? 9 : most_blocks);
    t->count = t->outer * t->blocks * t->inner;

    static float maxima[CAPACITY];
    memset(maxima, 0, sizeof maxima);
    int top = random_between(-132, 132);
    bool finite = random_between(0, 3);
    for (size_t i = 0; i < t->count; i++) {
        float x = t->input[i] =
            finite ? random_near(top - random_between(0, 8)) : random_value(top - 8, top);
        float *maximum = &maxima[i / t->inner % t->blocks];
        *maximum = fmaxf(*maximum, isnan(x) ? INFINITY : fabsf(x));
    }
    for (size_t i = 0; i < t->count; i++) {
        float maximum = maxima[i / t->inner % t->blocks];
        t->down[i] = reference_block(t->input[i], maximum, t->bits, trial_direction(t, ROUND_DOWN));
        t->up[i] = reference_block(t->input[i], maximum, t->bits, trial_direction(t, ROUND_UP));
    }
}

static qk_status call_posit(CALL_PARAMETERS)
{
    (void)clamped;
    return qk_posit_nearest(input, output, t->count, t->bits, t->other_bits, t->scale, t->dialect,
                            options);
}

static void plan_posit(Trial *t)
{
    t->call = call_posit;
    t->scale = random_scale();
    int top;
    do {
        t->bits = random_between(2, 16);
        t->other_bits = random_between(0, 6);
        top = (t->bits - 2) << t->other_bits;
    } while (top > 126);
    for (size_t i = 0; i < t->count; i++) {
        t->input[i] = random_value(-top - 2, top + 2);
        t->down[i] = t->up[i] = reference_posit(t->input[i], t->bits, t->other_bits, t->scale);
    }
}

static qk_status call_activation(CALL_PARAMETERS)
{
    (void)clamped;
    return qk_posit_activation(input, output, t->count, t->bits, t->activation, t->dialect,
                               options);
}

static void plan_activation(Trial *t)
{
    t->call = call_activation;
    t->bits = random_between(2, 16);
    t->activation = random_between(QK_ACTIVATION_SIGMOID, QK_ACTIVATION_TANH_ENHANCED);
    for (size_t i = 0; i < t->count; i++) {
        t->input[i] = random_value(-t->bits, t->bits);
        t->down[i] = t->up[i] = reference_activation(t->input[i], t->bits, t->activation);
    }
}

static qk_status call_table(CALL_PARAMETERS)
{
    (void)clamped;
    if (t->hinted)
        return qk_table_hinted(input, output, t->count, t->entries, t->hints, t->entry_count,
                               t->scale, t->dialect, options);
    return qk_table_nearest(input, output, t->count, t->entries, t->entry_count, t->scale,
                            t->dialect, options);
}

static void plan_table(Trial *t)
{
    t->call = call_table;
    t->scale = random_scale();
    t->hinted = random_between(0, 1);
    t->entry_count = (size_t)random_between(0, TABLE_CAPACITY);
    for (size_t i = 0; i < t->entry_count; i++) {
        t->entries[i] = (float)random_between(-2, 24) / 4;
        t->hints[i] = (float)random_between(0, 24) / 4;
    }
    for (size_t i = 0; i < t->count; i++) {
        t->input[i] = random_value(-3, 3);
        t->down[i] = t->up[i] = reference_table(
            t->input[i], t->entries, t->hinted ? t->hints : NULL, t->entry_count, t->scale);
    }
}

static bool floats_are_same(float a, float b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

static bool guards_are_intact(const void *area, size_t size, size_t used_start, size_t used_size)
{
    const unsigned char *bytes = area;
    for (size_t i = 0; i < size; i++) {
        if (i - used_start >= used_size && bytes[i] != GUARD_BYTE)
            return false;
    }
    return true;
}

/* The first instruction set narrows the allowed values to its own, which all others must give. */
static bool results_check(Trial *t, const float *output, const uint8_t *clamped)
{
    for (size_t i = 0; i < t->count; i++) {
        bool allowed =
            floats_are_same(output[i], t->down[i]) || floats_are_same(output[i], t->up[i]);
        if (!allowed || (clamped && clamped[i] != t->clamped[i])) {
            printf("element %zu: %a gave %a, expected %a or %a; or its mask is wrong\n", i,
                   t->input[i], output[i], t->down[i], t->up[i]);
            return false;
        }
        t->down[i] = t->up[i] = output[i];
    }
    return true;
}

/* `input` ends where its allocation does, so that a sanitizer sees any read past it. */
static bool trial_run_on(Trial *t, qk_isa isa, float *input)
{
    static float area[CAPACITY + 2 * GUARD];
    static uint8_t mask_area[CAPACITY + 2 * GUARD];
    size_t length = t->count + (size_t)2 * GUARD;
    memset(area, GUARD_BYTE, length * sizeof(float));
    memset(mask_area, GUARD_BYTE, length);
    size_t start = (size_t)random_between(GUARD / 2, GUARD);
    size_t size = t->count * sizeof(float);
    float *output = area + start;
    uint8_t *clamped = t->masked ? mask_area + start : NULL;
    const float *source = memcpy(random_between(0, 3) ? input : output, t->input, size);

    qk_options options = {sizeof options, isa};
    qk_status status = t->call(t, source, output, clamped, &options);
    bool intact =
        guards_are_intact(area, length * sizeof(float), start * sizeof(float), size) &&
        guards_are_intact(mask_area, length, start, clamped ? t->count : 0) &&
        (source == output || memcmp((const void *)source, (const void *)t->input, size) == 0);
    if (status != QK_OK || !intact)
        printf("%s\n", intact ? qk_status_text(status) : "wrote outside its output");
    return status == QK_OK && intact && results_check(t, output, clamped);
}

static bool trial_run(Trial *t, qk_isa isa)
{
    size_t misalignment = (size_t)random_between(1, 8);
    float *memory = malloc((misalignment + t->count) * sizeof(float));
    bool ok = memory && trial_run_on(t, isa, memory + misalignment);
    free(memory);
    return ok;
}

static const struct {
    const char *name;
    void (*plan)(Trial *trial);
} families[] = {
    {"float", plan_float}, {"fixed", plan_fixed},           {"block", plan_block},
    {"posit", plan_posit}, {"activation", plan_activation}, {"table", plan_table},
};

static bool family_check(size_t family)
{
    static Trial trial;
    trial.count = (size_t)random_between(0, random_between(0, 1) ? 20 : 200);
    trial.dialect = random_between(QK_DIALECT_QTORCH_0_2, QK_DIALECT_QTORCH_0_3);
    trial.stochastic = random_between(0, 1);
    trial.seed = random_state;
    trial.masked = false;
    families[family].plan(&trial);
    for (qk_isa isa = QK_ISA_PORTABLE; isa <= LAST_ISA; isa++) {
        if (qk_isa_name(isa) && !trial_run(&trial, isa)) {
            printf("FAILED: %s on %s: widths %d and %d, dialect %d, stochastic %d, %zu elements\n",
                   families[family].name, qk_isa_name(isa), trial.bits, trial.other_bits,
                   (int)trial.dialect, trial.stochastic, trial.count);
            return false;
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    random_state = argc > 1 ? strtoull(argv[1], NULL, 0) : 1;
    long rounds = argc > 2 ? strtol(argv[2], NULL, 0) : 3000;
    printf("seed %" PRIu64 ", %ld rounds, up to %s\n", random_state, rounds,
           qk_isa_name(QK_ISA_BEST));
    for (long pass = 0; pass < rounds; pass++) {
        for (size_t family = 0; family < sizeof families / sizeof *families; family++) {
            if (!family_check(family))
                return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
