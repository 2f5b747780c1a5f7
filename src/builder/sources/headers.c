#include "builder/sources/headers.h"

#include "base/path.h"
#include "builder/toolchain/flags.h"
#include "os/os.h"

#include <string.h>

bool headers_fail_outside(const char *path, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` lies outside the source folder", path);
    return fail_with_hint(err, "set `source.path` to a folder that holds all that is built");
}

/* ---- What the flags say ---- */

static void relative_add(Arena *arena, TextList *list, const char *path)
{
    if (path[0] != '/')
        text_list_add_once(arena, list, path);
}

/* The value of the flag at `*at`, if that is this option. It may be the next word. */
static const char *value_of(TextList words, size_t *at, const char *option)
{
    const char *word = words.items[*at];
    if (!text_starts_with(word, option))
        return NULL;
    const char *rest = word + strlen(option);
    if (*rest || *at + 1 == words.count)
        return rest + (*rest == '=');
    return words.items[++*at];
}

void headers_search_add(Arena *arena, HeaderSearch *search, TextList folders, TextList flags)
{
    /* A longer option stands before one that it starts with. */
    const struct {
        const char *options;
        TextList *list;
    } kinds[] = {
        {"-I /I -isystem -idirafter /external:I --include-path --include-directory "
         "--system-include",
         &search->folders},
        {"-iquote", &search->quoted_folders},
        {"-include -imacros /FI --pre-include --include", &search->forced},
    };
    TextList words = flags_flattened(arena, flags);
    FOR_EACH (Text, folder, folders)
        relative_add(arena, &search->folders, *folder);
    for (size_t at = 0; at < words.count; at++) {
        const char *value = NULL;
        for (size_t i = 0; i < COUNT_OF(kinds) && !value; i++) {
            TextList options = text_split(arena, kinds[i].options, ' ');
            for (size_t j = 0; j < options.count && !value; j++)
                value = value_of(words, &at, options.items[j]);
            if (value)
                relative_add(arena, kinds[i].list, value);
        }
    }
}

/* ---- What the files say ---- */

/* Past spaces, comments and joined lines. */
static const char *gap_skip(const char *at)
{
    for (;;) {
        const char *comment_end = text_starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (*at == ' ' || *at == '\t')
            at++;
        else if (text_starts_with(at, "\\\n") || text_starts_with(at, "\\\r\n"))
            at = strchr(at, '\n') + 1;
        else
            return at;
    }
}

/* Keeps the opening quote or bracket. */
static void name_add(Arena *arena, const char *at, TextList *names)
{
    at = gap_skip(at);
    if (*at != '"' && *at != '<')
        return;
    char *name = text_slice(arena, at, 1 + strcspn(at + 1, *at == '"' ? "\"\n" : ">\n"));
    LIST_PUSH(arena, names, text_replace_characters(name, "\\", '/'));
}

static bool starts_line(const char *text, const char *at)
{
    while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at == text || at[-1] == '\n' || (at > text + 1 && text_starts_with(at - 2, "*/"));
}

/* Past a word that names a header, as `include`; or NULL. */
static const char *directive_skip(Arena *arena, const char *at)
{
    size_t length = strspn(at, LETTERS "_");
    TextList words = TEXT_LIST("include", "include_next", "embed", "import");
    return text_list_has(words, text_slice(arena, at, length)) ? at + length : NULL;
}

static TextList names_in(Arena *arena, const char *text)
{
    TextList names = {0};
    for (const char *at = text; (at = strchr(at, '#')); at++) {
        const char *operand =
            starts_line(text, at) ? directive_skip(arena, gap_skip(at + 1)) : NULL;
        if (operand)
            name_add(arena, operand, &names);
    }
    for (const char *at = text; (at = strstr(at, "__has_")); at++) {
        const char *rest = directive_skip(arena, at + strlen("__has_"));
        if (rest && *gap_skip(rest) == '(')
            name_add(arena, gap_skip(rest) + 1, &names);
    }
    return names;
}

/* ---- Following them ---- */

typedef struct {
    Arena *arena;
    const char *root;
    const HeaderSearch *search;
    TextList *paths;
    /* For each path, its own folder and then those of the files that led to it. */
    LIST(TextList) beside;
} HeaderScan;

/* What lies outside the sources is an error only where gcc would look. */
static bool header_add(HeaderScan *scan, const char *place, TextList includers, bool is_for_msvc,
                       Error *err)
{
    Arena *arena = scan->arena;
    const char *path = path_inside(arena, place);
    if (!os_is_file(path_join(arena, scan->root, place)) ||
        (path && text_list_has(*scan->paths, path)))
        return true;
    if (!path)
        return is_for_msvc || headers_fail_outside(place, err);
    TextList folders = {0};
    LIST_PUSH(arena, &folders, path_parent(arena, path));
    FOR_EACH (Text, folder, includers)
        text_list_add_once(arena, &folders, *folder);
    LIST_PUSH(arena, scan->paths, path);
    LIST_PUSH(arena, &scan->beside, folders);
    return true;
}

static bool name_seek(HeaderScan *scan, const char *name, bool is_quoted, TextList beside,
                      Error *err)
{
    const TextList lists[] = {beside, scan->search->quoted_folders, scan->search->folders};
    for (size_t i = is_quoted ? 0 : 2; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            if (!header_add(scan, path_join(scan->arena, lists[i].items[j], name), beside,
                            i == 0 && j > 0, err))
                return false;
    return true;
}

static bool file_scan(HeaderScan *scan, size_t number, Error *err)
{
    Arena *arena = scan->arena;
    Bytes text;
    if (!os_read_file(arena, path_join(arena, scan->root, scan->paths->items[number]), 1024 * MIB,
                      &text, err))
        return false;
    TextList names = names_in(arena, bytes_skip_bom(text).data);
    FOR_EACH (Text, name, names)
        if (!name_seek(scan, *name + 1, **name == '"', scan->beside.items[number], err))
            return false;
    return true;
}

bool headers_add(Arena *arena, const char *root, const HeaderSearch *search, TextList *paths,
                 Error *err)
{
    HeaderScan scan = {arena, root, search, paths, .beside = {0}};
    FOR_EACH (Text, path, *paths) {
        TextList own = {0};
        LIST_PUSH(arena, &own, path_parent(arena, *path));
        LIST_PUSH(arena, &scan.beside, own);
    }
    FOR_EACH (Text, name, search->forced)
        if (!name_seek(&scan, *name, true, TEXT_LIST("."), err))
            return fail_while(err, "could not find the header `%s`", *name);
    for (size_t i = 0; i < paths->count; i++)
        if (!file_scan(&scan, i, err))
            return fail_while(err, "could not find the headers of `%s`", paths->items[i]);
    return true;
}
