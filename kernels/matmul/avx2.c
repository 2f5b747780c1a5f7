#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_AVX
#include <immintrin.h>
#include <string.h>

enum { TILE_VECTORS = 2 };

SIMD_BEGIN(SIMD_AVX2)
#include "simd/dot_avx2.h"

#include "matmul/float_loops.h"
#include "matmul/int8_loops.h"
#include "matmul/quantize_loop.h"
SIMD_END

const MatmulKernels qk_matmul_avx2 = {loop_multiply_floats, loop_multiply_int8, loop_quantize};
#endif
