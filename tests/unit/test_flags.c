/* What MSVC is given for gcc's flags, and which processor flags need. */
#include "base/named_file.h"
#include "builder/toolchain/flags_cpu.h"
#include "builder/toolchain/flags_msvc.h"
#include "expect.h"

#include <string.h>

extern const NamedFiles msvc_table;

typedef bool Conversion(Arena *arena, TextList flags, TextList *result, Error *err);

/* `expected` starts with `!` for a refusal, which must name what follows. */
static void check(Arena *arena, Conversion *convert, const char *flags, const char *expected)
{
    TextList result = {0};
    Error err;
    bool ok = convert(arena, text_split(arena, flags, ' '), &result, &err);
    const char *got = ok ? text_join(arena, result, " ") : err.causes[0];
    bool is_right = *expected == '!' ? !ok && strstr(got, expected + 1) && err.hint[0]
                                     : ok && text_equal(got, expected);
    EXPECT(is_right, text_format(arena, "`%s`, which gave `%s`", flags, got));
}

static void translations_check(Arena *arena)
{
    TextList rows = text_split(arena, msvc_table.items[0].contents.data, '\n');
    FOR_EACH (Text, row, rows) {
        const char *arrow = strstr(*row, " => ");
        check(arena, flags_msvc_for_cl, text_slice(arena, *row, (size_t)(arrow - *row)), arrow + 4);
    }
    TextList others = text_split(
        arena, "-fwrapv -ffinite-math-only -mavx512vnni -mno-avx -Wp,-DA -imacros -fnew", ' ');
    FOR_EACH (Text, flag, others)
        check(arena, flags_msvc_for_cl, *flag, text_format(arena, "!`%s`", *flag));
    check(arena, flags_msvc_for_link, "-lm -Llib -lcublas -Wl,-rpath,$ORIGIN",
          "/LIBPATH:lib cublas.lib");
    check(arena, flags_msvc_for_link, "-Wl,--wrap=sin", "!--wrap");
    check(arena, flags_msvc_for_nvcc, "--use_fast_math -Xcompiler -O3,-ffast-math,/EHsc",
          "--use_fast_math -Xcompiler=/fp:fast -Xcompiler=/EHsc");
    check(arena, flags_msvc_for_nvcc, "-Xcompiler=-fwrapv", "!-fwrapv");
}

static void features_check(Arena *arena)
{
    static const char *const cases[][2] = {
        {"-O3 -m64 -mno-avx -mtune=native -mfpmath=sse -msse2 -march=x86-64 -DX=-mavx", ""},
        {"-mavx2 -mfma -mamx-tile", "avx2 fma amx-tile"},
        {"-mssse3 -mpopcnt", "sse4.2"},
        {"-march=nocona", "sse4.2"},
        {"-march=haswell", "avx2 fma f16c bmi2"},
        {"-mcpu=x86_64_v2+avx", "sse4.2 avx"},
        {"-march=armv8.2-a+dotprod+nosve", "fp16 dotprod"},
        {"/arch:AVX2", "avx2 fma bmi2"},
        {"-maxrregcount=64 -arch=sm_80 --compiler-options -O3,-mavx2", "avx2"},
        {"-march=native", "!builder's processor"},
        {"-Xcompiler=-mcpu=native", "!builder's processor"},
        {"-march=znver4", "!cannot tell"},
        {"-mxop", "!`-mxop`"},
        {"-Xclang -target-feature -Xclang +avx2", "!cannot tell"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check(arena, flags_cpu_add_features, cases[i][0], cases[i][1]);
}

int main(void)
{
    Arena arena = {0};
    translations_check(&arena);
    features_check(&arena);
    arena_release(&arena);
    return failures != 0;
}
