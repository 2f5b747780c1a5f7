#include "model/normalise.h"

#include "model/gpu.h"
#include "model/host.h"
#include "model/version.h"

#include <inttypes.h>
#include <string.h>

/* ---- Words ---- */

/* In lower case, and without the marks on which tools differ, as in `sse4.2` and `sse4_2`. */
static const char *word_fold(Arena *arena, const char *text)
{
    Buffer folded = {.arena = arena};
    for (const char *at = text_lower(arena, text); *at; at++)
        buffer_add(&folded, at, !strchr("._- ", *at));
    return buffer_text(&folded);
}

/* `table` has words with spaces between them. Other spellings follow each, after a `=`. */
static const char *word_find(Arena *arena, const char *text, const char *table)
{
    const char *sought = word_fold(arena, text);
    TextList rows = text_split(arena, table, ' ');
    FOR_EACH (Text, row, rows) {
        TextList spellings = text_split(arena, *row, '=');
        FOR_EACH (Text, spelling, spellings)
            if (text_equal(word_fold(arena, *spelling), sought))
                return spellings.items[0];
    }
    return NULL;
}

const char *normalise_os(Arena *arena, const char *text)
{
    return word_find(arena, text,
                     "linux=gnu/linux=wsl=wsl2 windows=win=win32=win64=nt=windows_nt "
                     "macos=darwin=mac=macosx=osx");
}

const char *normalise_arch(Arena *arena, const char *text)
{
    /* What qpkg itself calls a processor for which it has no name. */
    if (text_matches(text, "*-machine-*") && text_is_made_of(text, LETTERS DIGITS "-"))
        return text_lower(arena, text);
    return word_find(arena, text,
                     "x86_64=amd64=x64 aarch64=arm64 x86=i386=i686=ia32 arm=armv7=armv7l=armhf "
                     "ppc64le=ppc64el ppc64 s390x riscv64");
}

static const char cpu_features[] =
    "sse4.2 avx avx2 fma=fma3 f16c bmi2 avxvnni avx512f avx512dq avx512bw avx512vl avx512vnni "
    "avx512bf16 aes pclmul=pclmulqdq sha=sha_ni gfni vaes vpclmulqdq avx512ifma avx512vbmi "
    "avx512vbmi2 avx512bitalg avx512vpopcntdq avx512fp16 amx-tile amx-int8 amx-bf16 "
    "neon=asimd fp16=asimdhp dotprod=asimddp i8mm bf16 sve sve2";

const char *normalise_cpu_feature(Arena *arena, const char *text)
{
    return word_find(arena, text, cpu_features);
}

TextList cpu_features_known(Arena *arena)
{
    TextList features = text_split(arena, cpu_features, ' ');
    FOR_EACH (Text, row, features)
        *row = text_slice(arena, *row, strcspn(*row, "="));
    return features;
}

const char *normalise_flag(Arena *arena, const char *text)
{
    return word_find(arena, text, "true=yes=on=1 false=no=off=0");
}

bool spelling_is_rocm(Arena *arena, const char *text)
{
    const char *lower = text_lower(arena, text);
    return text_starts_with(lower, "rocm") || text_starts_with(lower, "gfx") ||
           word_find(arena, lower, "hip amd amdgpu");
}

/* ---- Numbers ---- */

/* In lower case, after the first of `prefixes` that it starts with. */
static const char *prefix_drop(Arena *arena, const char *text, const char *prefixes)
{
    TextList known = text_split(arena, prefixes, ' ');
    text = text_lower(arena, text_trim(arena, text));
    FOR_EACH (Text, prefix, known)
        if (text_starts_with(text, *prefix))
            return text + strlen(*prefix) + strspn(text + strlen(*prefix), " _-");
    return text;
}

/* `text`, if it is numbers with dots between them, of which the first is in that range. */
static const char *numbers_within(const char *text, int64_t least, int64_t most)
{
    bool is_numbers = text_is_made_of(text, DIGITS ".") && text[0] != '.' && !strstr(text, "..") &&
                      !text_ends_with(text, ".");
    int64_t major = numbers_part(text, 0);
    return is_numbers && major >= least && major <= most ? text : NULL;
}

const char *normalise_nif(Arena *arena, const char *text)
{
    return numbers_within(prefix_drop(arena, text, "nif"), 1, 3);
}

