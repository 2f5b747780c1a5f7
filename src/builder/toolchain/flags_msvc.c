#include "builder/toolchain/flags_msvc.h"

#include "builder/toolchain/flags.h"

#include <string.h>

/* Patterns of gcc's flags, and MSVC's flag for them. None where MSVC gives the same results
 * without one. */
static const char *const compiler_flags[][2] = {
    {"-ffast-math -Ofast", "/fp:fast"},
    {"-fno-fast-math -ffp-contract=off", "/fp:precise"},
    {"-frounding-math", "/fp:strict"},
    {"-fopenmp", "/openmp"},
    {"-funsigned-char", "/J"},
    {"-fno-rtti", "/GR-"},
    {"-std=*++11 -std=*++14", "/std:c++14"},
    {"-std=*++17 -std=*++1z", "/std:c++17"},
    {"-std=*++20 -std=*++2a", "/std:c++20"},
    {"-std=*++23 -std=*++2b", "/std:c++latest"},
    {"-Wp,* -Wa,* -Wl,*", NULL},
    {"-W* -w -pedantic* -f*diagnostics-* -fmax-errors=* -v -g* -O* -mtune=* -m64 -fPIC -fpic -pipe "
     "-pthread -fexceptions -fsigned-char -fno-strict-aliasing -fvisibility* -funroll-* -flto* "
     "-ftree-vectorize -f*omit-frame-pointer -finline-* -msse -msse2 -march=x86-64",
     ""},
};

/* The option, and MSVC's, that a value follows. */
static const char *const valued_flags[][2] = {
    {"-D", "-D"},       {"-U", "-U"},         {"-I", "-I"},        {"-iquote", "-I"},
    {"-isystem", "-I"}, {"-idirafter", "-I"}, {"-include", "/FI"},
};

static bool fail_untranslated(const char *flag, const char *remedy, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` may change results, and MSVC has no such flag", flag);
    return fail_with_hint(err, "%s, or leave Windows out with `\"cells\": [\"linux-*\"]`", remedy);
}

/* MSVC has levels in place of instruction sets. NULL for a flag that no level covers. */
static const char *level_of(Arena *arena, const char *flag)
{
    static const char *const levels[][2] = {
        {"-msse3 -mssse3 -msse4* -mpopcnt -march=x86-64-v2 -mavx", "/arch:AVX"},
        {"-mavx2 -mfma -mf16c -mbmi -mbmi2 -mlzcnt -march=x86-64-v3 -march=haswell", "/arch:AVX2"},
        {"-mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl -march=x86-64-v4 "
         "-march=skylake-avx512",
         "/arch:AVX512"},
    };
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (text_matches_any(arena, flag, levels[i][0]))
            return levels[i][1];
    return NULL;
}

/* Takes the value too, where that is the next word. */
static const char *flag_translate(Arena *arena, TextList flags, size_t *at)
{
    const char *flag = flags.items[*at];
    for (size_t i = 0; i < COUNT_OF(valued_flags); i++) {
        if (!text_starts_with(flag, valued_flags[i][0]))
            continue;
        const char *value = flag + strlen(valued_flags[i][0]);
        return text_format(arena, "%s%s", valued_flags[i][1],
                           !*value && *at + 1 < flags.count ? flags.items[++*at] : value);
    }
    for (size_t i = 0; i < COUNT_OF(compiler_flags); i++)
        if (text_matches_any(arena, flag, compiler_flags[i][0]))
            return compiler_flags[i][1];
    return flag[0] == '/' ? flag : NULL;
}

bool flags_msvc_for_cl(Arena *arena, TextList flags, TextList *translated, Error *err)
{
    const char *highest = "";
    for (size_t i = 0; i < flags.count; i++) {
        const char *level = level_of(arena, flags.items[i]);
        const char *translation = level ? "" : flag_translate(arena, flags, &i);
        if (!translation)
            return fail_untranslated(
                flags.items[i], "move it to `gcc_flags` and put what MSVC needs in `msvc_flags`",
                err);
        /* The levels' names sort as they rank. */
        highest = level && strcmp(level, highest) > 0 ? level : highest;
        if (*translation)
            LIST_PUSH(arena, translated, translation);
    }
    if (*highest)
        LIST_PUSH(arena, translated, highest);
    return true;
}

bool flags_msvc_for_link(Arena *arena, TextList flags, TextList *translated, Error *err)
{
    FOR_EACH (Text, flag, flags) {
        if (text_matches_any(
                arena, *flag,
                "-lm -lpthread -ldl -lrt -lgomp -lstdc++ -pthread -fopenmp -flto* -s -v "
                "-g* -O0 -O1 -O2 -O3 -shared -fPIC -Wl,-rpath* -Wl,--*as-needed -Wl,-s"))
            continue;
        if (text_starts_with(*flag, "-l"))
            LIST_PUSH(arena, translated, text_format(arena, "%s.lib", *flag + 2));
        else if (text_starts_with(*flag, "-L"))
            LIST_PUSH(arena, translated, text_format(arena, "/LIBPATH:%s", *flag + 2));
        else
            return fail_untranslated(*flag, "give its linker's flags after `/link` in `msvc_flags`",
                                     err);
    }
    return true;
}

bool flags_msvc_for_nvcc(Arena *arena, TextList flags, TextList *translated, Error *err)
{
    TextList words = flags_unpack_nvcc(arena, flags), host = {0}, for_cl = {0};
    FOR_EACH (Text, word, words) {
        if (text_starts_with(*word, HOST_FLAG))
            LIST_PUSH(arena, &host, *word + strlen(HOST_FLAG));
        else
            LIST_PUSH(arena, translated, *word);
    }
    if (!flags_msvc_for_cl(arena, host, &for_cl, err))
        return false;
    text_list_add_prefixed(arena, translated, HOST_FLAG, for_cl);
    return true;
}
