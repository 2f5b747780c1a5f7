/* Asks the processor for its features. On x86 that is the same on every system. */
#include "os/machine.h"

#if defined(__x86_64__) || defined(__i386__)

#include <cpuid.h>

enum { EAX, EBX, ECX, EDX };
/* The registers that the operating system must save for a feature to be usable, as bits of XCR0. */
enum { SAVES_AVX = 0x6, SAVES_AVX512 = 0xE6, SAVES_TILES = 0x60000 };

static bool cpuid_bit(unsigned leaf, unsigned subleaf, int word, int bit)
{
    unsigned words[4] = {0};
    __get_cpuid_count(leaf, subleaf, &words[EAX], &words[EBX], &words[ECX], &words[EDX]);
    return words[word] >> bit & 1;
}

static unsigned saved_registers(void)
{
    unsigned low = 0, high = 0;
    if (cpuid_bit(1, 0, ECX, 27))
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

TextList os_cpu_features(Arena *arena)
{
    static const struct {
        const char *name;
        unsigned leaf, subleaf;
        int word, bit;
        unsigned saves;
    } known[] = {
        {"sse4.2", 1, 0, ECX, 20, 0},
        {"avx", 1, 0, ECX, 28, SAVES_AVX},
        {"avx2", 7, 0, EBX, 5, SAVES_AVX},
        {"fma", 1, 0, ECX, 12, SAVES_AVX},
        {"f16c", 1, 0, ECX, 29, SAVES_AVX},
        {"bmi2", 7, 0, EBX, 8, 0},
        {"avxvnni", 7, 1, EAX, 4, SAVES_AVX},
        {"avx512f", 7, 0, EBX, 16, SAVES_AVX512},
        {"avx512dq", 7, 0, EBX, 17, SAVES_AVX512},
        {"avx512bw", 7, 0, EBX, 30, SAVES_AVX512},
        {"avx512vl", 7, 0, EBX, 31, SAVES_AVX512},
        {"avx512vnni", 7, 0, ECX, 11, SAVES_AVX512},
        {"avx512bf16", 7, 1, EAX, 5, SAVES_AVX512},
        {"aes", 1, 0, ECX, 25, 0},
        {"pclmul", 1, 0, ECX, 1, 0},
        {"sha", 7, 0, EBX, 29, 0},
        {"gfni", 7, 0, ECX, 8, 0},
        {"vaes", 7, 0, ECX, 9, SAVES_AVX},
        {"vpclmulqdq", 7, 0, ECX, 10, SAVES_AVX},
        {"avx512ifma", 7, 0, EBX, 21, SAVES_AVX512},
        {"avx512vbmi", 7, 0, ECX, 1, SAVES_AVX512},
        {"avx512vbmi2", 7, 0, ECX, 6, SAVES_AVX512},
        {"avx512bitalg", 7, 0, ECX, 12, SAVES_AVX512},
        {"avx512vpopcntdq", 7, 0, ECX, 14, SAVES_AVX512},
        {"avx512fp16", 7, 0, EDX, 23, SAVES_AVX512},
        {"amx-tile", 7, 0, EDX, 24, SAVES_TILES},
        {"amx-int8", 7, 0, EDX, 25, SAVES_TILES},
        {"amx-bf16", 7, 0, EDX, 22, SAVES_TILES},
    };
    unsigned saved = saved_registers();
    TextList features = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if ((saved & known[i].saves) == known[i].saves &&
            cpuid_bit(known[i].leaf, known[i].subleaf, known[i].word, known[i].bit))
            LIST_PUSH(arena, &features, known[i].name);
    return features;
}

#elif defined(__aarch64__) && defined(__linux__)

#include <sys/auxv.h>

TextList os_cpu_features(Arena *arena)
{
    static const struct {
        const char *name;
        unsigned long word;
        int bit;
    } known[] = {
        {"neon", AT_HWCAP, 1},   {"fp16", AT_HWCAP, 10},  {"dotprod", AT_HWCAP, 20},
        {"i8mm", AT_HWCAP2, 13}, {"bf16", AT_HWCAP2, 14}, {"sve", AT_HWCAP, 22},
        {"sve2", AT_HWCAP2, 1},
    };
    TextList features = {0};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (getauxval(known[i].word) >> known[i].bit & 1)
            LIST_PUSH(arena, &features, known[i].name);
    return features;
}

#else

/* What every ARM processor has that runs macOS, or Windows. */
#if defined(__aarch64__) && defined(__APPLE__)
#define CERTAIN_FEATURES "neon fp16 dotprod"
#elif defined(_WIN32)
#define CERTAIN_FEATURES "neon"
#else
#define CERTAIN_FEATURES ""
#endif

TextList os_cpu_features(Arena *arena)
{
    return text_split(arena, CERTAIN_FEATURES, ' ');
}

#endif
