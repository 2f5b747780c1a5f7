#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

enum { TILE_VECTORS = 4 };

SIMD_BEGIN(SIMD_AVX512)
#include "simd/avx512.h"

#include "matmul/float_loops.h"
#include "matmul/quantize_loop.h"
SIMD_END

SIMD_BEGIN(SIMD_AVX512_VNNI)
#include "simd/dot_avx512.h"

#include "matmul/int8_loops.h"
SIMD_END

const MatmulKernels qk_matmul_avx512 = {loop_multiply_floats, loop_multiply_int8, loop_quantize};
#endif
