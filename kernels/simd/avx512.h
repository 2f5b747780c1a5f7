/*
 * The vector verbs of simd/scalar.h in sixteen lanes of AVX-512 (F, DQ, BW and VL). The including
 * file enables the instruction set.
 */
#ifndef QK_SIMD_AVX512_H
#define QK_SIMD_AVX512_H

#include "formats/float32.h"

#include <immintrin.h>
#include <stdbool.h>
#include <stddef.h>

typedef __m512i Vec;
/* Through operators, unlike intrinsics, compilers keep a comparison in a mask register. */
typedef int32_t Lanes __attribute__((vector_size(64)));
enum { VEC_LANES = 16, VEC_BATCH = 2 };

QK_INLINE __m512 avx512_floats(Vec a)
{
    return _mm512_castsi512_ps(a);
}

QK_INLINE Vec avx512_bits(__m512 a)
{
    return _mm512_castps_si512(a);
}

QK_INLINE __mmask16 avx512_first_lanes(size_t count)
{
    return (__mmask16)((1U << count) - 1);
}

QK_INLINE Vec vec_splat(uint32_t bits)
{
    return _mm512_set1_epi32((int32_t)bits);
}

QK_INLINE Vec vec_splat_float(float value)
{
    return vec_splat(float32_to_bits(value));
}

QK_INLINE Vec vec_count_from(uint32_t first)
{
    Vec lanes = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    return _mm512_add_epi32(vec_splat(first), lanes);
}

QK_INLINE Vec vec_load(const float *source, size_t available)
{
    if (available < VEC_LANES)
        return _mm512_maskz_loadu_epi32(avx512_first_lanes(available), source);
    return _mm512_loadu_si512(source);
}

QK_INLINE void vec_store(float *target, size_t available, Vec value)
{
    if (available < VEC_LANES)
        _mm512_mask_storeu_epi32(target, avx512_first_lanes(available), value);
    else
        _mm512_storeu_si512(target, value);
}

QK_INLINE void vec_store_flags(uint8_t *target, size_t available, Vec a, Vec b)
{
    __m128i flags = _mm_maskz_set1_epi8(_mm512_cmpneq_epi32_mask(a, b), 1);
    if (available < VEC_LANES)
        _mm_mask_storeu_epi8(target, avx512_first_lanes(available), flags);
    else
        _mm_storeu_si128((__m128i *)target, flags);
}

QK_INLINE Vec vec_load_bytes(const uint8_t *source)
{
    return _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)source));
}

QK_INLINE void vec_store_bytes(uint8_t *target, Vec value)
{
    _mm_storeu_si128((__m128i *)target, _mm512_cvtepi32_epi8(value));
}

QK_INLINE void vec_store_batch_bytes(uint8_t *target, const Vec values[VEC_BATCH])
{
    vec_store_bytes(target, values[0]);
    vec_store_bytes(target + VEC_LANES, values[1]);
}

QK_INLINE Vec vec_load_halves(const uint16_t *source)
{
    return _mm512_cvtepu16_epi32(_mm256_loadu_si256((const __m256i *)source));
}

QK_INLINE void vec_store_halves(uint16_t *target, Vec value)
{
    _mm256_storeu_si256((__m256i *)target, _mm512_cvtepi32_epi16(value));
}

QK_INLINE Vec vec_load_float16(const uint16_t *source)
{
    return avx512_bits(_mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)source)));
}

QK_INLINE void vec_store_float16(uint16_t *target, Vec value)
{
    _mm256_storeu_si256((__m256i *)target,
                        _mm512_cvtps_ph(avx512_floats(value), _MM_FROUND_TO_NEAREST_INT));
}

QK_INLINE Vec vec_and(Vec a, Vec b)
{
    return (Vec)((Lanes)a & (Lanes)b);
}

QK_INLINE Vec vec_or(Vec a, Vec b)
{
    return (Vec)((Lanes)a | (Lanes)b);
}

QK_INLINE Vec vec_xor(Vec a, Vec b)
{
    return (Vec)((Lanes)a ^ (Lanes)b);
}

QK_INLINE Vec vec_clear(Vec a, Vec bits)
{
    return (Vec)((Lanes)a & ~(Lanes)bits);
}

QK_INLINE Vec vec_unless_zero(Vec a, Vec magnitude)
{
    return _mm512_maskz_mov_epi32(_mm512_test_epi32_mask(magnitude, magnitude), a);
}

QK_INLINE Vec vec_with_sign(Vec magnitude, Vec a)
{
    enum { AND_THEN_OR = 0xea };
    return _mm512_ternarylogic_epi32(a, vec_splat(FLOAT32_SIGN), magnitude, AND_THEN_OR);
}

QK_INLINE Vec vec_select(Vec mask, Vec where_set, Vec where_clear)
{
    return vec_or(vec_and(mask, where_set), vec_clear(where_clear, mask));
}

QK_INLINE Vec vec_shift_left(Vec a, Vec count)
{
    return _mm512_sllv_epi32(a, count);
}

QK_INLINE Vec vec_shift_right(Vec a, Vec count)
{
    return _mm512_srlv_epi32(a, count);
}

QK_INLINE Vec vec_sign_mask(Vec a)
{
    return _mm512_srai_epi32(a, 31);
}

QK_INLINE Vec vec_add(Vec a, Vec b)
{
    return _mm512_add_epi32(a, b);
}

