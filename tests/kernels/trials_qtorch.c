/* Trials of qtorch's dialects, through the named functions. */
#include "random.h"
#include "trial.h"

#include <math.h>
#include <string.h>

static qk_status call_float(CALL_PARAMETERS)
{
    (void)clamped;
    if (t->stochastic)
        return qk_float_stochastic(input, output, t->count, t->bits, t->other_bits, t->seed,
                                   t->dialect, options);
    return qk_float_nearest(input, output, t->count, t->bits, t->other_bits, t->dialect, options);
}

void draw_float(Trial *t)
{
    t->call = call_float;
    t->bits = random_between(1, 9);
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

void draw_fixed(Trial *t)
{
    t->call = call_fixed;
    t->bits = random_between(1, 34);
    t->other_bits = random_between(0, 3) ? random_between(-4, 30) : random_between(-126, 126);
    t->flags = random_bits() & (QK_FIXED_CLAMP | QK_FIXED_SYMMETRIC);
    t->masked = random_between(0, 1);
    /* Where about half are clamped, a vector's mask takes every pattern. */
    bool many_are_huge = t->masked && random_between(0, 1);
    for (size_t i = 0; i < t->count; i++) {
        float x = random_value(-t->other_bits - 3, t->bits - t->other_bits);
        if (many_are_huge && random_between(0, 4) < 2)
            x = copysignf(3e38F, x);
        t->input[i] = x;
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

static void draw_block_shape(Trial *t)
{
    t->outer = (size_t)random_between(1, random_between(0, 7) ? 3 : 150);
    t->inner = (size_t)random_between(1, random_between(0, 1) ? 3 : t->outer > 3 ? 24 : 70);
    int most_blocks = (int)(CAPACITY / (t->outer * t->inner));
    t->blocks =
        (size_t)random_between(0, random_between(0, 7) && most_blocks > 9 ? 9 : most_blocks);
    t->count = t->outer * t->blocks * t->inner;
}

void draw_block_values(Trial *t, BlockReference *reference)
{
    draw_block_shape(t);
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
        t->down[i] = reference(t->input[i], maximum, t->bits, trial_direction(t, ROUND_DOWN));
        t->up[i] = reference(t->input[i], maximum, t->bits, trial_direction(t, ROUND_UP));
    }
}

void draw_block(Trial *t)
{
    t->call = call_block;
    t->bits = random_between(1, 22);
    draw_block_values(t, reference_block);
}

static qk_status call_posit(CALL_PARAMETERS)
{
    (void)clamped;
    return qk_posit_nearest(input, output, t->count, t->bits, t->other_bits, t->scale, t->dialect,
                            options);
}

void draw_posit(Trial *t)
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

void draw_activation(Trial *t)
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

/* Quarters, which repeat and tie; or any fractions, over few binades or very many. */
static void draw_table_entries(Trial *t)
{
    t->entry_count = (size_t)random_between(0, random_between(0, 3) ? 20 : TABLE_CAPACITY);
    int spread = random_between(0, 1) ? 0 : random_between(1, 40);
    int least_quarter = random_between(0, 3) ? 0 : -2;
    bool ascending_hints = random_between(0, 1);
    for (size_t i = 0; i < t->entry_count; i++) {
        t->entries[i] = spread ? fabsf(random_near(random_between(3 - spread, 3)))
                               : (float)random_between(least_quarter, 24) / 4;
        t->hints[i] = ascending_hints ? (float)i / 32 : random_value(-3, 3);
    }
}

/* Often on the edge between two results, or beside it. */
static float table_input(const Trial *t)
{
    if (t->entry_count == 0 || random_between(0, 1))
        return random_value(-3, random_between(0, 15) ? 3 : 20);
    int i = random_between(0, (int)t->entry_count - 1);
    float above = INFINITY;
    for (size_t j = 0; j < t->entry_count; j++)
        above = t->entries[j] > t->entries[i] ? fminf(above, t->entries[j]) : above;
    float edge = t->hinted ? t->hints[i] : (t->entries[i] + fminf(above, 32)) / 2;
    return nextafterf(edge, edge + (float)random_between(-1, 1));
}

void draw_table(Trial *t)
{
    t->call = call_table;
    t->scale = random_scale();
    t->hinted = random_between(0, 1);
    draw_table_entries(t);
    /* One odd value sends its whole vector to the scan, so some trials have none. */
    bool tame = random_between(0, 1);
    for (size_t i = 0; i < t->count; i++) {
        float x = table_input(t);
        t->input[i] = tame && !(fabsf(x) < 16) ? 1 : x;
        t->down[i] = t->up[i] = reference_table(
            t->input[i], t->entries, t->hinted ? t->hints : NULL, t->entry_count, t->scale);
    }
}
