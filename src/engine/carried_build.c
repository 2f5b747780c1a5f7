#include "engine/carried_build.h"

#include "base/path.h"
#include "builder/cell.h"
#include "builder/requirements.h"
#include "engine/signing.h"
#include "model/gpu.h"
#include "solve/fit.h"

static bool library_check(Context *context, const Recipe *recipe, Error *err)
{
    const char *actual = carried_other_version(context, recipe);
    const char *library = requirement_text(recipe->build.needs, "library");
    if (!actual)
        return true;
    error_set(err, ERROR_NO_BUILD, "qpkg's recipe `%s` is for %s; this environment has %s",
              recipe->build.name, library, actual);
    return fail_with_hint(err,
                          "run `pip install %s`; or record your version's calls with `qpkg new "
                          "--from-jit -- python SCRIPT`",
                          library);
}

/* The pinned compilers run on x86-64, and on Linux they build for glibc. */
static bool cell_serves(Arena *arena, const Host *host, const Recipe *recipe, const Cell *cell)
{
    FitChecker checker = fit_checker_make(arena, host);
    checker.gpu_promised = true;
    Build build = {.needs = requirements_for_cell(arena, recipe, cell)};
    bool can_build = !cell->os || (text_equal(cell_builder_os(cell), host->os) &&
                                   text_equal(host->arch, "x86_64") && !host->musl);
    return can_build && !fit_check(&checker, &build).fact;
}

/* The recipe's `cells` say what is worth publishing, and not what can be built. */
static bool cell_find(const BuildJob *job, const Host *host, bool has_cuda, const Cell **found,
                      Error *err)
{
    Recipe unnarrowed = job->recipe;
    Cells cells;
    unnarrowed.cells = (TextList){0};
    *found = NULL;
    if (!cell_list_for_recipe(job->arena, job->matrix, &unnarrowed, &cells, err))
        return false;
    FOR_EACH (const Cell, cell, cells)
        if ((cell->cuda != NULL) == has_cuda && cell_serves(job->arena, host, &job->recipe, cell))
            *found = cell;
    return true;
}

/* With a cubin for each of the host's GPUs and no other code, unless one of them needs PTX. */
static const Cell *cell_narrow(Arena *arena, const Cell *cell, const Host *host)
{
    TextList wanted = {0};
    FOR_EACH (Text, gpu, host->gpus) {
        const char *newest = NULL;
        FOR_EACH (Text, target, cell->cuda->code.sm)
            newest = cubin_runs_on(*target, capability_of(*gpu)) ? *target : newest;
        if (!newest)
            return cell;
        LIST_PUSH(arena, &wanted, newest);
    }
    Toolchain *cuda = ARENA_NEW(arena, Toolchain);
    Cell *narrowed = ARENA_NEW(arena, Cell);
    *cuda = *cell->cuda;
    cuda->code.sm = cuda->code.ptx = (TextList){0};
    FOR_EACH (Text, target, cell->cuda->code.sm)
        if (text_list_has(wanted, *target))
            LIST_PUSH(arena, &cuda->code.sm, *target);
    *narrowed = *cell;
    narrowed->cuda = cuda;
    return narrowed;
}

static bool fail_without_gpu(const Context *context, const BuildJob *job, Error *err)
{
    const Cell *cell;
    if (!cell_find(job, context->host, true, &cell, err))
        return false;
    error_set(err, ERROR_NO_BUILD, "`%s` has only CUDA code, and %s", job->recipe.build.name,
              context->host->gpus.count ? "this environment's torch has no CUDA"
                                        : "this machine has no GPU");
    return fail_with_hint(err, "to build it for another machine, add `--cell %s`",
                          cell ? cell->id : "ID");
}

static bool cell_pick(Context *context, BuildJob *job, Error *err)
{
    const Host *host = context->host;
    bool has_cuda = job->recipe.can_use_gpu && carried_runs_gpu_code(host);
    if (job->recipe.needs_gpu && !has_cuda)
        return fail_without_gpu(context, job, err);
    if (!cell_find(job, host, has_cuda, &job->cell, err))
        return false;
    if (!job->cell) {
        event_emit(&context->events, EVENT_NOTE,
                   "no cell fits %s, so the compilers in hand build it",
                   host_triple(job->arena, host));
        return cell_choose(job->arena, job->matrix, &job->recipe, NULL, &job->cell, err);
    }
    if (has_cuda)
        job->cell = cell_narrow(job->arena, job->cell, host);
    event_emit(&context->events, EVENT_NOTE, "building for the cell `%s`%s%s", job->cell->id,
               has_cuda ? " and sm_" : "",
               has_cuda ? text_join(job->arena, job->cell->cuda->code.sm, ", sm_") : "");
    return true;
}

bool carried_restore(Context *context, const CarriedRecipe *carried, const char *cell,
                     BuildJob *job, Error *err)
{
    Arena *arena = context->arena;
    job->recipe = carried->recipe;
    job->recipe_folder = path_join(arena, job->work, "carried");
    bool has_cell = cell ? cell_choose(arena, job->matrix, &job->recipe, cell, &job->cell, err)
                         : context_need_host(context, err) &&
                               library_check(context, &job->recipe, err) &&
                               cell_pick(context, job, err);
    return has_cell && os_create_files(arena, job->recipe_folder, carried->files, err);
}

bool carried_sign(const Context *context, const char *archive, const SecretKey *key,
                  const char **command, Error *err)
{
    Arena *arena = context->arena;
    SecretKey secret = key ? *key : key_generate();
    *command = context_command_line(context, text_format(arena, "install %s --signer %s",
                                                         os_quote_word(arena, archive),
                                                         public_key_line(arena, &secret.public)));
    bool ok = signing_sign_archive(arena, archive, &secret, err);
    crypto_wipe(&secret, sizeof secret);
    return ok;
}
