#include "cpu/target.h"

#if QK_HAS_AVX
#include <cpuid.h>
#include <stdatomic.h>

/* The register files in XCR0: SSE and AVX, and then the masks and the rest of ZMM. */
enum { SAVES_AVX = 0x06, SAVES_AVX512 = 0xe6 };

static bool has_all(unsigned features, unsigned wanted)
{
    return (features & wanted) == wanted;
}

/* The processor must have the instructions, and the operating system must save their registers. */
static qk_isa isa_detect(void)
{
    unsigned eax, ebx, ecx, edx, saved;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C))
        return QK_ISA_PORTABLE;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all(saved, SAVES_AVX) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !(ebx & bit_AVX2))
        return QK_ISA_PORTABLE;
    if (!has_all(saved, SAVES_AVX512) ||
        !has_all(ebx, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | bit_AVX512VL))
        return QK_ISA_AVX2;
    return QK_ISA_AVX512;
}

/* Remembered, since cpuid traps in a virtual machine. Threads that race store the same answer. */
qk_isa qk_target_best(void)
{
    static _Atomic qk_isa remembered;
    qk_isa best = atomic_load_explicit(&remembered, memory_order_relaxed);
    if (best == QK_ISA_BEST) {
        best = isa_detect();
        atomic_store_explicit(&remembered, best, memory_order_relaxed);
    }
    return best;
}
#else
qk_isa qk_target_best(void)
{
    return QK_HAS_NEON ? QK_ISA_NEON : QK_ISA_PORTABLE;
}
#endif

const Target *qk_target_find(qk_isa isa)
{
    switch (isa == QK_ISA_BEST ? qk_target_best() : isa) {
    case QK_ISA_PORTABLE:
        return &qk_target_portable;
#if QK_HAS_AVX
    case QK_ISA_AVX2:
        return qk_target_best() != QK_ISA_PORTABLE ? &qk_target_avx2 : NULL;
    case QK_ISA_AVX512:
        return qk_target_best() == QK_ISA_AVX512 ? &qk_target_avx512 : NULL;
#endif
#if QK_HAS_NEON
    case QK_ISA_NEON:
        return &qk_target_neon;
#endif
    default:
        return NULL;
    }
}
