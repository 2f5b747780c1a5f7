/* AVX2 is enabled here rather than by a flag, so that one command compiles the whole library. */
#include "cpu/target.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c")
#endif

#include "simd/avx2.h"

#include "cpu/loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const Target qk_target_avx2 = TARGET_OF_LOOPS("avx2");
#endif
