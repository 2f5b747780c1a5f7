#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

SIMD_BEGIN(SIMD_AVX2)
#include "simd/avx2.h"

#include "cpu/loops.h"
SIMD_END

const Target qk_target_avx2 = TARGET_OF_LOOPS("avx2");
#endif
