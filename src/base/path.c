#include "base/path.h"

#include <string.h>

const char *path_join(Arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

const char *path_parent(Arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return text_slice(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_is_rooted(const char *path)
{
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

bool path_is_within(const char *path, const char *folder)
{
    if (!text_starts_with(path, folder))
        return false;
    char next = path[strlen(folder)];
    return next == '\0' || next == '/' || text_ends_with(folder, "/");
}

/* `/`, `C:` or `//server/share` */
static bool is_root(const char *path)
{
    const char *slash = strrchr(path, '/');
    return !slash || !path[1] || (text_starts_with(path, "//") && slash == strchr(path + 2, '/'));
}

const char *path_between(Arena *arena, const char *from, const char *to)
{
    Buffer way = {.arena = arena};
    for (; !path_is_within(to, from); from = path_parent(arena, from)) {
        if (is_root(from))
            return to; /* on another drive or share */
        buffer_add_text(&way, "../");
    }
    const char *rest = to + strlen(from);
    rest += strspn(rest, "/");
    buffer_add_text(&way, *rest ? rest : ".");
    return buffer_text(&way);
}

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
