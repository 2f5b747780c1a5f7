#include "builder/toolchain/flags.h"

#include <string.h>

bool flags_may_change_results(Arena *arena, const char *word)
{
    bool is_flag = word[0] == '-' || (word[0] == '/' && !strchr(word + 1, '/'));
    return is_flag && !text_matches_any(
                          arena, word,
                          "-W* -w /W* /wd* /nologo -g* -O0 -O1 -O2 -O3 -I* /I -isystem* -L* -pipe "
                          "-pthread -fPIC -m64 /MP* /FS /utf-8 -ccbin* --compiler-bindir* -t* "
                          "--threads* -*allow-unsupported-compiler -Xcompiler -Xcompiler=-W*");
}

TextList flags_split(Arena *arena, const char *text)
{
    TextList words = text_split_at(arena, text, "\t\r\n;");
    FOR_EACH (Text, word, words) {
        const char *start = *word + strspn(*word, "\"'");
        *word = text_slice(arena, start, strcspn(start, "\"'"));
    }
    return words;
}

TextList flags_unpack_nvcc(Arena *arena, TextList flags)
{
    TextList words = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i], *value = NULL;
        if (text_matches_any(arena, flag, HOST_FLAG "* --compiler-options=*"))
            value = strchr(flag, '=') + 1;
        else if (text_matches_any(arena, flag, "-Xcompiler --compiler-options") &&
                 i + 1 < flags.count)
            value = flags.items[++i];
        else
            LIST_PUSH(arena, &words, flag);
        /* nvcc hands the value on as flags between commas or spaces. */
        if (value)
            text_list_add_prefixed(arena, &words, HOST_FLAG, text_split_at(arena, value, ","));
    }
    return words;
}

TextList flags_flattened(Arena *arena, TextList flags)
{
    TextList words = flags_unpack_nvcc(arena, flags);
    FOR_EACH (Text, word, words)
        if (text_starts_with(*word, HOST_FLAG))
            *word = strchr(*word, '=') + 1;
    FOR_EACH (Text, flag, flags)
        if (text_starts_with(*flag, "-Wp,"))
            text_list_add_all(arena, &words, text_split(arena, *flag + strlen("-Wp,"), ','));
    return words;
}
