/* AVX-512 is enabled here rather than by a flag, so that one command compiles the library. */
#include "cpu/target.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx512bw,avx512vl"))),        \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl")
#endif

#include "simd/avx512.h"

#include "cpu/loops.h"

#ifdef __clang__
#pragma clang attribute pop
#endif

const Target qk_target_avx512 = TARGET_OF_LOOPS("avx512");
#endif
