#include "build/stage.h"

#include "base/path.h"
#include "build/headers.h"
#include "format/manifest.h"
#include "wrap/plain_tar.h"

#include <string.h>

/* All that a recipe says about its sources. */
typedef struct {
    TextList compiled, copied; /* patterns */
    TextList include;
} Inputs;

static void include_add(Arena *arena, Inputs *inputs, TextList folders, TextList flags)
{
    TextList all = {0};
    step_add_words(arena, &all, "", folders);
    for (size_t i = 0; i < flags.count; i++)
        if (text_starts_with(flags.items[i], "-I") && flags.items[i][2])
            LIST_PUSH(arena, &all, flags.items[i] + 2);
        else if (i && (text_equal(flags.items[i - 1], "-I") ||
                       text_equal(flags.items[i - 1], "-isystem")))
            LIST_PUSH(arena, &all, flags.items[i]);
    FOR_EACH (Text, folder, all)
        if (**folder != '/')
            text_list_add_once(arena, &inputs->include, *folder);
}

static Inputs inputs_of(Arena *arena, const Recipe *recipe)
{
    Inputs inputs = {0};
    step_add_words(arena, &inputs.copied, "", recipe->source.files);
    FOR_EACH (const RecipeFiles, files, recipe->files)
        step_add_words(arena, &inputs.copied, "", files->patterns);
    FOR_EACH (const RecipeLibrary, library, recipe->libraries) {
        step_add_words(arena, &inputs.compiled, "", library->sources);
        step_add_words(arena, &inputs.compiled, "", library->cuda.sources);
        step_add_words(arena, &inputs.compiled, "", library->cuda.device);
        include_add(arena, &inputs, library->include, library->flags);
        include_add(arena, &inputs, (TextList){0}, library->cuda.flags);
    }
    FOR_EACH (const RecipeExtension, extension, recipe->extensions) {
        step_add_words(arena, &inputs.compiled, "", extension->sources);
        include_add(arena, &inputs, extension->include, extension->flags);
        include_add(arena, &inputs, (TextList){0}, extension->cuda_flags);
    }
    return inputs;
}

/* A wide pattern must not sweep up what earlier builds have written. */
static bool matches_add(const BuildJob *job, TextList patterns, TextList *paths, Error *err)
{
    TextList matches;
    if (!gather_matches(job, patterns, &matches, err))
        return false;
    FOR_EACH (Text, match, matches) {
        const char *path = path_inside(job->arena, *match);
        if (!path)
            return fail_outside_sources(*match + strlen("./"), err);
        if (!text_ends_with(path, ".qpkg") && !strstr(path_name(path), ".qpkg."))
            text_list_add_once(job->arena, paths, path);
    }
    return true;
}

static bool sources_list(const BuildJob *job, TextList *paths, Error *err)
{
    Inputs inputs = inputs_of(job->arena, &job->recipe);
    return matches_add(job, inputs.compiled, paths, err) &&
           headers_add(job->arena, job_source_folder(job), inputs.include, paths, err) &&
           matches_add(job, inputs.copied, paths, err);
}

/* In the copy, what lay inside the recipe's folder keeps its place. */
static void recipe_relocate(Arena *arena, Recipe *recipe)
{
    const char *source = recipe->source.url ? NULL : path_inside(arena, recipe->source.path);
    const char *test = recipe->test ? path_inside(arena, recipe->test) : NULL;
    recipe->source.path = source ? source : "source";
    recipe->source.url = NULL;
    recipe->test = test || !recipe->test ? test : path_name(recipe->test);
}

typedef struct {
    Arena *arena;
    const char *folder;
    const char *fence; /* a download's links may not lead out of this folder; else NULL */
    TextList paths;
} Copy;

static bool is_secret_key(Arena *arena, const char *path)
{
    Bytes text;
    Error too_large;
    return os_read_file(arena, path, KIB, &text, &too_large) &&
           text_matches(text.data, "*untrusted comment: *secret key*");
}

static bool copy_add(Copy *copy, const char *from, const char *path, Error *err)
{
    Arena *arena = copy->arena;
    if (text_list_has(copy->paths, path))
        return true;
    if (copy->fence && !text_starts_with(os_real_path(arena, from), copy->fence))
        return fail(err, "`%s` is a link that leads out of the download", path);
    if (is_secret_key(arena, from)) {
        error_set(err, ERROR_OTHER, "`%s` is a secret key, and would be published", from);
        return fail_with_hint(err, "keep it elsewhere, or narrow the pattern that matches it");
    }
    LIST_PUSH(arena, &copy->paths, path);
    return step_copy_file(arena, from, path_join(arena, copy->folder, path), err);
}

static bool copy_fill(Copy *copy, BuildJob origin, const Recipe *moved, Error *err)
{
    Arena *arena = copy->arena;
    const char *top, *test = origin.recipe.test;
    TextList paths = {0};
    LIST_PUSH(arena, &copy->paths, RECIPE_NAME);
    if (!step_write_file(arena, path_join(arena, copy->folder, RECIPE_NAME), moved->text, err))
        return false;
    if (test && !copy_add(copy, path_join(arena, origin.recipe_folder, test), moved->test, err))
        return fail_while(err, "could not read its `test`");
    if (origin.recipe.source.url) {
        if (!download_sources(&origin, &top, err))
            return false;
        origin.recipe_folder = top;
        copy->fence = text_format(arena, "%s/", os_real_path(arena, top));
    }
    if (!sources_list(&origin, &paths, err))
        return false;
    FOR_EACH (Text, path, paths)
        if (!copy_add(copy, path_join(arena, job_source_folder(&origin), *path),
                      path_inside(arena, path_join(arena, moved->source.path, *path)), err))
            return false;
    return os_make_folders(path_join(arena, copy->folder, moved->source.path), err);
}

static bool copy_pack(Copy *copy, const Events *events, Bytes *tar, Error *err)
{
    Arena *arena = copy->arena;
    PlainFiles files = {0};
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
        PlainFile file = {.path = *path};
        if (!os_read_file(arena, path_join(arena, copy->folder, *path), SOURCES_SIZE_LIMIT,
                          &file.contents, err))
            return false;
        LIST_PUSH(arena, &files, file);
    }
    return plain_tar_print(arena, files, tar, err);
}

bool stage_sources(BuildJob *job, Bytes *tar, Error *err)
{
    Copy copy = {job->arena, .folder = path_join(job->arena, job->work, "recipe")};
    Recipe moved = job->recipe;
    recipe_relocate(job->arena, &moved);
    *tar = (Bytes){0};
    if (!copy_fill(&copy, *job, &moved, err))
        return false;
    job->recipe = moved;
    job->recipe_folder = copy.folder;
    return moved.source.is_private || copy_pack(&copy, job->events, tar, err);
}

bool stage_restore(Arena *arena, Bytes tar, const char *folder, Recipe *recipe, Error *err)
{
    PlainFiles files;
    Bytes text = bytes_of("");
    if (!plain_tar_parse(arena, tar, &files, err))
        return false;
    FOR_EACH (const PlainFile, file, files) {
        if (!text_equal(path_inside(arena, file->path), file->path))
            return fail_as(err, ERROR_UNTRUSTED, "they hold the path `%s`", file->path);
        if (!step_write_file(arena, path_join(arena, folder, file->path), file->contents, err))
            return false;
        text = text_equal(file->path, RECIPE_NAME) ? file->contents : text;
    }
    if (!recipe_parse(arena, text, recipe, err))
        return fail_while(err, "could not read their `" RECIPE_NAME "`");
    recipe_relocate(arena, recipe);
    return true;
}
