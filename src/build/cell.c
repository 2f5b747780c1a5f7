#include "build/cell.h"

#include "base/embedded.h"
#include "base/path.h"
#include "os/os.h"

extern const EmbeddedFiles matrix_file;

static bool cells_load(Arena *arena, Cells *cells, Error *err)
{
    return matrix_parse(arena, matrix_file.items[0].contents, cells, err) ||
           fail_while(err, "could not read the built-in matrix");
}

static const char *cells_text(Arena *arena, Cells cells, bool only_cuda)
{
    TextList ids = {0};
    FOR_EACH (const Cell, cell, cells)
        if (cell->cuda || !only_cuda)
            LIST_PUSH(arena, &ids, cell->id);
    return text_join(arena, ids, ", ");
}

bool cell_find(Arena *arena, const char *id, const Cell **cell, Error *err)
{
    Cells cells;
    if (!cells_load(arena, &cells, err))
        return false;
    FOR_EACH (const Cell, candidate, cells) {
        if (text_equal(candidate->id, id)) {
            *cell = candidate;
            return true;
        }
    }
    error_set(err, ERROR_USAGE, "there is no cell `%s`", id);
    return fail_with_hint(err, "the cells are %s", cells_text(arena, cells, false));
}

static bool has_device_sources(const Recipe *recipe)
{
    FOR_EACH (const RecipeLibrary, library, recipe->libraries)
        if (library->cuda.device.count)
            return true;
    return false;
}

static bool needs_gpu(const Recipe *recipe)
{
    FOR_EACH (const RecipeLibrary, library, recipe->libraries)
        if (library->cuda.device.count && !library->cuda.optional)
            return true;
    return false;
}

static bool fail_without_cuda_cell(Arena *arena, Error *err)
{
    Cells cells;
    if (!cells_load(arena, &cells, err))
        return false;
    error_set(err, ERROR_USAGE,
              "its `cuda` part is not `optional`, so it has no build for the CPU");
    return fail_with_hint(err, "give `--cell` one of %s", cells_text(arena, cells, true));
}

bool cell_check(const BuildJob *job, Error *err)
{
    const Cell *cell = job->cell;
    if (!cell || !cell->cuda)
        return !needs_gpu(&job->recipe) || fail_without_cuda_cell(job->arena, err);
    if (has_device_sources(&job->recipe))
        return true;
    error_set(err, ERROR_USAGE, "the cell `%s` is for CUDA, and the recipe has no device sources",
              cell->id);
    return fail_with_hint(err, "name them in a library's `cuda.device`, or leave out `--cell`");
}

const CudaCode *cell_gpu_code(const BuildJob *job)
{
    if (!job->cell || !job->cell->cuda)
        return NULL;
    CudaCode *code = ARENA_NEW(job->arena, CudaCode);
    *code = job->cell->cuda->code;
    code->optional = !needs_gpu(&job->recipe);
    return code;
}

/* Where ci/toolchains puts them, unless the user says otherwise. NULL for a user with no home. */
static const char *toolchains_folder(Arena *arena)
{
    const char *chosen = os_variable(arena, "QPKG_TOOLCHAINS");
    const char *cache = os_variable(arena, "QPKG_CI_CACHE"), *home = os_variable(arena, "HOME");
    return chosen  ? chosen
           : cache ? path_join(arena, cache, "toolchains")
           : home  ? path_join(arena, home, ".cache/qpkg-ci/toolchains")
                   : NULL;
}

const char *cell_pinned_program(Arena *arena, const char *toolchain, const char *name)
{
    const char *folder = toolchains_folder(arena);
    const char *found =
        folder ? os_find_program(arena, text_format(arena, "%s/%s/bin/%s", folder, toolchain, name))
               : NULL;
    return found ? os_absolute_path(arena, found) : NULL;
}
