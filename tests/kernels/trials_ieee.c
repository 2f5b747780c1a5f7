/* Trials of the IEEE dialect, through qk_run. */
#include "random.h"
#include "trial.h"

#include <math.h>

static qk_status trial_call(const Trial *t, qk_call call, const float *input, float *output,
                            const qk_options *options)
{
    call.size = sizeof call;
    call.dialect = QK_DIALECT_IEEE;
    call.flags = t->flags | (t->stochastic ? QK_STOCHASTIC : 0);
    call.seed = t->seed;
    call.count = t->count;
    call.input = input;
    call.output = output;
    return qk_run(&call, options);
}

static qk_status call_float(CALL_PARAMETERS)
{
    (void)clamped;
    qk_call call = {
        .family = QK_FAMILY_FLOAT, .exponent_bits = t->bits, .fraction_bits = t->other_bits};
    return trial_call(t, call, input, output, options);
}

void draw_ieee_float(Trial *t)
{
    static const uint32_t tops[] = {0, QK_FLOAT_ONE_NAN, QK_FLOAT_ALL_FINITE};
    t->call = call_float;
    t->bits = random_between(2, 8);
    t->other_bits = random_between(0, 23);
    t->flags = tops[t->bits == 8 ? 0 : random_between(0, 2)] | (random_bits() & QK_FLOAT_SATURATE);
    int half_range = 1 << (t->bits - 1);
    for (size_t i = 0; i < t->count; i++) {
        float x = t->input[i] = random_value(-half_range - t->other_bits, half_range + 1);
        t->down[i] = reference_ieee_float(x, t->bits, t->other_bits, t->flags,
                                          trial_direction(t, ROUND_DOWN));
        t->up[i] =
            reference_ieee_float(x, t->bits, t->other_bits, t->flags, trial_direction(t, ROUND_UP));
    }
}

static qk_status call_fixed(CALL_PARAMETERS)
{
    (void)clamped;
    qk_call call = {
        .family = QK_FAMILY_FIXED, .word_bits = t->bits, .fraction_bits = t->other_bits};
    return trial_call(t, call, input, output, options);
}

void draw_ieee_fixed(Trial *t)
{
    t->call = call_fixed;
    t->bits = random_between(1, random_between(0, 3) ? 34 : 128);
    int least = t->bits < 2 ? -126 : t->bits - 128;
    t->other_bits =
        random_between(0, 1) && least < 0 ? random_between(0, 30) : random_between(least, 126);
    t->flags = QK_FIXED_CLAMP | (random_bits() & QK_FIXED_SYMMETRIC);
    for (size_t i = 0; i < t->count; i++) {
        float x = t->input[i] = random_value(-t->other_bits - 3, t->bits - t->other_bits);
        t->down[i] = reference_ieee_fixed(x, t->bits, t->other_bits, t->flags,
                                          trial_direction(t, ROUND_DOWN));
        t->up[i] =
            reference_ieee_fixed(x, t->bits, t->other_bits, t->flags, trial_direction(t, ROUND_UP));
    }
}

static qk_status call_block(CALL_PARAMETERS)
{
    (void)clamped;
    qk_call call = {
        .family = QK_FAMILY_BLOCK, .word_bits = t->bits, .blocks = t->blocks, .inner = t->inner};
    return trial_call(t, call, input, output, options);
}

void draw_ieee_block(Trial *t)
{
    t->call = call_block;
    t->bits = random_between(2, 24);
    t->flags = 0;
    draw_block_values(t, reference_ieee_block);
}

static qk_status call_posit(CALL_PARAMETERS)
{
    (void)clamped;
    return qk_posit_nearest(input, output, t->count, t->bits, t->other_bits, 1, QK_DIALECT_IEEE,
                            options);
}

void draw_ieee_posit(Trial *t)
{
    t->call = call_posit;
    t->bits = random_between(2, 16);
    t->other_bits = random_between(0, random_between(0, 1) ? 4 : 16);
    int top = (t->bits - 2) << t->other_bits;
    top = top < 130 ? top : 130;
    for (size_t i = 0; i < t->count; i++) {
        t->input[i] = random_value(-top - 2, top + 2);
        if (random_between(0, 15) == 0)
            t->input[i] = ldexpf(random_near(0), random_between(-149, -127));
        t->down[i] = t->up[i] = reference_ieee_posit(t->input[i], t->bits, t->other_bits);
    }
}

void draw_ieee_table(Trial *t)
{
    t->dialect = QK_DIALECT_IEEE;
    draw_table(t);
    for (size_t i = 0; i < t->count; i++) {
        if (t->input[i] == 0 || isnan(t->input[i]))
            t->down[i] = t->up[i] = t->input[i];
    }
}
