/* Draws the bits of formats/noise.h for many elements at once. */
#ifndef QK_CPU_NOISE_H
#define QK_CPU_NOISE_H

#include "cpu/job.h"
#include "formats/noise.h"

enum { NOISE_CAPACITY = 16 * NOISE_GROUP };

/* The bits of the elements from `first` on. */
typedef struct {
    _Alignas(64) float bits[NOISE_CAPACITY];
    size_t first;
} Noise;

/* The key under which element 0 has the bits of element `first`, a multiple of NOISE_GROUP. */
QK_INLINE NoiseKey noise_key_advance(NoiseKey key, size_t first)
{
    return (NoiseKey){key.first + (uint32_t)(first / 2), key.second};
}

/* Writes whole groups, for `count` elements from `first`, a multiple of NOISE_GROUP. */
QK_INLINE void noise_fill(float *bits, NoiseKey key, size_t first, size_t count)
{
    Vec counter = noise_counter(noise_key_advance(key, first), vec_count_from(0));
    for (float *group = bits; group < bits + count; group += NOISE_GROUP) {
        for (size_t i = 0; i < NOISE_HASHES; i += VEC_LANES) {
            Vec hash = noise_hash(key, counter);
            vec_store(group + i, VEC_LANES, hash);
            vec_store(group + i + NOISE_HASHES, VEC_LANES, noise_swap_halves(hash));
            counter = vec_add(counter, vec_splat(NOISE_SPREAD * VEC_LANES));
        }
    }
}

/* Draws for as much of `span` as there is room for, and returns where that ends. */
static size_t noise_draw(Noise *noise, NoiseKey key, Span span)
{
    size_t first = span.start - span.start % NOISE_GROUP;
    size_t count = span.end - first < NOISE_CAPACITY ? span.end - first : NOISE_CAPACITY;
    noise_fill(noise->bits, key, first, count);
    noise->first = first;
    return first + count;
}

QK_INLINE Vec noise_at(const Noise *noise, size_t index, size_t lanes)
{
    return vec_load(noise->bits + (index - noise->first), lanes);
}

#endif
