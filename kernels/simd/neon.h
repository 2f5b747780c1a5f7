/* The vector verbs of simd/scalar.h in four lanes of NEON, which every AArch64 processor has. */
#ifndef QK_SIMD_NEON_H
#define QK_SIMD_NEON_H

#include "formats/float32.h"

#include <arm_neon.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint32x4_t Vec;
enum { VEC_LANES = 4, VEC_BATCH = 4 };

QK_INLINE float32x4_t neon_floats(Vec a)
{
    return vreinterpretq_f32_u32(a);
}

QK_INLINE Vec neon_bits(float32x4_t a)
{
    return vreinterpretq_u32_f32(a);
}

QK_INLINE Vec vec_splat(uint32_t bits)
{
    return vdupq_n_u32(bits);
}

QK_INLINE Vec vec_splat_float(float value)
{
    return vec_splat(float32_to_bits(value));
}

QK_INLINE Vec vec_count_from(uint32_t first)
{
    static const uint32_t lanes[VEC_LANES] = {0, 1, 2, 3};
    return vaddq_u32(vec_splat(first), vld1q_u32(lanes));
}

QK_INLINE Vec vec_load(const float *source, size_t available)
{
    if (available >= VEC_LANES)
        return neon_bits(vld1q_f32(source));
    uint32_t lanes[VEC_LANES] = {0};
    memcpy(lanes, source, available * sizeof *source);
    return vld1q_u32(lanes);
}

QK_INLINE void vec_store(float *target, size_t available, Vec value)
{
    if (available >= VEC_LANES)
        vst1q_f32(target, neon_floats(value));
    else
        memcpy(target, &value, available * sizeof *target);
}

QK_INLINE void vec_store_flags(uint8_t *target, size_t available, Vec a, Vec b)
{
    uint16x4_t halves = vmovn_u32(vbicq_u32(vec_splat(1), vceqq_u32(a, b)));
    uint8x8_t bytes = vmovn_u16(vcombine_u16(halves, halves));
    memcpy(target, &bytes, available < VEC_LANES ? available : VEC_LANES);
}

QK_INLINE Vec vec_load_bytes(const uint8_t *source)
{
    uint32_t bytes;
    memcpy(&bytes, source, sizeof bytes);
    return vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(bytes)))));
}

QK_INLINE void vec_store_bytes(uint8_t *target, Vec value)
{
    uint16x4_t halves = vmovn_u32(value);
    uint8x8_t bytes = vmovn_u16(vcombine_u16(halves, halves));
    memcpy(target, &bytes, VEC_LANES);
}

QK_INLINE void vec_store_batch_bytes(uint8_t *target, const Vec values[VEC_BATCH])
{
    uint16x8_t first = vcombine_u16(vmovn_u32(values[0]), vmovn_u32(values[1]));
    uint16x8_t second = vcombine_u16(vmovn_u32(values[2]), vmovn_u32(values[3]));
    vst1q_u8(target, vcombine_u8(vmovn_u16(first), vmovn_u16(second)));
}

QK_INLINE Vec vec_load_halves(const uint16_t *source)
{
    return vmovl_u16(vld1_u16(source));
}

QK_INLINE void vec_store_halves(uint16_t *target, Vec value)
{
    vst1_u16(target, vmovn_u32(value));
}

QK_INLINE Vec vec_load_float16(const uint16_t *source)
{
    return neon_bits(vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(source))));
}

QK_INLINE void vec_store_float16(uint16_t *target, Vec value)
{
    vst1_u16(target, vreinterpret_u16_f16(vcvt_f16_f32(neon_floats(value))));
}

QK_INLINE Vec vec_and(Vec a, Vec b)
{
    return vandq_u32(a, b);
}

QK_INLINE Vec vec_or(Vec a, Vec b)
{
    return vorrq_u32(a, b);
}

QK_INLINE Vec vec_xor(Vec a, Vec b)
{
    return veorq_u32(a, b);
}

QK_INLINE Vec vec_clear(Vec a, Vec bits)
{
    return vbicq_u32(a, bits);
}

QK_INLINE Vec vec_unless_zero(Vec a, Vec magnitude)
{
    return vandq_u32(a, vtstq_u32(magnitude, magnitude));
}

QK_INLINE Vec vec_with_sign(Vec magnitude, Vec a)
{
    return vbslq_u32(vec_splat(FLOAT32_SIGN), a, magnitude);
}

QK_INLINE Vec vec_select(Vec mask, Vec where_set, Vec where_clear)
{
    return vbslq_u32(mask, where_set, where_clear);
}

QK_INLINE Vec vec_shift_left(Vec a, Vec count)
{
    return vshlq_u32(a, vreinterpretq_s32_u32(count));
}

QK_INLINE Vec vec_shift_right(Vec a, Vec count)
{
    return vshlq_u32(a, vnegq_s32(vreinterpretq_s32_u32(count)));
}

QK_INLINE Vec vec_sign_mask(Vec a)
{
    return vcltzq_s32(vreinterpretq_s32_u32(a));
}

