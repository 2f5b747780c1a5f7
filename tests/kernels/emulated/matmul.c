/* Takes the place of matmul/kernels.c and of every target, as avx512.c does for those of cpu/. */
#include "cpu/target.h"

/* The real target is compiled, on any processor and without leave to use the instructions. */
#undef QK_HAS_AVX
#define QK_HAS_AVX 1
#define QK_SIMD_ENABLE_H
#define SIMD_BEGIN(features)
#define SIMD_END
#include "matmul/avx512.c" /* NOLINT(bugprone-suspicious-include) */

MatmulKernels qk_matmul_kernels_find(qk_isa isa)
{
    (void)isa;
    return qk_matmul_avx512;
}
