/* A random call to the library, and what the reference expects of it. */
#ifndef TESTS_KERNELS_TRIAL_H
#define TESTS_KERNELS_TRIAL_H

#include "qk.h"
#include "reference.h"

enum { CAPACITY = 4096, TABLE_CAPACITY = 300 };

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

static inline Direction trial_direction(const Trial *trial, Direction when_stochastic)
{
    return trial->stochastic ? when_stochastic : ROUND_NEAREST;
}

#define CALL_PARAMETERS                                                                            \
    const Trial *t, const float *input, float *output, uint8_t *clamped, const qk_options *options

/* Each draws a format and inputs. `count`, `dialect`, `stochastic` and `seed` are drawn before. */
void draw_float(Trial *t);
void draw_fixed(Trial *t);
void draw_block(Trial *t);
void draw_posit(Trial *t);
void draw_activation(Trial *t);
void draw_table(Trial *t);
void draw_ieee_float(Trial *t);
void draw_ieee_fixed(Trial *t);
void draw_ieee_block(Trial *t);
void draw_ieee_posit(Trial *t);
void draw_ieee_table(Trial *t);

typedef float BlockReference(float x, float maximum, int word_bits, Direction direction);

/* All of a trial of blocks but `call` and `bits`. */
void draw_block_values(Trial *t, BlockReference *reference);

#endif
