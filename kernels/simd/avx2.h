/*
 * The vector verbs of simd/scalar.h in eight lanes of AVX2 with FMA and F16C. The including file
 * enables the instruction set.
 */
#ifndef QK_SIMD_AVX2_H
#define QK_SIMD_AVX2_H

#include "formats/float32.h"

#include <immintrin.h>
#include <stdbool.h>
#include <stddef.h>

typedef __m256i Vec;
enum { VEC_LANES = 8, VEC_BATCH = 4 };

QK_INLINE Vec vec_splat(uint32_t bits)
{
    return _mm256_set1_epi32((int32_t)bits);
}

QK_INLINE Vec vec_splat_float(float value)
{
    return vec_splat(float32_to_bits(value));
}

QK_INLINE Vec vec_count_from(uint32_t first)
{
    return _mm256_add_epi32(vec_splat(first), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

QK_INLINE int avx2_is_tail(size_t available)
{
    return __builtin_expect(available < VEC_LANES, 0) != 0;
}

QK_INLINE Vec avx2_first_lanes(size_t count)
{
    return _mm256_cmpgt_epi32(vec_splat((uint32_t)count), vec_count_from(0));
}

QK_INLINE Vec vec_load(const float *source, size_t available)
{
    if (avx2_is_tail(available))
        return _mm256_castps_si256(_mm256_maskload_ps(source, avx2_first_lanes(available)));
    return _mm256_castps_si256(_mm256_loadu_ps(source));
}

/* In up to three pieces, since AMD's processors are slow at a masked store. */
QK_INLINE void avx2_store_tail(float *target, size_t count, Vec value)
{
    __m128i rest = _mm256_castsi256_si128(value);
    if (count & 4) {
        memcpy(target, &rest, 4 * sizeof *target);
        rest = _mm256_extracti128_si256(value, 1);
    }
    if (count & 2) {
        memcpy(target + (count & 4), &rest, 2 * sizeof *target);
        rest = _mm_unpackhi_epi64(rest, rest);
    }
    if (count & 1)
        memcpy(target + count - 1, &rest, sizeof *target);
}

QK_INLINE void vec_store(float *target, size_t available, Vec value)
{
    if (avx2_is_tail(available))
        avx2_store_tail(target, available, value);
    else
        _mm256_storeu_ps(target, _mm256_castsi256_ps(value));
}

/* Every run of flags that ends in the given ones, counting down with the first as the low bit. */
#define AVX2_FLAGS_2(...) 1, 1, __VA_ARGS__, 0, 1, __VA_ARGS__, 1, 0, __VA_ARGS__, 0, 0, __VA_ARGS__
#define AVX2_FLAGS_4(...)                                                                          \
    AVX2_FLAGS_2(1, 1, __VA_ARGS__), AVX2_FLAGS_2(0, 1, __VA_ARGS__),                              \
        AVX2_FLAGS_2(1, 0, __VA_ARGS__), AVX2_FLAGS_2(0, 0, __VA_ARGS__)
#define AVX2_FLAGS_6(...)                                                                          \
    AVX2_FLAGS_4(1, 1, __VA_ARGS__), AVX2_FLAGS_4(0, 1, __VA_ARGS__),                              \
        AVX2_FLAGS_4(1, 0, __VA_ARGS__), AVX2_FLAGS_4(0, 0, __VA_ARGS__)

QK_INLINE void vec_store_flags(uint8_t *target, size_t available, Vec a, Vec b)
{
    static const _Alignas(VEC_LANES) uint8_t flags_by_equal_lanes[VEC_LANES << VEC_LANES] = {
        AVX2_FLAGS_6(1, 1), AVX2_FLAGS_6(0, 1), AVX2_FLAGS_6(1, 0), AVX2_FLAGS_6(0, 0)};
    size_t equal_lanes = (size_t)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)));
    const uint8_t *flags = flags_by_equal_lanes + equal_lanes * VEC_LANES;
    if (avx2_is_tail(available))
        memcpy(target, flags, available);
    else
        memcpy(target, flags, VEC_LANES);
}

QK_INLINE Vec vec_load_bytes(const uint8_t *source)
{
    return _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)source));
}

QK_INLINE __m128i avx2_halves(Vec value)
{
    return _mm_packus_epi32(_mm256_castsi256_si128(value), _mm256_extracti128_si256(value, 1));
}

QK_INLINE void vec_store_bytes(uint8_t *target, Vec value)
{
    __m128i halves = avx2_halves(value);
    _mm_storel_epi64((__m128i *)target, _mm_packus_epi16(halves, halves));
}

/* Packing keeps to each half, so the runs of four bytes are then put in order. */
QK_INLINE void vec_store_batch_bytes(uint8_t *target, const Vec values[VEC_BATCH])
{
    Vec bytes = _mm256_packus_epi16(_mm256_packus_epi32(values[0], values[1]),
                                    _mm256_packus_epi32(values[2], values[3]));
    bytes = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    _mm256_storeu_si256((__m256i *)target, bytes);
}

