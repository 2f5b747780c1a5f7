#include "ops/matrix.h"

#include "base/path.h"
#include "builder/cell.h"
#include "builder/requirements.h"
#include "engine/recipe_file.h"
#include "registry/registry_index.h"

/* A folder is its publisher's own, so it is read from its first root, however old its metadata. */
static bool registry_choose(Context *context, const char *name, Registry **registry, Error *err)
{
    Arena *arena = context->arena;
    if (!context_need_registries(context, err))
        return false;
    if ((*registry = registry_list_find(context->registries, name)))
        return true;
    if (!os_is_folder(path_join(arena, name, "metadata"))) {
        error_set(err, ERROR_USAGE, "`%s` is neither a registry of yours nor a registry's folder",
                  name);
        return fail_with_hint(err,
                              "`qpkg registry list` shows yours, and `qpkg repo init` makes one");
    }
    const char *folder = os_absolute_path(arena, name);
    *registry = ARENA_NEW(arena, Registry);
    **registry = (Registry){.arena = arena,
                            .events = &context->events,
                            .config = {.name = name, .location = folder},
                            .fetcher = {.arena = arena, .location = folder}};
    return true;
}

/* Where nothing is compiled, the audit may still find a platform in the files. */
static const char *label_on_platform_of(Arena *arena, const Recipe *recipe, const Cell *cell,
                                        const Build *build)
{
    Requirements needs = requirements_for_cell(arena, recipe, cell);
    TextList keys = text_split(arena, "os arch python_abi python_abi3", ' ');
    FOR_EACH (const Requirement, need, build->needs)
        if (text_list_has(keys, need->key) && !requirement_text(needs, need->key))
            requirement_set(arena, &needs, *need);
    return requirements_label(arena, recipe, needs);
}

/* A yanked build counts, since its place cannot be taken. */
static bool is_published(Arena *arena, Builds builds, const Recipe *recipe, const Cell *cell)
{
    const char *label = requirements_cell_label(arena, recipe, cell);
    FOR_EACH (BuildRef, build, builds) {
        if ((*build)->revision != recipe->build.revision)
            continue;
        bool may_be_measured =
            text_equal(cell->id, ANY_CELL) && requirement_text((*build)->needs, "os");
        if (text_equal((*build)->label,
                       may_be_measured ? label_on_platform_of(arena, recipe, cell, *build) : label))
            return true;
    }
    return false;
}

static bool tasks_add(Arena *arena, const Matrix *matrix, Registry *registry, const char *path,
                      CellTasks *tasks, Error *err)
{
    Recipe recipe;
    const char *folder;
    Cells cells;
    Index index = {0};
    Builds published;
    if (!recipe_file_load(arena, path, &recipe, &folder, err) ||
        (registry && !registry_index(registry, recipe.build.name, &index, err)) ||
        !index_load_version(arena, &index, &recipe.build.version, &published, err))
        return false;
    if (!cell_list_for_recipe(arena, matrix, &recipe, &cells, err))
        return fail_while(err, "the recipe `%s` is wrong", path);
    FOR_EACH (const Cell, cell, cells) {
        CellTask task = {path, cell->id, cell_builder_os(cell), recipe.build};
        task.build.label = requirements_cell_label(arena, &recipe, cell);
        if (!shards_find(index.retired, &recipe.build.version) &&
            !is_published(arena, published, &recipe, cell))
            LIST_PUSH(arena, tasks, task);
    }
    return true;
}

bool op_matrix(Context *context, const MatrixOptions *options, CellTasks *tasks, Error *err)
{
    Matrix matrix;
    Registry *registry = NULL;
    *tasks = (CellTasks){0};
    if (!cell_load_matrix(context->arena, options->matrix, &matrix, err) ||
        (options->missing_from && !registry_choose(context, options->missing_from, &registry, err)))
        return false;
    FOR_EACH (Text, path, options->recipes)
        if (!tasks_add(context->arena, &matrix, registry, *path, tasks, err))
            return false;
    return true;
}
