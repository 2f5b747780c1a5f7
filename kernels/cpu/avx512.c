#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

SIMD_BEGIN(SIMD_AVX512)
#include "simd/avx512.h"

#include "cpu/loops.h"
SIMD_END

const Target qk_target_avx512 = TARGET_OF_LOOPS("avx512");
#endif