QK_INLINE Vec vec_load_halves(const uint16_t *source)
{
    return _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)source));
}

QK_INLINE void vec_store_halves(uint16_t *target, Vec value)
{
    _mm_storeu_si128((__m128i *)target, avx2_halves(value));
}

QK_INLINE Vec vec_load_float16(const uint16_t *source)
{
    return _mm256_castps_si256(_mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)source)));
}

QK_INLINE void vec_store_float16(uint16_t *target, Vec value)
{
    _mm_storeu_si128((__m128i *)target,
                     _mm256_cvtps_ph(_mm256_castsi256_ps(value), _MM_FROUND_TO_NEAREST_INT));
}

QK_INLINE Vec vec_and(Vec a, Vec b)
{
    return _mm256_and_si256(a, b);
}

QK_INLINE Vec vec_or(Vec a, Vec b)
{
    return _mm256_or_si256(a, b);
}

QK_INLINE Vec vec_xor(Vec a, Vec b)
{
    return _mm256_xor_si256(a, b);
}

QK_INLINE Vec vec_clear(Vec a, Vec bits)
{
    return _mm256_andnot_si256(bits, a);
}

QK_INLINE Vec vec_unless_zero(Vec a, Vec magnitude)
{
    return _mm256_sign_epi32(a, magnitude);
}

QK_INLINE Vec vec_with_sign(Vec magnitude, Vec a)
{
    return vec_or(magnitude, vec_and(a, vec_splat(FLOAT32_SIGN)));
}

QK_INLINE Vec vec_select(Vec mask, Vec where_set, Vec where_clear)
{
    return _mm256_castps_si256(_mm256_blendv_ps(_mm256_castsi256_ps(where_clear),
                                                _mm256_castsi256_ps(where_set),
                                                _mm256_castsi256_ps(mask)));
}

QK_INLINE Vec vec_shift_left(Vec a, Vec count)
{
    return _mm256_sllv_epi32(a, count);
}

QK_INLINE Vec vec_shift_right(Vec a, Vec count)
{
    return _mm256_srlv_epi32(a, count);
}

QK_INLINE Vec vec_sign_mask(Vec a)
{
    return _mm256_srai_epi32(a, 31);
}

QK_INLINE Vec vec_add(Vec a, Vec b)
{
    return _mm256_add_epi32(a, b);
}

QK_INLINE Vec vec_subtract(Vec a, Vec b)
{
    return _mm256_sub_epi32(a, b);
}

QK_INLINE Vec vec_multiply(Vec a, Vec b)
{
    return _mm256_mullo_epi32(a, b);
}

QK_INLINE Vec vec_min(Vec a, Vec b)
{
    return _mm256_min_epu32(a, b);
}

QK_INLINE Vec vec_min_signed(Vec a, Vec b)
{
    return _mm256_min_epi32(a, b);
}

QK_INLINE Vec vec_max(Vec a, Vec b)
{
    return _mm256_max_epu32(a, b);
}

QK_INLINE Vec vec_max_signed(Vec a, Vec b)
{
    return _mm256_max_epi32(a, b);
}

/* In each half, the maxima of the two pairs of `a`, and then of `b`. */
QK_INLINE Vec avx2_max_of_pairs(Vec a, Vec b)
{
    __m256 first = _mm256_castsi256_ps(a), second = _mm256_castsi256_ps(b);
    return vec_max(_mm256_castps_si256(_mm256_shuffle_ps(first, second, 0x88)),
                   _mm256_castps_si256(_mm256_shuffle_ps(first, second, 0xdd)));
}

QK_INLINE Vec avx2_max_of_halves(const Vec four[4])
{
    return avx2_max_of_pairs(avx2_max_of_pairs(four[0], four[1]),
                             avx2_max_of_pairs(four[2], four[3]));
}

QK_INLINE Vec vec_max_of_each(const Vec vectors[VEC_LANES])
{
    Vec low = avx2_max_of_halves(vectors), high = avx2_max_of_halves(vectors + 4);
    return vec_max(_mm256_blend_epi32(low, high, 0xf0), _mm256_permute2x128_si256(low, high, 0x21));
}

QK_INLINE uint32_t vec_max_of_lanes(Vec a)
{
    __m128i four = _mm_max_epu32(_mm256_castsi256_si128(a), _mm256_extracti128_si256(a, 1));
    __m128i two = _mm_max_epu32(four, _mm_srli_si128(four, 8));
    return (uint32_t)_mm_cvtsi128_si32(_mm_max_epu32(two, _mm_srli_si128(two, 4)));
}

QK_INLINE Vec vec_equal(Vec a, Vec b)
{
    return _mm256_cmpeq_epi32(a, b);
}

QK_INLINE Vec vec_less(Vec a, Vec b)
{
    return _mm256_cmpgt_epi32(b, a);
}

