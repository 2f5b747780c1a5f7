#include "os/machine.h"

#if defined(__x86_64__) || defined(__i386__)

#include "os/cpu.c"

TextList os_cpu_features(Arena *arena)
{
    return x86_features(arena);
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

TextList os_cpu_features(Arena *arena)
{
    TextList features = {0};
#if defined(__aarch64__) && defined(__APPLE__)
    /* Every Apple processor has these. */
    features = text_split(arena, "neon fp16 dotprod", ' ');
#else
    (void)arena;
#endif
    return features;
}

#endif
