/* Gives a loop float32 arrays, whatever the types of the tensors behind them. */
#ifndef QK_CPU_STAGING_H
#define QK_CPU_STAGING_H

#include "cpu/target.h"

#include <string.h>

/* Holds a strip that cannot be worked on where it lies. */
typedef struct {
    _Alignas(64) float values[STRIP_ELEMENTS + MOST_LANES];
} Stage;

/* Elements of a tensor. With `is_padded`, a loop may touch MOST_LANES more. */
typedef struct {
    size_t first;
    size_t count;
    bool is_padded;
} Window;

static inline bool stage_is_needed(const qk_tensor *tensor, Window window)
{
    return tensor->type != QK_TYPE_FLOAT32 || window.is_padded;
}

static inline const float *stage_input(const Target *target, const qk_tensor *input, Window window,
                                       Stage *stage)
{
    if (!stage_is_needed(input, window))
        return (const float *)input->data + window.first;
    if (input->type == QK_TYPE_FLOAT32)
        memcpy(stage->values, (const float *)input->data + window.first,
               window.count * sizeof(float));
    else
        target->widen(input->type, (const uint16_t *)input->data + window.first, stage->values,
                      window.count);
    if (window.is_padded)
        memset(stage->values + window.count, 0, MOST_LANES * sizeof(float));
    return stage->values;
}

/* Where a loop is to write. stage_flush follows it. */
static inline float *stage_output(const qk_tensor *output, Window window, Stage *stage)
{
    return stage_is_needed(output, window) ? stage->values : (float *)output->data + window.first;
}

static inline void stage_flush(const Target *target, const qk_tensor *output, Window window,
                               const Stage *stage)
{
    if (output->type != QK_TYPE_FLOAT32)
        target->narrow(output->type, stage->values, (uint16_t *)output->data + window.first,
                       window.count);
    else if (window.is_padded)
        memcpy((float *)output->data + window.first, stage->values, window.count * sizeof(float));
}

#endif
