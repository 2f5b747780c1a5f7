#include "matmul/kernels.h"

#include "cpu/target.h"

#if QK_HAS_AVX
#include <cpuid.h>
#include <stdatomic.h>

/* Remembered, as qk_target_best's answer is. */
static bool has_dot_products(void)
{
    enum { UNKNOWN, ABSENT, PRESENT };
    static atomic_int remembered;
    int answer = atomic_load_explicit(&remembered, memory_order_relaxed);
    if (answer == UNKNOWN) {
        unsigned eax, ebx, ecx, edx;
        answer = __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ecx & bit_AVX512VNNI) ? PRESENT
                                                                                           : ABSENT;
        atomic_store_explicit(&remembered, answer, memory_order_relaxed);
    }
    return answer == PRESENT;
}
#elif QK_HAS_NEON && defined(__linux__)
#include <sys/auxv.h>

static bool has_dot_products(void)
{
    enum { ASIMD_DOT_PRODUCTS = 1 << 20 }; /* HWCAP_ASIMDDP, which older headers lack */
    return getauxval(AT_HWCAP) & ASIMD_DOT_PRODUCTS;
}
#elif QK_HAS_NEON
/* Elsewhere, where the compiler's default processor has them, as on macOS. */
static bool has_dot_products(void)
{
#ifdef __ARM_FEATURE_DOTPROD
    return true;
#else
    return false;
#endif
}
#endif

#if QK_HAS_AVX || QK_HAS_NEON
static MatmulKernels kernels_choose_int8(MatmulKernels kernels, PanelLoop *with_dot_products,
                                         PanelLoop *without)
{
    kernels.multiply_int8 = has_dot_products() ? with_dot_products : without;
    return kernels;
}
#endif

MatmulKernels qk_matmul_kernels_find(qk_isa isa)
{
    switch (isa == QK_ISA_BEST ? qk_target_best() : isa) {
#if QK_HAS_AVX
    case QK_ISA_AVX2:
        return qk_matmul_avx2;
    case QK_ISA_AVX512:
        return kernels_choose_int8(qk_matmul_avx512, qk_matmul_avx512.multiply_int8,
                                   qk_matmul_avx2.multiply_int8);
#endif
#if QK_HAS_NEON
    case QK_ISA_NEON:
        return kernels_choose_int8(qk_matmul_neon, qk_matmul_neon_dot,
                                   qk_matmul_neon.multiply_int8);
#endif
    default:
        return qk_matmul_portable;
    }
}
