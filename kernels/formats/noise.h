/*
 * Random bits for stochastic rounding. An element's bits depend only on the key and its index, so
 * they are the same however work is divided. They repeat after 2^33 elements.
 *
 * In a group of 32 elements the first 16 each get a hash, and the others the same hashes with their
 * halves swapped. So each element has 32 uniform bits, and any 16 in a row are independent of its
 * partner's. Those below them decide one rounding in 65536.
 */
#ifndef QK_FORMATS_NOISE_H
#define QK_FORMATS_NOISE_H

#include "formats/float32.h"
#include "formats/parameters.h"

enum { NOISE_HASHES = 16, NOISE_GROUP = 2 * NOISE_HASHES };
#define NOISE_SPREAD 0x9e3779b9U

/* What is hashed for the hash with this number. */
QK_INLINE Vec noise_counter(NoiseKey key, Vec number)
{
    return vec_multiply(vec_add(number, vec_splat(key.first)), vec_splat(NOISE_SPREAD));
}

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

/* The bits of one element, in every lane. */
QK_INLINE Vec noise_of_element(NoiseKey key, uint64_t index)
{
    uint32_t number = (uint32_t)(index / NOISE_GROUP * NOISE_HASHES + index % NOISE_HASHES);
    Vec hash = noise_hash(key, noise_counter(key, vec_splat(number)));
    return index % NOISE_GROUP < NOISE_HASHES ? hash : noise_swap_halves(hash);
}

#endif
