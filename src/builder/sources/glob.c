#include "builder/sources/glob.h"

#include "base/path.h"

#include <string.h>

/* One pattern that is being expanded. */
typedef struct {
    Arena *arena;
    const char *root;
    WildcardFilter *filter; /* NULL in a clean copy */
    const char *start;      /* the folder that its first wildcard looks in; NULL before that */
} Glob;

static bool names_filter(const Glob *glob, const char *path, TextList *names, Error *err)
{
    return !glob->filter || !glob->start ||
           wildcard_filter(glob->filter, glob->start, path, names, err);
}

/* A linked folder could lead in a circle, so it is left out, as a hidden one is. */
static bool folders_add(const Glob *glob, const char *path, TextList *paths, Error *err)
{
    Arena *arena = glob->arena;
    const char *folder = os_real_path(arena, path_join(arena, glob->root, path));
    TextList names, folders = {0};
    if (!folder || !os_is_folder(folder))
        return true;
    LIST_PUSH(arena, paths, path);
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *below = path_join(arena, folder, *name);
        if (**name != '.' && os_is_folder(below) && !os_is_link(arena, below))
            LIST_PUSH(arena, &folders, *name);
    }
    if (!names_filter(glob, path, &folders, err))
        return false;
    FOR_EACH (Text, name, folders)
        if (!folders_add(glob, path_join(arena, path, *name), paths, err))
            return false;
    return true;
}

/* As in a shell, `*` does not match a leading dot. */
static bool entries_add(const Glob *glob, const char *path, const char *part, OsKind kind,
                        TextList *paths, Error *err)
{
    Arena *arena = glob->arena;
    const char *folder = path_join(arena, glob->root, path);
    TextList names = {0}, matches = {0};
    if (!strchr(part, '*'))
        LIST_PUSH(arena, &names, part);
    else if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names)
        if (text_matches(*name, part) && ((*name)[0] != '.' || part[0] == '.') &&
            os_look(path_join(arena, folder, *name)).kind == kind)
            LIST_PUSH(arena, &matches, *name);
    if (!text_is_made_of(part, ".") && !names_filter(glob, path, &matches, err))
        return false;
    FOR_EACH (Text, name, matches)
        LIST_PUSH(arena, paths, path_join(arena, path, *name));
    return true;
}

static bool part_expand(Glob *glob, const char *part, OsKind kind, TextList *paths, Error *err)
{
    TextList longer = {0};
    FOR_EACH (Text, path, *paths) {
        if (!glob->start && strchr(part, '*'))
            glob->start = *path;
        if (!(text_equal(part, "**") ? folders_add(glob, *path, &longer, err)
                                     : entries_add(glob, *path, part, kind, &longer, err)))
            return false;
    }
    *paths = longer;
    return true;
}

/* `known` is how many omissions there were before this pattern. */
static bool fail_without_match(const Glob *glob, const char *pattern, size_t known, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` matches no file in `%s`", pattern, glob->root);
    for (size_t i = known; glob->filter && i < glob->filter->omitted.count; i++) {
        const WildcardOmission *omission = &glob->filter->omitted.items[i];
        error_detail(err, "a wildcard leaves out `%s`, %s", omission->path, omission->reason);
        error_hint(err, "to take such a file, name it with no wildcard");
    }
    return fail_with_hint(err, "patterns are relative to `source.path`, with forward slashes; a "
                               "folder's files are `FOLDER/*`");
}

bool glob_add(const BuildJob *job, WildcardFilter *filter, const char *pattern, TextList *files,
              Error *err)
{
    Arena *arena = job->arena;
    Glob glob = {arena, job_source_folder(job), .filter = filter};
    TextList parts = text_split(arena, pattern, '/'), paths = {0};
    size_t known = filter ? filter->omitted.count : 0;
    if (os_is_folder(glob.root))
        LIST_PUSH(arena, &paths, ".");
    for (size_t i = 0; i < parts.count; i++)
        if (!part_expand(&glob, parts.items[i], i + 1 < parts.count ? OS_FOLDER : OS_FILE, &paths,
                         err))
            return false;
    bool has_match = false;
    FOR_EACH (Text, path, paths) {
        if (os_is_file(path_join(arena, glob.root, *path))) {
            text_list_add_once(arena, files, *path);
            has_match = true;
        }
    }
    return has_match || fail_without_match(&glob, pattern, known, err);
}

bool glob_expand(const BuildJob *job, WildcardFilter *filter, TextList patterns, TextList *paths,
                 Error *err)
{
    *paths = (TextList){0};
    FOR_EACH (Text, pattern, patterns)
        if (!glob_add(job, filter, *pattern, paths, err))
            return false;
    return true;
}
