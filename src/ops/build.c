#include "ops/build.h"

#include "base/path.h"
#include "builder/cell.h"
#include "builder/output.h"
#include "builder/pack.h"
#include "engine/carried_build.h"
#include "engine/keys.h"
#include "engine/recipe_file.h"
#include "engine/release.h"
#include "engine/signing.h"
#include "registry/signed_file.h"

#include <string.h>

bool build_is_of_wheel(const char *operand)
{
    return text_ends_with(operand, ".whl") && !os_is_folder(operand);
}

static bool wheel_load(const BuildOptions *options, BuildJob *job, Error *err)
{
    job->recipe = (Recipe){.kind = RECIPE_WHEEL, .wheel.file = options->recipe};
    if (!options->cell)
        return true;
    error_set(err, ERROR_USAGE, "a wheel is built already, so it takes no `--cell`");
    return fail_with_hint(err, "leave that option out");
}

/* A path outranks a recipe's name. */
static const CarriedRecipe *carried_named(Arena *arena, const char *operand)
{
    return os_look(operand).kind == OS_NOTHING ? carried_find(arena, operand) : NULL;
}

static bool cell_check(const Recipe *recipe, const char *cell, Error *err)
{
    if (!cell || recipe->kind != RECIPE_WHEEL || recipe->uses_torch)
        return true;
    error_set(err, ERROR_USAGE,
              "a project's own build needs a Python, which only the cells with torch have");
    return fail_with_hint(err, "leave out `--cell`, and build once with each `--python`");
}

static bool job_load(Context *context, const BuildOptions *options, BuildJob *job, Release *release,
                     Error *err)
{
    Arena *arena = context->arena;
    const CarriedRecipe *carried = carried_named(arena, options->recipe);
    if (carried)
        return carried_restore(context, carried, options->cell, job, err);
    bool is_published =
        strstr(options->recipe, "==") && os_look(options->recipe).kind == OS_NOTHING;
    if (build_is_of_wheel(options->recipe))
        return wheel_load(options, job, err);
    if (is_published)
        return release_find(context, options->recipe, release, err) &&
               release_restore(release, options->cell, job, err);
    return recipe_file_load(arena, options->recipe, &job->recipe, &job->recipe_folder, err) &&
           cell_check(&job->recipe, options->cell, err) &&
           cell_choose(arena, job->matrix, &job->recipe, options->cell, &job->cell, err);
}

/* Empty for a file that cannot be read. */
static const char *digest_of(Arena *arena, const char *path)
{
    Bytes contents;
    Error absent;
    if (!os_map_file(path, &contents, &absent))
        return "";
    const char *digest = crypto_digest(arena, contents);
    os_unmap_file(contents);
    return digest;
}

/* A signature stays only beside the bytes that it was made for. */
static bool archive_place(Arena *arena, const BuildResult *result, const char *path, Error *err)
{
    const char *before = digest_of(arena, path);
    return pack_archive(arena, result, path, err) &&
           (text_equal(before, digest_of(arena, path)) ||
            output_remove(arena, text_format(arena, "%s" SIGNATURE_SUFFIX, path), OUTPUT_SIGNATURE,
                          err)) &&
           signing_note_test(arena, path, result->is_tested, err);
}

static bool build_in(Context *context, const BuildOptions *options, BuildJob job,
                     BuiltArchive *built, Error *err)
{
    Arena *arena = context->arena;
    Release release = {0};
    BuildResult result;
    if (!job_load(context, options, &job, &release, err) || !context_need_host(context, err))
        return false;
    job.environment = context->environment;
    job.host = context->host;
    if (!build_run(job, &result, err))
        return job.recipe.wheel.file ? fail_while(err, "could not pack `%s`", options->recipe)
                                     : fail_while(err, "could not build `%s` from `%s`",
                                                  job.recipe.build.name, options->recipe);
    *built = (BuiltArchive){result.manifest.build, .is_tested = result.is_tested};
    built->path = path_join(arena, options->out_folder, build_file_name(arena, &built->build));
    if (job.recipe.wheel.file && text_list_has(options->written, built->path)) {
        error_set(err, ERROR_OTHER, "`%s` would replace `%s`, which an earlier wheel became",
                  options->recipe, built->path);
        return fail_with_hint(err, "the two need the same of a machine: give only one");
    }
    if (!release.registry || release_check(&release, &result.manifest, &built->reproduces, err))
        return archive_place(arena, &result, built->path, err);
    /* The published archive may lie at its own name. */
    const char *aside = text_format(arena, "%s.differs", built->path);
    Error difference = *err;
    if (!pack_archive(arena, &result, aside, err))
        return false;
    *err = difference;
    return fail_while(err, "`%s` does not reproduce what is published", aside);
}

bool op_build(Context *context, const BuildOptions *options, BuiltArchive *built, Error *err)
{
    Arena *arena = context->arena;
    Matrix matrix;
    const char *work;
    if (!cell_load_matrix(arena, options->matrix, &matrix, err) ||
        !os_make_unique_folder(arena, os_temporary_folder(arena), &work, err))
        return false;
    BuildJob job = {arena,
                    &context->events,
                    .matrix = &matrix,
                    .cache = context->home.cache,
                    .work = os_real_path(arena, work),
                    .secrets = keys_variables(arena, options->key_sources)};
    bool is_carried = carried_named(arena, options->recipe) != NULL;
    bool ok = build_in(context, options, job, built, err);
    os_discard(work);
    if (ok && is_carried)
        return carried_sign(context, built->path, options->keys.items, &built->install_command,
                            err);
    return ok && (options->keys.count == 0 ||
                  signing_sign_archive(arena, built->path, options->keys.items, err));
}
