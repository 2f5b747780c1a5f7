/* Long blocks are rounded by a guess of their maximum. Here it proves wrong, anywhere and often. */
#include "qk.h"
#include "random.h"
#include "reference.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 120, LEAST_RUN = 8000, MOST_RUN = 14000, MOST_BLOCKS = 2, LAST_ISA = 15 };

static float input[MOST_BLOCKS * MOST_RUN], expected[MOST_BLOCKS * MOST_RUN];

/* Often at an end of the run, or of one of the pieces in which it is worked. */
static int peak_place(int run)
{
    int edge = random_between(1, run / 1024 - 1) * 1024 - random_between(0, 1);
    int places[] = {0, run - 1, edge, edge, random_between(0, run - 1)};
    return places[random_between(0, 4)];
}

static float peak_value(int top)
{
    float odd[] = {NAN, -INFINITY, 0x1p126F, 0x1p-140F, ldexpf(1, top + 1)};
    return random_between(0, 2) ? random_near(top + random_between(0, 3))
                                : odd[random_between(0, 4)];
}

static void block_fill(float *values, float *rounded, int run, int word_bits)
{
    int top = random_between(0, 3) ? random_between(-20, 20) : random_between(-135, 124);
    int zeros = random_between(0, 3) ? 0 : random_between(0, 1) ? run : run / 2;
    for (int i = 0; i < run; i++)
        values[i] = i < zeros ? 0 : random_near(top - random_between(0, 8));
    for (int peaks = random_between(0, 3); peaks > 0; peaks--)
        values[peak_place(run)] = peak_value(top);
    float maximum = 0;
    for (int i = 0; i < run; i++)
        maximum = fmaxf(maximum, isnan(values[i]) ? INFINITY : fabsf(values[i]));
    for (int i = 0; i < run; i++)
        rounded[i] = reference_block(values[i], maximum, word_bits, ROUND_NEAREST);
}

static bool call_check(qk_call call, qk_isa isa, bool in_place)
{
    size_t size = (size_t)call.count * sizeof(float);
    float *output = malloc(size);
    if (!output)
        return false;
    call.output = memcpy(output, input, size);
    call.input = in_place ? output : input;
    bool ok = qk_run(&call, &(qk_options){sizeof(qk_options), isa, 1, 0}) == QK_OK;
    for (size_t i = 0; ok && i < call.count; i++)
        ok = floats_are_same(output[i], expected[i]);
    free(output);
    return ok;
}

int main(void)
{
    random_state = 1;
    for (int round = 0; round < ROUNDS; round++) {
        int run = random_between(LEAST_RUN, MOST_RUN);
        qk_call call = {.size = sizeof call,
                        .family = QK_FAMILY_BLOCK,
                        .dialect = QK_DIALECT_QTORCH_0_3,
                        .inner = (uint64_t)run};
        call.word_bits = random_between(1, 22);
        call.blocks = (uint64_t)random_between(1, MOST_BLOCKS);
        call.count = call.blocks * call.inner;
        for (size_t block = 0; block < call.blocks; block++)
            block_fill(input + block * call.inner, expected + block * call.inner, run,
                       call.word_bits);
        for (qk_isa isa = QK_ISA_PORTABLE; isa <= LAST_ISA; isa++) {
            if (qk_isa_name(isa) &&
                !(call_check(call, isa, false) && call_check(call, isa, true))) {
                printf("FAILED: round %d on %s\n", round, qk_isa_name(isa));
                return EXIT_FAILURE;
            }
        }
    }
    return EXIT_SUCCESS;
}
