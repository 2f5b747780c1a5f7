/*
 * Moves values of any type, singly or by tiles. In registers they are float32. A NaN is stored as
 * the quiet one with its sign, since a GPU's own has every bit of the payload set.
 */
#ifndef QK_CUDA_VALUES_H
#define QK_CUDA_VALUES_H

#include "cuda/threads.h"
#include "formats/bfloat16.h"

typedef struct {
    Vec lane[TILE];
} Tile;

/* A tile's octets lie `stride` apart, so that adjacent threads move adjacent memory. */
typedef struct {
    uint64_t at;
    uint32_t stride;
    int32_t left; /* the elements from `at` to the end; an octet beyond it does not exist */
} TilePosition;

QK_DEVICE bool tile_has_octet(TilePosition position, uint32_t octet)
{
    return (int32_t)(octet * position.stride) < position.left;
}

QK_DEVICE uint64_t tile_octet_start(TilePosition position, uint32_t octet)
{
    return position.at + (uint64_t)octet * position.stride;
}

/* The GPU's own conversions agree with those of formats/ on all but NaN, whose sign they lose. */
QK_DEVICE Vec half_widen(qk_type type, uint32_t word, uint32_t half)
{
    if (type == QK_TYPE_BFLOAT16)
        return half ? word & 0xffff0000U : bfloat16_widen(word);
    uint16_t bits = (uint16_t)(word >> 16 * half);
#ifdef __CUDA_ARCH__
    float wide;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits));
    return float32_to_bits(wide);
#else
    return float16_widen(bits);
#endif
}

QK_DEVICE Vec half_widen_signed(qk_type type, uint32_t word, uint32_t half)
{
    Vec wide = half_widen(type, word, half);
    return type == QK_TYPE_BFLOAT16 ? wide
                                    : vec_with_sign(bits_magnitude(wide), half ? word : word << 16);
}

QK_DEVICE uint32_t half_narrow(qk_type type, Vec x)
{
    if (type == QK_TYPE_BFLOAT16)
        return bfloat16_narrow(x);
#ifdef __CUDA_ARCH__
    uint16_t bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(float32_from_bits(x)));
    return bits;
#else
    return float16_narrow(x);
#endif
}

QK_DEVICE uint32_t pair_narrow(qk_type type, Vec low, Vec high)
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    uint32_t word;
    float first = float32_from_bits(high), second = float32_from_bits(low);
    if (type == QK_TYPE_BFLOAT16)
        asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(first), "f"(second));
    else
        asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(first), "f"(second));
    return word;
#else
    return half_narrow(type, low) | half_narrow(type, high) << 16;
#endif
}

QK_DEVICE bool value_is_nan(Vec x)
{
    return float32_from_bits(x) != float32_from_bits(x);
}

QK_DEVICE Vec value_load(Values values, uint64_t at)
{
    if (values.type == QK_TYPE_FLOAT32)
        return ((const uint32_t *)values.data)[at];
    return half_widen_signed(values.type, ((const uint16_t *)values.data)[at], 0);
}

QK_DEVICE void value_store_nan(Values values, uint64_t at, Vec sign)
{
    uint32_t narrow = values.type == QK_TYPE_BFLOAT16 ? FLOAT32_NAN >> 16 : FLOAT16_NAN;
    if (values.type == QK_TYPE_FLOAT32)
        ((uint32_t *)values.data)[at] = sign | FLOAT32_NAN;
    else
        ((uint16_t *)values.data)[at] = (uint16_t)(sign >> 16 | narrow);
}

QK_DEVICE void value_store(Values values, uint64_t at, Vec x)
{
    if (value_is_nan(x))
        value_store_nan(values, at, bits_sign(x));
    else if (values.type == QK_TYPE_FLOAT32)
        ((uint32_t *)values.data)[at] = x;
    else
        ((uint16_t *)values.data)[at] = (uint16_t)half_narrow(values.type, x);
}

