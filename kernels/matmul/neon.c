#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_NEON
#include "simd/neon.h"

enum { TILE_VECTORS = 4 };

#include "matmul/float_loops.h"
#include "matmul/quantize_loop.h"

SIMD_BEGIN(SIMD_NEON_DOT)
#include "simd/dot_neon.h"

#include "matmul/int8_loops.h"
SIMD_END

const MatmulKernels qk_matmul_neon = {loop_multiply_floats, loop_multiply_int8, loop_quantize};
#endif
