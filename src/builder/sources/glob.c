/* Finds a recipe's files, and lists a package's. */
#include "builder/job.h"

#include "base/path.h"
#include "format/secret.h"
#include "wrap/crypto.h"

#include <string.h>

const char *job_source_folder(const BuildJob *job)
{
    const char *source = job->recipe.source.path;
    bool is_absolute = source[0] == '/' || strchr(source, ':');
    return os_absolute_path(
        job->arena, is_absolute ? source : path_join(job->arena, job->recipe_folder, source));
}

/* One pattern on its way through the source folder. */
typedef struct {
    Arena *arena;
    const char *root;
    WildcardFilter *filter; /* NULL in a clean copy */
    const char *start;      /* the folder that its first wildcard looks in; NULL before that */
} Walk;

static bool walk_filter(const Walk *walk, const char *path, TextList *names, Error *err)
{
    return !walk->filter || !walk->start ||
           wildcard_filter(walk->filter, walk->start, path, names, err);
}

/* A linked folder could lead in a circle, so it is left out, as a hidden one is. */
static bool folders_add(const Walk *walk, const char *path, TextList *paths, Error *err)
{
    Arena *arena = walk->arena;
    const char *folder = os_real_path(arena, path_join(arena, walk->root, path));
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
    if (!walk_filter(walk, path, &folders, err))
        return false;
    FOR_EACH (Text, name, folders)
        if (!folders_add(walk, path_join(arena, path, *name), paths, err))
            return false;
    return true;
}

/* As in a shell, `*` does not match a leading dot. */
static bool entries_add(const Walk *walk, const char *path, const char *part, OsKind kind,
                        TextList *paths, Error *err)
{
    Arena *arena = walk->arena;
    const char *folder = path_join(arena, walk->root, path);
    TextList names = {0}, matches = {0};
    if (!strchr(part, '*'))
        LIST_PUSH(arena, &names, part);
    else if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names)
        if (text_matches(*name, part) && ((*name)[0] != '.' || part[0] == '.') &&
            os_look(path_join(arena, folder, *name)).kind == kind)
            LIST_PUSH(arena, &matches, *name);
    if (!text_is_made_of(part, ".") && !walk_filter(walk, path, &matches, err))
        return false;
    FOR_EACH (Text, name, matches)
        LIST_PUSH(arena, paths, path_join(arena, path, *name));
    return true;
}

static bool part_expand(Walk *walk, const char *part, OsKind kind, TextList *paths, Error *err)
{
    TextList longer = {0};
    FOR_EACH (Text, path, *paths) {
        if (!walk->start && strchr(part, '*'))
            walk->start = *path;
        if (!(text_equal(part, "**") ? folders_add(walk, *path, &longer, err)
                                     : entries_add(walk, *path, part, kind, &longer, err)))
            return false;
    }
    *paths = longer;
    return true;
}

/* `known` is how many omissions there were before this pattern. */
static bool fail_without_match(const Walk *walk, const char *pattern, size_t known, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` matches no file in `%s`", pattern, walk->root);
    for (size_t i = known; walk->filter && i < walk->filter->omitted.count; i++) {
        const Omission *omission = &walk->filter->omitted.items[i];
        error_detail(err, "a wildcard leaves out `%s`, %s", omission->path, omission->reason);
        error_hint(err, "to take such a file, name it with no wildcard");
    }
    return fail_with_hint(err, "patterns are relative to `source.path`, with forward slashes; a "
                               "folder's files are `FOLDER/*`");
}

static bool pattern_expand(const BuildJob *job, WildcardFilter *filter, const char *pattern,
                           TextList *files, Error *err)
{
    Arena *arena = job->arena;
    Walk walk = {arena, job_source_folder(job), .filter = filter};
    TextList parts = text_split(arena, pattern, '/'), paths = {0};
    size_t known = filter ? filter->omitted.count : 0;
    if (os_is_folder(walk.root))
        LIST_PUSH(arena, &paths, ".");
    for (size_t i = 0; i < parts.count; i++)
        if (!part_expand(&walk, parts.items[i], i + 1 < parts.count ? OS_FOLDER : OS_FILE, &paths,
                         err))
            return false;
    bool has_match = false;
    FOR_EACH (Text, path, paths) {
        if (os_is_file(path_join(arena, walk.root, *path))) {
            text_list_add_once(arena, files, *path);
            has_match = true;
        }
    }
    return has_match || fail_without_match(&walk, pattern, known, err);
}

bool gather_filtered(const BuildJob *job, WildcardFilter *filter, TextList patterns,
                     TextList *paths, Error *err)
{
    *paths = (TextList){0};
    if (filter)
        filter->work = job->work;
    FOR_EACH (Text, pattern, patterns)
        if (!pattern_expand(job, filter, *pattern, paths, err))
            return false;
    return true;
}

bool gather_matches(const BuildJob *job, TextList patterns, TextList *paths, Error *err)
{
    return gather_filtered(job, NULL, patterns, paths, err);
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
        if (!pattern_expand(job, NULL, *pattern, &paths, err))
            return false;
        for (size_t i = first; i < paths.count; i++) {
            const char *place = place_of(arena, *pattern, paths.items[i]);
            const char *copy = path_join(arena, path_join(arena, folder, files->into), place);
            if (os_look(copy).kind != OS_NOTHING)
                return fail(err, "two files would become `%s/%s`", files->into, place);
            if (!os_copy_file_with_folders(
                    arena, path_join(arena, job_source_folder(job), paths.items[i]), copy, err))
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
        } else if (!secret_check_file(whole, path, err)) {
            error_hint(err, "a package is there for everyone to read: leave that file out");
            return fail_while(err, "could not pack its files");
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