QK_DEVICE Tile tile_widen(qk_type type, const Quad *words, bool keeps_nan_sign)
{
    Tile tile;
    FOR_EACH (lane, TILE) {
        uint32_t word = words[lane / OCTET].lane[lane % OCTET / 2];
        tile.lane[lane] = keeps_nan_sign ? half_widen_signed(type, word, lane % 2)
                                         : half_widen(type, word, lane % 2);
    }
    return tile;
}

/* An octet that does not exist loads as zeros. */
QK_DEVICE Tile tile_load(Values values, TilePosition position, bool keeps_nan_sign)
{
    Quad zeros = {{0, 0, 0, 0}};
    if (values.type == QK_TYPE_FLOAT32) {
        Tile tile;
        FOR_EACH (i, TILE / QUAD) {
            const uint32_t *octet =
                (const uint32_t *)values.data + tile_octet_start(position, i / 2);
            Quad quad = tile_has_octet(position, i / 2) ? ((const Quad *)octet)[i % 2] : zeros;
            FOR_EACH (lane, QUAD)
                tile.lane[i * QUAD + lane] = quad.lane[lane];
        }
        return tile;
    }
    Quad words[TILE_OCTETS];
    FOR_EACH (i, TILE_OCTETS) {
        const uint16_t *octet = (const uint16_t *)values.data + tile_octet_start(position, i);
        words[i] = tile_has_octet(position, i) ? *(const Quad *)octet : zeros;
    }
    return values.type == QK_TYPE_BFLOAT16 ? tile_widen(QK_TYPE_BFLOAT16, words, keeps_nan_sign)
                                           : tile_widen(QK_TYPE_FLOAT16, words, keeps_nan_sign);
}

QK_DEVICE void tile_store_as(qk_type type, void *data, TilePosition position, const Tile *tile)
{
    FOR_EACH (i, TILE_OCTETS) {
        const Vec *octet = tile->lane + (size_t)i * OCTET;
        uint64_t at = tile_octet_start(position, i);
        Quad words[2];
        FOR_EACH (lane, QUAD) {
            words[0].lane[lane] =
                type == QK_TYPE_FLOAT32
                    ? octet[lane]
                    : pair_narrow(type, octet[(size_t)2 * lane], octet[2 * lane + 1]);
            words[1].lane[lane] = octet[QUAD + lane];
        }
        if (i > 0 && !tile_has_octet(position, i))
            return;
        if (type == QK_TYPE_FLOAT32) {
            quad_store_wide((uint32_t *)data + at, words[0]);
            quad_store_wide((uint32_t *)data + at + QUAD, words[1]);
        } else {
            quad_store_wide((uint16_t *)data + at, words[0]);
        }
    }
}

/* NaN is rare, so each is stored a second time, by a loop that takes little code. */
QK_DEVICE void tile_store_nans(Values values, TilePosition position, const Tile *tile)
{
    uint32_t nans = 0, signs = 0;
    FOR_EACH (lane, TILE) {
        nans |= (uint32_t)value_is_nan(tile->lane[lane]) << lane;
        signs = signs << 1 | tile->lane[lane] >> 31;
    }
    NO_UNROLL
    for (uint32_t lane = 0; lane < TILE && tile_has_octet(position, lane / OCTET); lane++) {
        if (nans >> lane & 1)
            value_store_nan(values, tile_octet_start(position, lane / OCTET) + lane % OCTET,
                            bits_sign(signs << (32 - TILE + lane)));
    }
}

/* The first octet exists. */
QK_DEVICE void tile_store(Values values, TilePosition position, const Tile *tile)
{
    if (values.type == QK_TYPE_BFLOAT16)
        tile_store_as(QK_TYPE_BFLOAT16, values.data, position, tile);
    else if (values.type == QK_TYPE_FLOAT16)
        tile_store_as(QK_TYPE_FLOAT16, values.data, position, tile);
    else
        tile_store_as(QK_TYPE_FLOAT32, values.data, position, tile);
    /* A sum is NaN if any term is, and GPUs have more adders than comparators. */
    Vec sum = tile->lane[0];
    FOR_EACH (lane, TILE - 1)
        sum = vec_add_float(sum, tile->lane[lane + 1]);
    if (value_is_nan(sum))
        tile_store_nans(values, position, tile);
}

#endif
