#include "builder/sources/clean_copy.h"

#include "base/path.h"
#include "builder/sources/download.h"
#include "builder/sources/glob.h"
#include "builder/sources/patch.h"
#include "builder/sources/project.h"
#include "format/manifest.h"
#include "format/recipe_privacy.h"
#include "format/secret.h"

#include <string.h>

/* A wide pattern must not match what earlier builds have written. */
static bool matches_add(const BuildJob *job, WildcardFilter *filter, TextList patterns,
                        TextList *paths, Error *err)
{
    TextList matches;
    if (!glob_expand(job, filter, patterns, &matches, err))
        return false;
    FOR_EACH (Text, match, matches) {
        const char *path = path_inside(job->arena, *match);
        if (!path)
            return headers_fail_outside(*match + strlen("./"), err);
        if (!text_ends_with(path, ".qpkg") && !strstr(path_name(path), ".qpkg."))
            text_list_add_once(job->arena, paths, path);
    }
    return true;
}

static TextList copied_patterns(Arena *arena, const Recipe *recipe)
{
    TextList patterns = {0};
    text_list_add_all(arena, &patterns, recipe->source.files);
    FOR_EACH (const RecipeFiles, files, recipe->files)
        text_list_add_all(arena, &patterns, files->patterns);
    return patterns;
}

static bool sources_list(const BuildJob *job, const CompilerInputs *inputs, WildcardFilter *filter,
                         TextList *paths, Error *err)
{
    TextList copied = copied_patterns(job->arena, &job->recipe);
    return matches_add(job, filter, inputs->patterns, paths, err) &&
           headers_add(job->arena, job_source_folder(job), &inputs->search, paths, err) &&
           matches_add(job, filter, copied, paths, err);
}

/* In the copy, what lay inside the recipe's folder keeps its place. */
static void recipe_relocate(Arena *arena, Recipe *recipe)
{
    const char *source = recipe->source.sha256 ? NULL : path_inside(arena, recipe->source.path);
    const char *test = recipe->test ? path_inside(arena, recipe->test) : NULL;
    recipe->source.path = source ? source : "source";
    recipe->source.url = recipe->source.sha256 = NULL;
    recipe->test = test || !recipe->test ? test : path_name(recipe->test);
}

typedef struct {
    Arena *arena;
    const CompilerInputs *inputs;
    const char *folder;
    const char *download_top; /* a download's links may not lead out of this folder; else NULL */
    bool keeps_run_bit;       /* only a project's own build runs files of its sources */
    TextList paths;
} CleanCopy;

static bool copy_add(CleanCopy *copy, const char *from, const char *path, Error *err)
{
    Arena *arena = copy->arena;
    const char *to = path_join(arena, copy->folder, path);
    /* Searching the list for each file of a whole project would take quadratic time. */
    if (os_is_file(to) && text_list_has(copy->paths, path))
        return true;
    if (copy->download_top && !text_starts_with(os_real_path(arena, from), copy->download_top))
        return fail(err, "`%s` is a link that leads out of the download", path);
    if (os_is_file(from) && !secret_check_file(from, from, err))
        return fail_with_hint(err, "keep it elsewhere, or narrow the pattern that matches it");
    LIST_PUSH(arena, &copy->paths, path);
    return os_copy_file_with_folders(arena, from, to, err) &&
           (!copy->keeps_run_bit || !os_is_executable(from) || os_make_executable(to, err));
}

/* The package is filled from the copy, where a wildcard cannot tell what it left out before. */
static bool omissions_check(const BuildJob *origin, WildcardFilter *filter, const BuildJob *in_copy,
                            Error *err)
{
    Arena *arena = origin->arena;
    FOR_EACH (const RecipeFiles, files, origin->recipe.files) {
        TextList meant, found;
        if (!filter->omitted.count)
            break;
        if (!glob_expand(origin, filter, files->patterns, &meant, err) ||
            !glob_expand(in_copy, NULL, files->patterns, &found, err))
            return false;
        text_list_sort(&meant);
        FOR_EACH (Text, path, found) {
            if (text_list_has_sorted(meant, *path) ||
                !os_is_file(path_join(arena, filter->root, *path)))
                continue;
            error_set(err, ERROR_OTHER,
                      "the build reads `%s`, and a wildcard may not put it in the package's `%s`",
                      *path + strlen("./"), files->into);
            return fail_with_hint(err, "name it there with no wildcard, or narrow the pattern");
        }
    }
    return true;
}

static bool sources_copy(CleanCopy *copy, const BuildJob *origin, const BuildJob *in_copy,
                         Error *err)
{
    Arena *arena = copy->arena;
    const char *from = job_source_folder(origin), *into = in_copy->recipe.source.path;
    const char *real = os_real_path(arena, from);
    WildcardFilter filter = {arena, real ? real : from, origin->work,
                             .is_download = copy->download_top != NULL};
    const char *recipes = os_real_path(arena, path_parent(arena, origin->recipe_folder));
    TextList paths = {0};
    if (project_is_whole(&origin->recipe)
            ? !project_list(&filter, copy->download_top, recipes, &paths, err)
            : !sources_list(origin, copy->inputs, &filter, &paths, err))
        return false;
    FOR_EACH (Text, path, paths)
        if (!copy_add(copy, path_join(arena, from, *path),
                      path_inside(arena, path_join(arena, into, *path)), err))
            return false;
    wildcard_report(&filter, paths, origin->events);
    return omissions_check(origin, &filter, in_copy, err);
}