QK_INLINE Vec vec_less_float(Vec a, Vec b)
{
    return _mm256_castps_si256(
        _mm256_cmp_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), _CMP_LT_OQ));
}

QK_INLINE Vec vec_add_float(Vec a, Vec b)
{
    return _mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b)));
}

QK_INLINE Vec vec_subtract_float(Vec a, Vec b)
{
    return _mm256_castps_si256(_mm256_sub_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b)));
}

QK_INLINE Vec vec_multiply_float(Vec a, Vec b)
{
    return _mm256_castps_si256(_mm256_mul_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b)));
}

QK_INLINE Vec vec_multiply_add_float(Vec a, Vec b, Vec c)
{
    return _mm256_castps_si256(
        _mm256_fmadd_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), _mm256_castsi256_ps(c)));
}

QK_INLINE Vec vec_scale_add_float(Vec a, Vec power, Vec b)
{
    return vec_multiply_add_float(a, power, b);
}

QK_INLINE Vec vec_divide_float(Vec a, Vec b)
{
    return _mm256_castps_si256(_mm256_div_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b)));
}

QK_INLINE Vec vec_to_float(Vec a)
{
    return _mm256_castps_si256(_mm256_cvtepi32_ps(a));
}

QK_INLINE Vec vec_round_float(Vec a)
{
    return _mm256_castps_si256(
        _mm256_round_ps(_mm256_castsi256_ps(a), _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC));
}

/* These instructions give their second operand where either is NaN. */
QK_INLINE Vec vec_clamp_float(Vec a, Vec low, Vec high)
{
    __m256 raised = _mm256_max_ps(_mm256_castsi256_ps(low), _mm256_castsi256_ps(a));
    return _mm256_castps_si256(_mm256_min_ps(_mm256_castsi256_ps(high), raised));
}

QK_INLINE bool vec_any(Vec mask)
{
    return _mm256_movemask_epi8(mask) != 0;
}

QK_INLINE Vec avx2_lookup_8(const uint32_t *table, Vec index)
{
    return _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)table), index);
}

/* vec_select reads only the top bit of each lane here. */
QK_INLINE Vec avx2_lookup_16(const uint32_t *table, Vec index)
{
    return vec_select(_mm256_slli_epi32(index, 28), avx2_lookup_8(table + 8, index),
                      avx2_lookup_8(table, index));
}

QK_INLINE Vec vec_lookup(const uint32_t *table, uint32_t size, Vec index)
{
    if (size == 1)
        return vec_splat(table[0]);
    if (size <= 4)
        return _mm256_castps_si256(
            _mm256_permutevar_ps(_mm256_castsi256_ps(_mm256_broadcastsi128_si256(
                                     _mm_loadu_si128((const __m128i *)table))),
                                 index));
    if (size == 8)
        return avx2_lookup_8(table, index);
    if (size == 16)
        return avx2_lookup_16(table, index);
    if (size == 32)
        return vec_select(_mm256_slli_epi32(index, 27), avx2_lookup_16(table + 16, index),
                          avx2_lookup_16(table, index));
    return _mm256_i32gather_epi32((const int *)table, index, sizeof *table);
}

/* Byte `byte` of each of sixteen entries, in both halves. A loop works this out only once. */
QK_INLINE Vec avx2_table_bytes(const uint32_t table[16], int byte)
{
    Vec quarters[4];
    for (size_t i = 0; i < 4; i++) {
        Vec entries = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)table + i));
        quarters[i] = vec_and(_mm256_srli_epi32(entries, 8 * byte), vec_splat(0xff));
    }
    return _mm256_packus_epi16(_mm256_packus_epi32(quarters[0], quarters[1]),
                               _mm256_packus_epi32(quarters[2], quarters[3]));
}

/* A byte of each entry at a time, which takes half as long as moving lanes between the halves. */
QK_INLINE void vec_lookup_batch(const uint32_t table[16], const uint8_t *indices,
                                Vec found[VEC_BATCH])
{
    /* In the order that interleaving within each half then undoes. */
    Vec all = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)indices),
                                          _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
    Vec first = _mm256_shuffle_epi8(avx2_table_bytes(table, 0), all);
    Vec second = _mm256_shuffle_epi8(avx2_table_bytes(table, 1), all);
    Vec third = _mm256_shuffle_epi8(avx2_table_bytes(table, 2), all);
    Vec fourth = _mm256_shuffle_epi8(avx2_table_bytes(table, 3), all);
    Vec low = _mm256_unpacklo_epi8(first, second), high = _mm256_unpacklo_epi8(third, fourth);
    found[0] = _mm256_unpacklo_epi16(low, high);
    found[1] = _mm256_unpackhi_epi16(low, high);
    low = _mm256_unpackhi_epi8(first, second);
    high = _mm256_unpackhi_epi8(third, fourth);
    found[2] = _mm256_unpacklo_epi16(low, high);
    found[3] = _mm256_unpackhi_epi16(low, high);
}

#endif
