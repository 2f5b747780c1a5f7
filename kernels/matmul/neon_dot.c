#include "cpu/target.h"
#include "simd/enable.h"

#if QK_HAS_NEON
#include <arm_neon.h>
#include <string.h>

enum { TILE_VECTORS = 4 };

#define NEON_HAS_DOT_PRODUCTS
SIMD_BEGIN(SIMD_NEON_DOT)
#include "simd/dot_neon.h"

#include "matmul/int8_loops.h"
SIMD_END

PanelLoop *const qk_matmul_neon_dot = loop_multiply_int8;
#endif
