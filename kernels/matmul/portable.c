#include "simd/dot_scalar.h"

enum { TILE_VECTORS = 4 };

#include "matmul/float_loops.h"
#include "matmul/int8_loops.h"
#include "matmul/quantize_loop.h"

const MatmulKernels qk_matmul_portable = {loop_multiply_floats, loop_multiply_int8, loop_quantize};