const char *normalise_glibc(Arena *arena, const char *text)
{
    return numbers_within(prefix_drop(arena, text, "glibc"), 2, 2);
}

const char *normalise_musl(Arena *arena, const char *text)
{
    return numbers_within(prefix_drop(arena, text, "musl"), 1, 1);
}

const char *normalise_macos(Arena *arena, const char *text)
{
    return numbers_within(prefix_drop(arena, text, "macos"), 10, 99);
}

const char *normalise_glibcxx(Arena *arena, const char *text)
{
    text = numbers_within(prefix_drop(arena, text, "glibcxx"), 3, 3);
    return text && numbers_part(text, 1) == 4 ? text : NULL;
}

const char *normalise_msvc_runtime(Arena *arena, const char *text)
{
    return numbers_within(prefix_drop(arena, text, "v"), 14, 15);
}

/* ---- Python and torch ---- */

const char *normalise_python_abi(Arena *arena, const char *text)
{
    text = prefix_drop(arena, text, "cpython python cp py");
    if (text[0] != '3')
        return NULL;
    const char *minor = text + 1 + (text[1] == '.');
    const char *flags = minor + strspn(minor, text[1] == '.' ? DIGITS "." : DIGITS);
    const char *abi = text_format(arena, "cp3%.*s%s", (int)strspn(minor, DIGITS), minor, flags);
    PythonAbi parsed;
    /* `3.1` is what YAML makes of 3.10. */
    return python_abi_parse(abi, &parsed) && parsed.minor > 1 ? abi : NULL;
}

const char *normalise_python_version(Arena *arena, const char *text)
{
    PythonAbi abi;
    if (!python_abi_parse(normalise_python_abi(arena, text), &abi) || abi.debug ||
        abi.free_threaded)
        return NULL;
    return text_format(arena, "%d.%d", abi.major, abi.minor);
}

const char *normalise_torch(Arena *arena, const char *text)
{
    Version version;
    Error unreadable;
    text = prefix_drop(arena, text, "v");
    bool is_torch = version_parse(arena, text, &version, &unreadable) &&
                    version.release_count > 1 && version.release[0] < 10;
    return is_torch ? text : NULL;
}

/* ---- CUDA ---- */

const char *normalise_cuda(Arena *arena, const char *text)
{
    text = prefix_drop(arena, text, "cuda cu");
    int64_t digits;
    /* Wheels leave the dot out. */
    if (text_to_number(text, &digits) && digits >= 80)
        text = text_format(arena, "%" PRId64 ".%" PRId64, digits / 10, digits % 10);
    return numbers_within(text, 8, 19) && numbers_part(text, 1) < 20 ? text : NULL;
}

const char *normalise_cuda_driver(Arena *arena, const char *text)
{
    /* A number between two rows has at least the CUDA of the lower. */
    static const struct {
        int64_t branch;
        const char *cuda;
    } branches[] = {
        {384, "9.0"},  {390, "9.1"},  {396, "9.2"},  {410, "10.0"}, {418, "10.1"}, {440, "10.2"},
        {450, "11.0"}, {455, "11.1"}, {460, "11.2"}, {465, "11.3"}, {470, "11.4"}, {495, "11.5"},
        {510, "11.6"}, {515, "11.7"}, {520, "11.8"}, {525, "12.0"}, {530, "12.1"}, {535, "12.2"},
        {545, "12.3"}, {550, "12.4"}, {555, "12.5"}, {560, "12.6"}, {565, "12.7"}, {570, "12.8"},
        {575, "12.9"}, {580, "13.0"}, {590, "13.1"}, {595, "13.2"}, {610, "13.3"}, {615, "13.4"},
        {620, NULL},
    };
    const char *number = numbers_within(prefix_drop(arena, text, "r"), 200, 999), *cuda = NULL;
    if (!number)
        return normalise_cuda(arena, text);
    for (size_t i = 0; i < COUNT_OF(branches); i++)
        cuda = branches[i].branch <= numbers_part(number, 0) ? branches[i].cuda : cuda;
    return cuda;
}

const char *normalise_gpu(Arena *arena, const char *text)
{
    const char *target = gpu_target_normalise(arena, text);
    return target ? capability_text(arena, numbers_part(target, 0)) : NULL;
}
