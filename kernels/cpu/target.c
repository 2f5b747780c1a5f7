#include "cpu/target.h"

#if QK_HAS_AVX2
#include <cpuid.h>
#include <stdatomic.h>

/* The processor must have AVX2, and the operating system must save its registers. */
static bool avx2_detect(void)
{
    unsigned eax, ebx, ecx, edx;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !(ecx & bit_OSXSAVE) || !(ecx & bit_AVX))
        return false;
    const unsigned sse_and_avx_state = 6;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & sse_and_avx_state) != sse_and_avx_state)
        return false;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_AVX2);
}

/* Remembered, since cpuid traps in a virtual machine. Threads that race store the same answer. */
qk_isa qk_target_best(void)
{
    static _Atomic qk_isa remembered;
    qk_isa best = atomic_load_explicit(&remembered, memory_order_relaxed);
    if (best == QK_ISA_BEST) {
        best = avx2_detect() ? QK_ISA_AVX2 : QK_ISA_PORTABLE;
        atomic_store_explicit(&remembered, best, memory_order_relaxed);
    }
    return best;
}
#else
qk_isa qk_target_best(void)
{
    return QK_ISA_PORTABLE;
}
#endif

const Target *qk_target_find(qk_isa isa)
{
    switch (isa == QK_ISA_BEST ? qk_target_best() : isa) {
    case QK_ISA_PORTABLE:
        return &qk_target_portable;
#if QK_HAS_AVX2
    case QK_ISA_AVX2:
        return qk_target_best() == QK_ISA_AVX2 ? &qk_target_avx2 : NULL;
#endif
    default:
        return NULL;
    }
}