QK_INLINE Vec vec_add(Vec a, Vec b)
{
    return vaddq_u32(a, b);
}

QK_INLINE Vec vec_subtract(Vec a, Vec b)
{
    return vsubq_u32(a, b);
}

QK_INLINE Vec vec_multiply(Vec a, Vec b)
{
    return vmulq_u32(a, b);
}

QK_INLINE Vec vec_min(Vec a, Vec b)
{
    return vminq_u32(a, b);
}

QK_INLINE Vec vec_min_signed(Vec a, Vec b)
{
    return vreinterpretq_u32_s32(vminq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b)));
}

QK_INLINE Vec vec_max(Vec a, Vec b)
{
    return vmaxq_u32(a, b);
}

QK_INLINE Vec vec_max_signed(Vec a, Vec b)
{
    return vreinterpretq_u32_s32(vmaxq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b)));
}

QK_INLINE Vec vec_max_of_each(const Vec vectors[VEC_LANES])
{
    return vpmaxq_u32(vpmaxq_u32(vectors[0], vectors[1]), vpmaxq_u32(vectors[2], vectors[3]));
}

QK_INLINE uint32_t vec_max_of_lanes(Vec a)
{
    return vmaxvq_u32(a);
}

QK_INLINE Vec vec_equal(Vec a, Vec b)
{
    return vceqq_u32(a, b);
}

QK_INLINE Vec vec_less(Vec a, Vec b)
{
    return vcltq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b));
}

QK_INLINE Vec vec_less_float(Vec a, Vec b)
{
    return vcltq_f32(neon_floats(a), neon_floats(b));
}

QK_INLINE Vec vec_add_float(Vec a, Vec b)
{
    return neon_bits(vaddq_f32(neon_floats(a), neon_floats(b)));
}

QK_INLINE Vec vec_subtract_float(Vec a, Vec b)
{
    return neon_bits(vsubq_f32(neon_floats(a), neon_floats(b)));
}

QK_INLINE Vec vec_multiply_float(Vec a, Vec b)
{
    return neon_bits(vmulq_f32(neon_floats(a), neon_floats(b)));
}

QK_INLINE Vec vec_multiply_add_float(Vec a, Vec b, Vec c)
{
    return neon_bits(vfmaq_f32(neon_floats(c), neon_floats(a), neon_floats(b)));
}

QK_INLINE Vec vec_scale_add_float(Vec a, Vec power, Vec b)
{
    return vec_multiply_add_float(a, power, b);
}

QK_INLINE Vec vec_divide_float(Vec a, Vec b)
{
    return neon_bits(vdivq_f32(neon_floats(a), neon_floats(b)));
}

QK_INLINE Vec vec_to_float(Vec a)
{
    return neon_bits(vcvtq_f32_s32(vreinterpretq_s32_u32(a)));
}

QK_INLINE Vec vec_round_float(Vec a)
{
    return neon_bits(vrndnq_f32(neon_floats(a)));
}

QK_INLINE Vec vec_clamp_float(Vec a, Vec low, Vec high)
{
    /* NEON's own minimum and maximum would put -0 below +0. */
    return vec_select(vec_less_float(a, low), low, vec_select(vec_less_float(high, a), high, a));
}

QK_INLINE bool vec_any(Vec mask)
{
    return vmaxvq_u32(mask) != 0;
}

QK_INLINE uint8x16_t neon_load_bytes(const uint32_t *source)
{
    return vreinterpretq_u8_u32(vld1q_u32(source));
}

QK_INLINE Vec vec_lookup(const uint32_t *table, uint32_t size, Vec index)
{
    if (size == 1)
        return vec_splat(table[0]);
    if (size > 16) {
        uint32_t found[VEC_LANES] = {
            table[vgetq_lane_u32(index, 0)], table[vgetq_lane_u32(index, 1)],
            table[vgetq_lane_u32(index, 2)], table[vgetq_lane_u32(index, 3)]};
        return vld1q_u32(found);
    }
    /* The offsets of the four bytes of each entry. */
    uint8x16_t bytes = vreinterpretq_u8_u32(vmlaq_n_u32(vec_splat(0x03020100), index, 0x04040404));
    if (size <= 4)
        return vreinterpretq_u32_u8(vqtbl1q_u8(neon_load_bytes(table), bytes));
    uint8x16x4_t entries = {{neon_load_bytes(table), neon_load_bytes(table + 4),
                             neon_load_bytes(table + 8), neon_load_bytes(table + 12)}};
    return vreinterpretq_u32_u8(vqtbl4q_u8(entries, bytes));
}

QK_INLINE void vec_lookup_batch(const uint32_t table[16], const uint8_t *indices,
                                Vec found[VEC_BATCH])
{
    for (size_t i = 0; i < VEC_BATCH; i++)
        found[i] = vec_lookup(table, 16, vec_load_bytes(indices + i * VEC_LANES));
}

#endif
