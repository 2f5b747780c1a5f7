#include "builder/toolchain/flags_cpu.h"

#include "builder/toolchain/flags.h"
#include "model/normalise.h"

#include <string.h>

#define LEVEL_3 "avx2 fma f16c bmi2"
#define LEVEL_4 "avx512f avx512dq avx512bw avx512vl"

/* A feature of a host has the name that flags give it. These are other instruction sets and
 * processors, each with features that no processor has without it. */
static const char *const implied[][2] = {
    {"sse3 ssse3 sse4 sse4.1 popcnt crc32 cx16 sahf x86-64-v2 x86_64_v2 nocona core2 nehalem "
     "corei7 SSE4.2",
     "sse4.2"},
    {"xsave sandybridge corei7-avx AVX", "avx"},
    {"westmere", "sse4.2 pclmul"},
    {"ivybridge core-avx-i", "avx f16c"},
    {"bmi lzcnt abm movbe", "bmi2"},
    {"x86-64-v3 x86_64_v3 haswell core-avx2", LEVEL_3},
    {"AVX2", "avx2 fma bmi2"},
    {"avx512cd", "avx512f"},
    {"x86-64-v4 x86_64_v4 skylake-avx512 AVX512", LEVEL_4},
    {"cascadelake", LEVEL_4 " avx512vnni"},
    {"armv8.1-a armv8.2-a lse rdma", "fp16"},
    {"neoverse-n1 apple-m1 apple_m1", "fp16 dotprod"},
    {"armv8.3-a armv8.4-a", "i8mm"},
    {"armv9-a", "sve2"},
    {"x86-64 x86_64 generic baseline armv8-a mmx sse sse2 fxsr simd fp crc no* SSE SSE2", ""},
};

/* `-m` flags that add no instruction. Nor does any other with a value. */
#define HARMLESS                                                                                   \
    "-m*=* -m64 -m32 -mllvm -maxrregcount -mms-bitfields -mstackrealign -mvzeroupper -mthreads "   \
    "-momit-leaf-frame-pointer -moutline-atomics -mieee-fp -mred-zone -mwindows -mconsole -mdll "  \
    "-municode -mavx256-split-* -minline-* -malign-* -mrecip -mdaz-ftz"

/* NULL for a name that is not known. */
static const char *features_of(Arena *arena, const char *name)
{
    if (text_list_has(cpu_features_known(arena), name))
        return name;
    for (size_t i = 0; i < COUNT_OF(implied); i++)
        if (text_matches_any(arena, name, implied[i][0]))
            return implied[i][1];
    return NULL;
}

/* The processor and the instruction sets that the flag chooses. */
static TextList names_in(Arena *arena, const char *flag)
{
    if (text_matches_any(arena, flag, "--machine-* --machine=*"))
        flag = text_format(arena, "-m%s", flag + strlen("--machine-"));
    if (text_matches_any(arena, flag, "-march=* -mcpu=*"))
        return text_split(arena, strchr(flag, '=') + 1, '+');
    if (text_matches_any(arena, flag, "/arch:* -arch:*"))
        return text_split(arena, strchr(flag, ':') + 1, '+');
    if (text_matches_any(arena, flag, "-xHost /QxHost"))
        return text_split(arena, "native", ' ');
    if (text_equal(flag, "-target-feature") ||
        (text_starts_with(flag, "-m") && !text_matches_any(arena, flag, HARMLESS)))
        return text_split(arena, flag + 2, ' ');
    return (TextList){0};
}

static bool fail_for_flag(const char *flag, const char *name, Error *err)
{
    bool is_native = text_equal(name, "native");
    if (is_native)
        error_set(err, ERROR_OTHER,
                  "`%s` compiles for the builder's processor, so the build would crash on others",
                  flag);
    else
        error_set(err, ERROR_OTHER, "qpkg cannot tell which processors run code from `%s`", flag);
    return fail_with_hint(err,
                          "name a level, as `-march=x86-64-v3`, or instruction sets, as `-mavx2`%s",
                          is_native ? ""
                                    : "; code that asks the processor first takes "
                                      "`\"cpu_dispatch\": true`");
}

bool flags_cpu_add_features(Arena *arena, TextList flags, TextList *features, Error *err)
{
    TextList words = flags_flattened(arena, flags);
    FOR_EACH (Text, flag, words) {
        TextList names = names_in(arena, *flag);
        FOR_EACH (Text, name, names) {
            const char *needed = features ? features_of(arena, *name) : "";
            if (!needed || text_equal(*name, "native"))
                return fail_for_flag(*flag, *name, err);
            TextList list = text_split(arena, needed, ' ');
            FOR_EACH (Text, feature, list)
                text_list_add_once(arena, features, *feature);
        }
    }
    return true;
}

TextList flags_cpu_select(Arena *arena, TextList words)
{
    TextList flags = {0};
    FOR_EACH (Text, word, words) {
        TextList names = names_in(arena, *word);
        if (names.count && (strpbrk(*word, "=:") || features_of(arena, names.items[0])))
            LIST_PUSH(arena, &flags, *word);
    }
    return flags;
}

TextList flags_cpu_from_macros(Arena *arena, const char *macros)
{
    TextList flags = {0}, names = cpu_features_known(arena);
    const char *lower = text_lower(arena, macros);
    FOR_EACH (Text, name, names) {
        char *macro = text_format(arena, "#define __%s__ ", *name);
        if (strstr(lower, text_replace_characters(macro, ".-", '_')))
            LIST_PUSH(arena, &flags, text_format(arena, "-m%s", *name));
    }
    return flags;
}