/* The copy has the sources as patched. It keeps the patches too, to show what they changed. */
static bool download_patched(CleanCopy *copy, const BuildJob *origin, const char **top, Error *err)
{
    Arena *arena = copy->arena;
    TextList patches = origin->recipe.source.patches;
    FOR_EACH (Text, patch, patches)
        if (!copy_add(copy, path_join(arena, origin->recipe_folder, *patch), *patch, err))
            return fail_while(err, "could not read its `source.patches`");
    if (!download_sources(origin, top, err))
        return false;
    FOR_EACH (Text, patch, patches)
        if (!patch_apply(arena, path_join(arena, origin->recipe_folder, *patch), *top, err))
            return fail_while(err, "could not apply `%s`", *patch);
    return true;
}

/* A file that is named with no wildcard, and that the download lacks, may lie beside the recipe. */
static bool own_files_add(const CleanCopy *copy, const BuildJob *origin, const char *top,
                          Error *err)
{
    Arena *arena = copy->arena;
    TextList names = copied_patterns(arena, &origin->recipe);
    text_list_add_all(arena, &names, copy->inputs->patterns);
    FOR_EACH (Text, name, names) {
        const char *from = path_join(arena, origin->recipe_folder, *name);
        const char *path = path_inside(arena, path_join(arena, origin->recipe.source.path, *name));
        if (path && path_inside(arena, *name) && !strpbrk(path, "*\\") && os_is_file(from) &&
            os_look(path_join(arena, top, path)).kind == OS_NOTHING &&
            !patch_add_file(arena, from, top, path, err))
            return false;
    }
    return true;
}

static bool copy_fill(CleanCopy *copy, BuildJob origin, const BuildJob *in_copy, Error *err)
{
    Arena *arena = copy->arena;
    const char *top, *test = origin.recipe.test;
    const Recipe *moved = &in_copy->recipe;
    LIST_PUSH(arena, &copy->paths, RECIPE_NAME);
    if (!os_create_file_with_folders(arena, path_join(arena, copy->folder, RECIPE_NAME),
                                     moved->text, err))
        return false;
    if (test && !copy_add(copy, path_join(arena, origin.recipe_folder, test), moved->test, err))
        return fail_while(err, "could not read its `test`");
    if (origin.recipe.source.sha256) {
        if (!download_patched(copy, &origin, &top, err) || !own_files_add(copy, &origin, top, err))
            return false;
        origin.recipe_folder = top;
        copy->download_top = text_format(arena, "%s/", os_real_path(arena, top));
    }
    return sources_copy(copy, &origin, in_copy, err);
}

static bool copy_pack(CleanCopy *copy, const Events *events, Bytes *tar, Error *err)
{
    Arena *arena = copy->arena;
    NamedFiles files = {0};
    TextList executables = {0};
    uint64_t size = KIB;
    text_list_sort(&copy->paths);
    FOR_EACH (Text, path, copy->paths)
        size += KIB + os_look(path_join(arena, copy->folder, *path)).size;
    if (size > SOURCES_SIZE_LIMIT) {
        event_emit(events, EVENT_WARNING,
                   "the sources take more than 64 MiB, so no registry will keep them");
        return true;
    }
    FOR_EACH (Text, path, copy->paths) {
        NamedFile file = {.path = *path};
        if (!os_read_file(arena, path_join(arena, copy->folder, *path), SOURCES_SIZE_LIMIT,
                          &file.contents, err))
            return false;
        LIST_PUSH(arena, &files, file);
        if (copy->keeps_run_bit && os_is_executable(path_join(arena, copy->folder, *path)))
            LIST_PUSH(arena, &executables, *path);
    }
    return plain_tar_print_modes(arena, files, executables, tar, err);
}

static bool published_unpack(Arena *arena, Bytes tar, const char *folder, Error *err)
{
    NamedFiles files;
    TextList executables;
    if (!plain_tar_parse_modes(arena, tar, &files, &executables, err))
        return false;
    FOR_EACH (const NamedFile, file, files)
        if (!text_equal(path_inside(arena, file->path), file->path))
            return fail_as(err, ERROR_UNTRUSTED, "its sources hold the path `%s`", file->path);
    bool ok = os_create_files(arena, folder, files, err);
    FOR_EACH (Text, path, executables)
        ok = ok && os_make_executable(path_join(arena, folder, *path), err);
    return ok;
}

bool clean_copy_make(BuildJob *job, const CompilerInputs *inputs, Bytes *tar, Error *err)
{
    Arena *arena = job->arena;
    CleanCopy copy = {arena, inputs, .folder = path_join(arena, job->work, "recipe"),
                      .keeps_run_bit = job->recipe.kind == RECIPE_WHEEL};
    BuildJob origin = *job;
    *tar = job->recipe.source.published_tar;
    job->recipe_folder = copy.folder;
    recipe_relocate(arena, &job->recipe);
    if (!os_make_folders(job_source_folder(job), err))
        return false;
    if (tar->size)
        return published_unpack(arena, *tar, copy.folder, err);
    return recipe_drop_credentials(arena, &job->recipe, err) &&
           copy_fill(&copy, origin, job, err) &&
           (job->recipe.source.is_private || copy_pack(&copy, job->events, tar, err));
}

bool clean_copy_restore(Arena *arena, Bytes tar, Recipe *recipe, Error *err)
{
    NamedFiles files;
    if (!plain_tar_parse(arena, tar, &files, err))
        return false;
    if (!recipe_parse(arena, recipe_find_text(files), recipe, err))
        return fail_while(err, "could not read their `" RECIPE_NAME "`");
    recipe->source.published_tar = tar;
    return true;
}
