/*
 * Tables. The host cannot read one without waiting for the GPU, so each group looks at it: a short
 * ascending one is bisected in shared memory, and any other is searched as on the CPU.
 */
#ifndef QK_CUDA_SHARED_TABLE_H
#define QK_CUDA_SHARED_TABLE_H

#include "cuda/threads.h"
#include "formats/table.h"

typedef struct {
    const float *keys;    /* the hints, or else the entries; then infinities */
    const float *entries; /* from index 1 */
    uint32_t count;
    uint32_t first_step; /* of the bisection */
} SharedTable;

/* False where the table cannot be bisected. Every thread of the group must call this. */
QK_DEVICE bool shared_table_load(Table table, SharedTable *shared)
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
    SharedTable staged = {keys, entries, count, 1U << (31 - __clz((int)count))};
    *shared = staged;
    return __syncthreads_and(own >= count || (previous < key && key < infinity));
}

QK_DEVICE uint32_t shared_table_count_below(SharedTable shared, float magnitude)
{
    uint32_t below = 0;
    for (uint32_t step = shared.first_step; step > 0; step /= 2)
        below += shared.keys[below + step - 1] < magnitude ? step : 0;
    return below;
}

/* What table_find_nearest gives. */
QK_DEVICE float shared_table_find_nearest(SharedTable shared, float magnitude)
{
    float largest = shared.entries[shared.count];
    if (!(magnitude - largest < TABLE_MOST_DISTANCE))
        return magnitude > largest ? largest : 0;
    uint32_t lower = shared_table_count_below(shared, magnitude);
    float distance = magnitude - shared.entries[lower];
    if (shared.entries[lower + 1] - magnitude < distance)
        return shared.entries[lower + 1];
    /* Distances are rounded, so entries further down can tie, and the earliest wins. */
    while (magnitude - shared.entries[lower - 1] == distance)
        lower--;
    return shared.entries[lower];
}

/* What table_round gives. */
QK_DEVICE Vec shared_table_round(SharedTable shared, Table table, Vec x)
{
    Vec scaled = table_scale(table, x);
    float magnitude = float32_from_bits(bits_magnitude(scaled));
    float entry = table.hints ? shared.entries[shared_table_count_below(shared, magnitude)]
                              : shared_table_find_nearest(shared, magnitude);
    if (table.scale != 1)
        return table_restore(table, scaled, float32_to_bits(entry));
    /* A constant lets the compiler drop the division, which a GPU does slowly. */
    table.scale = 1;
    return table_restore(table, scaled, float32_to_bits(entry));
}

#endif
