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

/* Draws for as much of `span` as there is room for, and returns where that ends. */
static size_t noise_draw(Noise *noise, NoiseKey key, Span span)
{
    size_t first = span.start - span.start % NOISE_GROUP;
    size_t count = span.end - first < NOISE_CAPACITY ? span.end - first : NOISE_CAPACITY;
    Vec counter = noise_counter(key, vec_count_from((uint32_t)(first / 2)));
    for (float *group = noise->bits; group < noise->bits + count; group += NOISE_GROUP) {
        for (size_t i = 0; i < NOISE_HASHES; i += VEC_LANES) {
            Vec hash = noise_hash(key, counter);
            vec_store(group + i, VEC_LANES, hash);
            vec_store(group + i + NOISE_HASHES, VEC_LANES, noise_swap_halves(hash));
            counter = vec_add(counter, vec_splat(NOISE_SPREAD * VEC_LANES));
        }
    }
    noise->first = first;
    return first + count;
}

QK_INLINE Vec noise_at(const Noise *noise, size_t index, size_t lanes)
{
    return vec_load(noise->bits + (index - noise->first), lanes);
}

#endif
