/* Finds a recipe's files, and lists a package's. */
#include "build/steps.h"

#include "base/path.h"
#include "wrap/crypto.h"

#include <string.h>

const char *job_source_folder(const BuildJob *job)
{
    const char *source = job->recipe.source.path;
    bool is_absolute = source[0] == '/' || strchr(source, ':');
    return os_absolute_path(
        job->arena, is_absolute ? source : path_join(job->arena, job->recipe_folder, source));
}

/* A linked folder could lead in a circle, so it is left out, as a hidden one is. */
static bool folders_add(Arena *arena, const char *root, const char *path, TextList *paths,
                        Error *err)
{
    const char *folder = os_real_path(arena, path_join(arena, root, path));
    TextList names;
    if (!folder || !os_is_folder(folder))
        return true;
    LIST_PUSH(arena, paths, path);
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *below = path_join(arena, folder, *name);
        if (**name != '.' && text_equal(os_real_path(arena, below), below) &&
            !folders_add(arena, root, path_join(arena, path, *name), paths, err))
            return false;
    }
    return true;
}

/* As in a shell, `*` does not match a leading dot. */
static bool part_expand(Arena *arena, const char *root, const char *part, TextList *paths,
                        Error *err)
{
    TextList longer = {0};
    FOR_EACH (Text, path, *paths) {
        const char *folder = path_join(arena, root, *path);
        TextList names = {0};
        if (text_equal(part, "**")) {
            if (!folders_add(arena, root, *path, &longer, err))
                return false;
        } else if (!strchr(part, '*'))
            LIST_PUSH(arena, &names, part);
        else if (os_is_folder(folder) && !os_list_folder(arena, folder, &names, err))
            return false;
        FOR_EACH (Text, name, names)
            if (text_matches(*name, part) && ((*name)[0] != '.' || part[0] == '.'))
                LIST_PUSH(arena, &longer, path_join(arena, *path, *name));
    }
    *paths = longer;
    return true;
}

static bool pattern_expand(const BuildJob *job, const char *pattern, TextList *files, Error *err)
{
    Arena *arena = job->arena;
    const char *root = job_source_folder(job);
    TextList parts = text_split(arena, pattern, '/'), paths = {0};
    LIST_PUSH(arena, &paths, ".");
    FOR_EACH (Text, part, parts)
        if (!part_expand(arena, root, *part, &paths, err))
            return false;
    bool has_match = false;
    FOR_EACH (Text, path, paths) {
        if (os_is_file(path_join(arena, root, *path))) {
            text_list_add_once(arena, files, *path);
            has_match = true;
        }
    }
    if (has_match)
        return true;
    error_set(err, ERROR_OTHER, "`%s` matches no file in `%s`", pattern, root);
    return fail_with_hint(err, "patterns are relative to `source.path`, with forward slashes; a "
                               "folder's files are `FOLDER/*`");
}

bool gather_matches(const BuildJob *job, TextList patterns, TextList *paths, Error *err)
{
    *paths = (TextList){0};
    FOR_EACH (Text, pattern, patterns)
        if (!pattern_expand(job, *pattern, paths, err))
            return false;
    return true;
}

/* A file keeps its path from the pattern's first `**` on, or else its name. */
static const char *place_of(Arena *arena, const char *pattern, const char *path)
{
    TextList wanted = text_split(arena, pattern, '/'), parts = text_split(arena, path, '/'),
             below = {0};
    if (!text_list_has(wanted, "**"))
        return path_name(path);
    size_t above = 0, seen = 0;
    for (size_t i = 0; !text_equal(wanted.items[i], "**"); i++)
        above += !text_equal(wanted.items[i], ".");
    FOR_EACH (Text, part, parts)
        if (!text_equal(*part, ".") && seen++ >= above)
            LIST_PUSH(arena, &below, *part);
    return text_list_has(below, "..") ? path_name(path) : text_join(arena, below, "/");
}

/* Of the patterns that match a file, the first places it. */
static bool files_copy(const BuildJob *job, const RecipeFiles *files, const char *folder,
                       Error *err)
{
    Arena *arena = job->arena;
    TextList paths = {0};
    FOR_EACH (Text, pattern, files->patterns) {
        size_t first = paths.count;
        if (!pattern_expand(job, *pattern, &paths, err))
            return false;
        for (size_t i = first; i < paths.count; i++) {
            const char *place = place_of(arena, *pattern, paths.items[i]);
            const char *copy = path_join(arena, path_join(arena, folder, files->into), place);
            if (os_look(copy).kind != OS_NOTHING)
                return fail(err, "two files would become `%s/%s`", files->into, place);
            if (!step_copy_file(arena, path_join(arena, job_source_folder(job), paths.items[i]),
                                copy, err))
                return false;
        }
    }
    return true;
}

bool gather_files(const BuildJob *job, const char *folder, Error *err)
{
    FOR_EACH (const RecipeFiles, files, job->recipe.files)
        if (!files_copy(job, files, folder, err))
            return false;
    return true;
}

static bool entries_list(Arena *arena, const char *folder, const char *prefix, PackageFiles *files,
                         Error *err)
{
    TextList names;
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *whole = path_join(arena, folder, *name);
        const char *path = text_format(arena, "%s%s", prefix, *name);
        Bytes contents;
        if (os_is_folder(whole)) {
            if (!entries_list(arena, whole, text_format(arena, "%s/", path), files, err))
                return false;
        } else if (os_map_file(whole, &contents, err)) {
            LIST_PUSH(arena, files,
                      (PackageFile){path, contents.size, crypto_digest(arena, contents)});
            os_unmap_file(contents);
        } else {
            return false;
        }
    }
    return true;
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const PackageFile *)a)->path, ((const PackageFile *)b)->path);
}

bool gather_list(Arena *arena, const char *folder, PackageFiles *files, Error *err)
{
    *files = (PackageFiles){0};
    bool ok = entries_list(arena, folder, "", files, err);
    LIST_SORT(files, compare_files);
    return ok;
}