QK_INLINE Vec vec_subtract(Vec a, Vec b)
{
    return _mm512_sub_epi32(a, b);
}

QK_INLINE Vec vec_multiply(Vec a, Vec b)
{
    return _mm512_mullo_epi32(a, b);
}

QK_INLINE Vec vec_min(Vec a, Vec b)
{
    return _mm512_min_epu32(a, b);
}

QK_INLINE Vec vec_min_signed(Vec a, Vec b)
{
    return _mm512_min_epi32(a, b);
}

QK_INLINE Vec vec_max(Vec a, Vec b)
{
    return _mm512_max_epu32(a, b);
}

QK_INLINE Vec vec_max_signed(Vec a, Vec b)
{
    return _mm512_max_epi32(a, b);
}

/* The maxima of the pairs of `a`, and then of `b`. */
QK_INLINE Vec avx512_max_of_pairs(Vec a, Vec b)
{
    Vec even = vec_add(vec_count_from(0), vec_count_from(0));
    return vec_max(_mm512_permutex2var_epi32(a, even, b),
                   _mm512_permutex2var_epi32(a, vec_add(even, vec_splat(1)), b));
}

QK_INLINE Vec avx512_max_of_fours(const Vec four[4])
{
    return avx512_max_of_pairs(avx512_max_of_pairs(four[0], four[1]),
                               avx512_max_of_pairs(four[2], four[3]));
}

QK_INLINE Vec vec_max_of_each(const Vec vectors[VEC_LANES])
{
    Vec quarters[4] = {avx512_max_of_fours(vectors), avx512_max_of_fours(vectors + 4),
                       avx512_max_of_fours(vectors + 8), avx512_max_of_fours(vectors + 12)};
    return avx512_max_of_fours(quarters);
}

QK_INLINE uint32_t vec_max_of_lanes(Vec a)
{
    return _mm512_reduce_max_epu32(a);
}

QK_INLINE Vec vec_equal(Vec a, Vec b)
{
    return (Vec)((Lanes)a == (Lanes)b);
}

QK_INLINE Vec vec_less(Vec a, Vec b)
{
    return (Vec)((Lanes)a < (Lanes)b);
}

QK_INLINE Vec vec_less_float(Vec a, Vec b)
{
    return (Vec)(avx512_floats(a) < avx512_floats(b));
}

QK_INLINE Vec vec_add_float(Vec a, Vec b)
{
    return avx512_bits(_mm512_add_ps(avx512_floats(a), avx512_floats(b)));
}

QK_INLINE Vec vec_subtract_float(Vec a, Vec b)
{
    return avx512_bits(_mm512_sub_ps(avx512_floats(a), avx512_floats(b)));
}

QK_INLINE Vec vec_multiply_float(Vec a, Vec b)
{
    return avx512_bits(_mm512_mul_ps(avx512_floats(a), avx512_floats(b)));
}

QK_INLINE Vec vec_multiply_add_float(Vec a, Vec b, Vec c)
{
    return avx512_bits(_mm512_fmadd_ps(avx512_floats(a), avx512_floats(b), avx512_floats(c)));
}

QK_INLINE Vec vec_scale_add_float(Vec a, Vec power, Vec b)
{
    return vec_multiply_add_float(a, power, b);
}

QK_INLINE Vec vec_divide_float(Vec a, Vec b)
{
    return avx512_bits(_mm512_div_ps(avx512_floats(a), avx512_floats(b)));
}

QK_INLINE Vec vec_to_float(Vec a)
{
    return avx512_bits(_mm512_cvtepi32_ps(a));
}

QK_INLINE Vec vec_round_float(Vec a)
{
    return avx512_bits(
        _mm512_roundscale_ps(avx512_floats(a), _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC));
}

QK_INLINE Vec vec_clamp_float(Vec a, Vec low, Vec high)
{
    /* These instructions give their second operand where either is NaN. */
    __m512 raised = _mm512_max_ps(avx512_floats(low), avx512_floats(a));
    return avx512_bits(_mm512_min_ps(avx512_floats(high), raised));
}

QK_INLINE bool vec_any(Vec mask)
{
    return _mm512_movepi32_mask(mask) != 0;
}

QK_INLINE Vec avx512_lookup_32(const uint32_t *table, Vec index)
{
    return _mm512_permutex2var_epi32(_mm512_loadu_si512(table), index,
                                     _mm512_loadu_si512(table + 16));
}

QK_INLINE Vec vec_lookup(const uint32_t *table, uint32_t size, Vec index)
{
    if (size == 1)
        return vec_splat(table[0]);
    if (size <= 16)
        return _mm512_permutexvar_epi32(index, _mm512_loadu_si512(table));
    if (size == 32)
        return avx512_lookup_32(table, index);
    if (size == 64)
        return _mm512_mask_blend_epi32(_mm512_test_epi32_mask(index, vec_splat(32)),
                                       avx512_lookup_32(table, index),
                                       avx512_lookup_32(table + 32, index));
    return _mm512_i32gather_epi32(index, table, sizeof *table);
}

QK_INLINE void vec_lookup_batch(const uint32_t table[16], const uint8_t *indices,
                                Vec found[VEC_BATCH])
{
    for (size_t i = 0; i < VEC_BATCH; i++)
        found[i] = vec_lookup(table, 16, vec_load_bytes(indices + i * VEC_LANES));
}

#endif
