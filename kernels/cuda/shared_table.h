/*
 * Tables. The host cannot read one without waiting for the GPU, so each group looks at it: a short
 * ascending one is bisected in shared memory, and any other is searched as on the CPU.
 */
#ifndef QK_CUDA_LOOKUP_H
#define QK_CUDA_LOOKUP_H

#include "cuda/threads.h"
#include "formats/table.h"

typedef struct {
    const float *keys;    /* the hints, or else the entries; then infinities */
    const float *entries; /* from index 1 */
    uint32_t count;
    uint32_t first_step; /* of the bisection */
} Ladder;

/* False where the table cannot be bisected. Every thread of the group must call this. */
QK_DEVICE bool ladder_stage(Table table, Ladder *ladder)
{
    __shared__ float keys[GROUP_THREADS];
    __shared__ float entries[GROUP_THREADS + 1];
    if (table.count == 0 || table.count >= GROUP_THREADS)
        return false;
    const float *source = table.hints ? table.hints : table.entries;
    float infinity = float32_from_bits(FLOAT32_INFINITY);
    uint32_t count = (uint32_t)table.count, own = threadIdx.x;
    float key = own < count ? source[own] : infinity;
    float previous = own > 0 && own < count ? source[own - 1] : -infinity;
    keys[own] = key;
    entries[own + 1] = own < count ? table.entries[own] : infinity;
    if (own == 0)
        entries[0] = table.hints ? 0 : -infinity;
    Ladder staged = {keys, entries, count, 1U << (31 - __clz((int)count))};
    *ladder = staged;
    return __syncthreads_and(own >= count || (previous < key && key < infinity));
}

QK_DEVICE uint32_t ladder_count_below(Ladder ladder, float magnitude)
{
    uint32_t below = 0;
    for (uint32_t step = ladder.first_step; step > 0; step /= 2)
        below += ladder.keys[below + step - 1] < magnitude ? step : 0;
    return below;
}

/* What table_find_nearest gives. */
QK_DEVICE float ladder_find_nearest(Ladder ladder, float magnitude)
{
    float largest = ladder.entries[ladder.count];
    if (!(magnitude - largest < TABLE_REACH))
        return magnitude > largest ? largest : 0;
    uint32_t lower = ladder_count_below(ladder, magnitude);
    float distance = magnitude - ladder.entries[lower];
    if (ladder.entries[lower + 1] - magnitude < distance)
        return ladder.entries[lower + 1];
    /* Distances are rounded, so entries further down can tie, and the earliest wins. */
    while (magnitude - ladder.entries[lower - 1] == distance)
        lower--;
    return ladder.entries[lower];
}

/* What table_round gives. */
QK_DEVICE Vec ladder_round(Ladder ladder, Table table, Vec x)
{
    Vec scaled = table_scale(table, x);
    float magnitude = float32_from_bits(bits_magnitude(scaled));
    float entry = table.hints ? ladder.entries[ladder_count_below(ladder, magnitude)]
                              : ladder_find_nearest(ladder, magnitude);
    if (table.scale != 1)
        return table_restore(table, scaled, float32_to_bits(entry));
    /* A constant lets the compiler drop the division, which a GPU does slowly. */
    table.scale = 1;
    return table_restore(table, scaled, float32_to_bits(entry));
}

#endif
