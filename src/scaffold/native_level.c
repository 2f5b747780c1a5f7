#include "scaffold/native_level.h"

#include "scaffold/conditions.h"

#include <string.h>

/* What gcc defines on x86-64. Code that picks a path by these gets its fast one up to AVX2, which
 * nearly every processor has. It goes further only where a flag or a define says so. */
#define PREDEFINED                                                                                 \
    "__cplusplus __GNUC__ __linux__ __unix__ __x86_64__ __x86_64 __amd64__ __SSE__ __SSE2__ "      \
    "__SSE3__ __SSSE3__ __SSE4_1__ __SSE4_2__ __POPCNT__ __AVX__ __AVX2__ __FMA__ __F16C__ "       \
    "__BMI__ __BMI2__ __LZCNT__"

/* Patterns, of which the first that matches decides. */
static const struct {
    int level;
    const char *intrinsics, *macros;
} levels[] = {
    {3, "_mm*_mask_i*gather_*", ""},
    {4, "_mm512_* __m512* __mmask* _mm*_mask_* _mm*_maskz_* _mm*_mask", "*AVX512* *AVX_512*"},
    {3,
     "_mm256_* __m256* _mm_fm* _mm_fnm* _mm_cvtph_* _mm_cvtps_ph _cvtsh_ss _cvtss_sh _mm_*gather_* "
     "_mm_broadcast* _mm_permute* _mm_mask* _mm_s*v_epi* _pdep_u* _pext_u* _bzhi_u* _bextr_u* "
     "_lzcnt_u* _tzcnt_u*",
     "*AVX*"},
    {2, "_mm_*", "*SSE3* *SSE4*"},
};

typedef struct {
    Arena *arena;
    int level;
    const char *evidence;
} Search;

static void intrinsic_note(Search *search, const char *word, const char *path)
{
    for (size_t i = 0; i < COUNT_OF(levels) && word[0] == '_'; i++) {
        if (!text_matches_any(search->arena, word, levels[i].intrinsics))
            continue;
        if (levels[i].level > search->level)
            *search = (Search){search->arena, levels[i].level,
                               text_format(search->arena, "`%s` in `%s`", word, path)};
        return;
    }
}

/* torch's own headers also pick their instructions by a define, as `CPU_CAPABILITY_AVX2`. */
static void define_note(Search *search, const char *flag)
{
    if (!text_starts_with(flag, "-D") ||
        text_matches_any(search->arena, flag, "*=0 -DNO_* *_NO_* *DISABLE* *WITHOUT*"))
        return;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        if (levels[i].level > search->level &&
            text_matches_any(search->arena, flag, levels[i].macros))
            *search =
                (Search){search->arena, levels[i].level, text_format(search->arena, "`%s`", flag)};
}

NativeLevel native_level_find(Arena *arena, TextList flags, NamedFiles code)
{
    Search search = {.arena = arena};
    Macros macros = {.arena = arena};
    TextList defines = {0};
    text_list_add_prefixed(arena, &defines, "-D", text_split(arena, PREDEFINED, ' '));
    text_list_add_all(arena, &defines, flags);
    FOR_EACH (Text, flag, flags)
        define_note(&search, *flag);
    macros_learn(&macros, defines, code);
    FOR_EACH (const NamedFile, file, code) {
        TextList words = conditions_live_words(&macros, file->contents.data);
        FOR_EACH (Text, word, words)
            intrinsic_note(&search, *word, file->path);
    }
    return (NativeLevel){search.level ? text_format(arena, "x86-64-v%d", search.level) : NULL,
                         search.evidence};
}
