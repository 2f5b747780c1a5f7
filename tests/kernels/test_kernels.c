/*
 * Holds every instruction set against the reference, on random formats, lengths and alignments.
 * Usage: test_kernels [SEED [ROUNDS]]
 */
#include "random.h"
#include "trial.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD = 32, GUARD_BYTE = 0xa5, LAST_ISA = 15 };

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

    qk_options options = {sizeof options, isa, 1, 0};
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
    void (*draw)(Trial *trial);
} families[] = {
    {"float", draw_float},           {"fixed", draw_fixed},
    {"block", draw_block},           {"posit", draw_posit},
    {"activation", draw_activation}, {"table", draw_table},
    {"IEEE float", draw_ieee_float}, {"IEEE fixed", draw_ieee_fixed},
    {"IEEE block", draw_ieee_block}, {"IEEE posit", draw_ieee_posit},
    {"IEEE table", draw_ieee_table},
};

static bool family_check(size_t family)
{
    static Trial trial;
    trial.count = (size_t)random_between(0, random_between(0, 1) ? 40 : 300);
    trial.dialect = random_between(QK_DIALECT_QTORCH_0_2, QK_DIALECT_QTORCH_0_3);
    trial.stochastic = random_between(0, 1);
    trial.seed = random_state;
    trial.masked = false;
    families[family].draw(&trial);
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
