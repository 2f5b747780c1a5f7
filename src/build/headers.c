#include "build/headers.h"

#include "base/path.h"
#include "os/os.h"

#include <string.h>

const char *path_inside(Arena *arena, const char *path)
{
    TextList parts = text_split(arena, path, '/'), kept = {0};
    if (path[0] == '/' || strpbrk(path, ":\\"))
        return NULL;
    FOR_EACH (Text, part, parts) {
        if (text_equal(*part, "..") && kept.count-- == 0)
            return NULL;
        if (!text_equal(*part, "..") && !text_equal(*part, "."))
            LIST_PUSH(arena, &kept, *part);
    }
    return kept.count ? text_join(arena, kept, "/") : ".";
}

bool fail_outside_sources(const char *path, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` lies outside the source folder", path);
    return fail_with_hint(err, "set `source.path` to a folder that holds all that is built");
}

/* The name after `#include`, with its opening quote or bracket. NULL for any other line. */
static const char *included_name(Arena *arena, const char *line)
{
    if (line[0] != '#')
        return NULL;
    const char *word = line + 1 + strspn(line + 1, " \t");
    if (!text_starts_with(word, "include"))
        return NULL;
    const char *mark = word + strlen("include");
    mark += strspn(mark, " \t");
    return *mark == '"' || *mark == '<' ? text_slice(arena, mark, 1 + strcspn(mark + 1, "\">"))
                                        : NULL;
}

static bool header_add(Arena *arena, const char *root, const char *path, TextList *paths,
                       Error *err)
{
    if (!os_is_file(path_join(arena, root, path)))
        return true;
    const char *inside = path_inside(arena, path);
    if (inside)
        text_list_add_once(arena, paths, inside);
    return inside || fail_outside_sources(path, err);
}

static bool file_scan(Arena *arena, const char *root, TextList folders, const char *path,
                      TextList *paths, Error *err)
{
    Bytes text;
    if (!os_read_file(arena, path_join(arena, root, path), 1024 * MIB, &text, err))
        return false;
    TextList lines = text_split(arena, bytes_skip_bom(text).data, '\n');
    FOR_EACH (Text, line, lines) {
        const char *name = included_name(arena, *line);
        if (name && name[0] == '"' &&
            !header_add(arena, root, path_join(arena, path_parent(arena, path), name + 1), paths,
                        err))
            return false;
        for (size_t i = 0; name && i < folders.count; i++)
            if (!header_add(arena, root, path_join(arena, folders.items[i], name + 1), paths, err))
                return false;
    }
    return true;
}

bool headers_add(Arena *arena, const char *root, TextList folders, TextList *paths, Error *err)
{
    for (size_t i = 0; i < paths->count; i++)
        if (!file_scan(arena, root, folders, paths->items[i], paths, err))
            return fail_while(err, "could not find the headers of `%s`", paths->items[i]);
    return true;
}
