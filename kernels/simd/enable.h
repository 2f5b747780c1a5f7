/*
 * The functions between these two may use an instruction set that the compiler's flags lack, so
 * that one command compiles the whole library. System headers are to be included before them.
 */
#ifndef QK_SIMD_ENABLE_H
#define QK_SIMD_ENABLE_H

#define SIMD_PRAGMA(...) _Pragma(#__VA_ARGS__)

#ifdef __clang__
#define SIMD_BEGIN(features)                                                                       \
    SIMD_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define SIMD_END SIMD_PRAGMA(clang attribute pop)
#else
#define SIMD_BEGIN(features) SIMD_PRAGMA(GCC push_options) SIMD_PRAGMA(GCC target(features))
#define SIMD_END SIMD_PRAGMA(GCC pop_options)
#endif

/* gcc's intrinsics need the architecture too, but naming it drops what the flags have added. */
#if defined(__clang__)
#define SIMD_NEON_DOT "dotprod"
#elif defined(__ARM_FEATURE_DOTPROD)
#define SIMD_NEON_DOT "+dotprod"
#else
#define SIMD_NEON_DOT "arch=armv8.2-a+dotprod"
#endif

#define SIMD_AVX2 "avx2,fma,f16c"
#define SIMD_AVX512 "avx512f,avx512dq,avx512bw,avx512vl"
#define SIMD_AVX512_VNNI "avx512f,avx512dq,avx512bw,avx512vl,avx512vnni"

#endif
