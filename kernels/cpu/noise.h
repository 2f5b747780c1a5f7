/*
 * Random bits for stochastic rounding. An element's bits depend only on the key and its index, so
 * they are the same however work is divided. They repeat after 2^33 elements.
 *
 * In a group of 32 elements the first 16 each get a hash, and the others the same hashes with their
 * halves swapped. So each element has 32 uniform bits, and any 16 in a row are independent of its
 * partner's. Those below them decide one rounding in 65536.
 */
#ifndef QK_CPU_NOISE_H
#define QK_CPU_NOISE_H

#include "cpu/job.h"
#include "formats/float32.h"

enum { NOISE_HASHES = 16, NOISE_GROUP = 2 * NOISE_HASHES, NOISE_CAPACITY = 16 * NOISE_GROUP };

/* The bits of the elements from `first` on. */
typedef struct {
    _Alignas(64) float bits[NOISE_CAPACITY];
    size_t first;
} Noise;

QK_INLINE Vec noise_fold(Vec x, uint32_t distance)
{
    return vec_xor(x, vec_shift_right(x, vec_splat(distance)));
}

/* A keyed permutation. */
QK_INLINE Vec noise_hash(NoiseKey key, Vec x)
{
    x = vec_multiply(vec_xor(noise_fold(x, 16), vec_splat(key.second)), vec_splat(0x21f0aaadU));
    x = vec_multiply(noise_fold(x, 15), vec_splat(0x735a2d97U));
    return noise_fold(x, 15);
}

QK_INLINE Vec noise_swap_halves(Vec x)
{
    return vec_or(vec_shift_left(x, vec_splat(16)), vec_shift_right(x, vec_splat(16)));
}

/* Draws for as much of `span` as there is room for, and returns where that ends. */
static size_t noise_draw(Noise *noise, NoiseKey key, Span span)
{
    size_t first = span.start - span.start % NOISE_GROUP;
    size_t count = span.end - first < NOISE_CAPACITY ? span.end - first : NOISE_CAPACITY;
    const uint32_t spread = 0x9e3779b9U;
    Vec counter =
        vec_multiply(vec_count_from((uint32_t)(first / 2) + key.first), vec_splat(spread));
    for (float *group = noise->bits; group < noise->bits + count; group += NOISE_GROUP) {
        for (size_t i = 0; i < NOISE_HASHES; i += VEC_LANES) {
            Vec hash = noise_hash(key, counter);
            vec_store(group + i, VEC_LANES, hash);
            vec_store(group + i + NOISE_HASHES, VEC_LANES, noise_swap_halves(hash));
            counter = vec_add(counter, vec_splat(spread * VEC_LANES));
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
