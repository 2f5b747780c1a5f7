/* Takes the place of cpu/target.c and of every target, so that any processor runs AVX-512's loops.
 */
#include "cpu/target.h"

#include "simd/avx512.h"

#include "cpu/loops.h"

const Target qk_target_avx512 = TARGET_OF_LOOPS("avx512");

qk_isa qk_target_best(void)
{
    return QK_ISA_AVX512;
}

const Target *qk_target_find(qk_isa isa)
{
    return isa == QK_ISA_BEST || isa == QK_ISA_AVX512 ? &qk_target_avx512 : NULL;
}
