#include "builder/contents.h"

#include "base/path.h"
#include "binary/binary.h"
#include "builder/sources/glob.h"
#include "format/secret.h"
#include "wrap/crypto.h"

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
        if (!glob_add(job, NULL, *pattern, &paths, err))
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

bool contents_copy(const BuildJob *job, const char *folder, Error *err)
{
    FOR_EACH (const RecipeFiles, files, job->recipe.files)
        if (!files_copy(job, files, folder, err))
            return false;
    return true;
}

/* Linkers give libraries the run bit, and some file systems give it to every file. Only a script or
 * a program has a use for it. */
static bool keeps_run_bit(Arena *arena, const char *path, Bytes contents)
{
    bool is_program = binary_format(contents) != BINARY_NONE &&
                      !text_matches_any(arena, path_name(path), "*.so *.so.* *.dylib *.dll *.pyd");
    return (is_program || bytes_start_with(contents, bytes_of("#!"))) && os_is_executable(path);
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
                      (PackageFile){path, contents.size, crypto_digest(arena, contents),
                                    keeps_run_bit(arena, whole, contents)});
            os_unmap_file(contents);
        } else {
            return false;
        }
    }
    return true;
}

bool contents_list(Arena *arena, const char *folder, PackageFiles *files, Error *err)
{
    *files = (PackageFiles){0};
    bool ok = entries_list(arena, folder, "", files, err);
    LIST_SORT_BY(files, PackageFile, path);
    return ok;
}
