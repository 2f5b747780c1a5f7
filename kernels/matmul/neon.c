#include "cpu/target.h"

#if QK_HAS_NEON
enum { TILE_VECTORS = 4 };

#include "simd/dot_neon.h"

#include "matmul/float_loops.h"
#include "matmul/int8_loops.h"
#include "matmul/quantize_loop.h"

const MatmulKernels qk_matmul_neon = {loop_multiply_floats, loop_multiply_int8, loop_quantize};
#endif
