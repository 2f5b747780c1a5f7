/*
 * The layout of a float32.
 *
 * The headers of this folder hold the arithmetic of one number format each. They are branch-free
 * and written in the verbs of whichever simd/ header was included before them. With simd/scalar.h
 * they are scalar code, valid as C and as CUDA.
 */
#ifndef QK_FORMATS_FLOAT32_H
#define QK_FORMATS_FLOAT32_H

#include <stdint.h>
#include <string.h>

#if defined(__CUDACC__)
#define QK_INLINE static __host__ __device__ __forceinline__
#elif defined(__GNUC__)
#define QK_INLINE static inline __attribute__((always_inline, unused))
#else
#define QK_INLINE static inline
#endif

#define FLOAT32_SIGN 0x80000000U
#define FLOAT32_MAGNITUDE 0x7fffffffU
#define FLOAT32_EXPONENT 0x7f800000U
#define FLOAT32_FRACTION 0x007fffffU
#define FLOAT32_QUIET 0x00400000U
#define FLOAT32_INFINITY FLOAT32_EXPONENT
#define FLOAT32_NAN (FLOAT32_EXPONENT | FLOAT32_QUIET)
#define FLOAT32_LARGEST 0x7f7fffffU
#define FLOAT32_ONE 0x3f800000U
#define FLOAT32_FRACTION_BITS 23
#define FLOAT32_BIAS 127

QK_INLINE uint32_t float32_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

QK_INLINE float float32_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The bits of 2^exponent, for -126 to 127; -127 gives zero and 128 infinity. */
QK_INLINE uint32_t float32_power_bits(int32_t exponent)
{
    return (uint32_t)(exponent + FLOAT32_BIAS) << FLOAT32_FRACTION_BITS;
}

/* The fraction bits that are lost when only the first `kept` remain. */
QK_INLINE uint32_t float32_dropped_bits(int32_t kept)
{
    return FLOAT32_FRACTION >> kept;
}

#endif
