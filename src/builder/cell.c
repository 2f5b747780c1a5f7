#include "builder/cell.h"

#include "builder/requirements.h"
#include "os/os.h"

extern const NamedFiles matrix_file;

bool cell_load_matrix(Arena *arena, const char *path, Matrix *matrix, Error *err)
{
    Bytes bytes = matrix_file.items[0].contents;
    return (!path || os_read_file(arena, path, MIB, &bytes, err)) &&
           (matrix_parse(arena, bytes, matrix, err) ||
            fail_while(err, "could not read the matrix `%s`", path ? path : "built in"));
}

/* The first thing that only the platform's own compiler and libraries can give it, or NULL. */
static const char *native_need(const Recipe *recipe)
{
    if (recipe->kind != RECIPE_EXTENSION)
        return "is not of the kind `torch-extension`";
    FOR_EACH (const RecipeExtension, extension, recipe->extensions) {
        const TextList lists[] = {extension->flags, extension->gcc_flags};
        if (extension->uses_cuda)
            continue;
        if (extension->is_python_module)
            return "has a Python module";
        if (extension->link_flags.count || extension->msvc_flags.count)
            return "has `link_flags` or `msvc_flags`";
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            FOR_EACH (Text, flag, lists[i])
                if (text_equal(*flag, "-fopenmp") || text_starts_with(*flag, "-m"))
                    return "has flags for OpenMP or for a processor";
    }
    return NULL;
}

/* Of two cells with one ID, the one that builds the recipe. */
static const Cell *cell_for(const Recipe *recipe, const Cell *cell)
{
    return cell->native && native_need(recipe) ? cell->native : cell;
}

static bool is_for_kind(const Recipe *recipe, const Cell *cell)
{
    bool is_stable = requirement_text(recipe->build.needs, "torch_stable");
    if (recipe->is_pure || !cell->os)
        return recipe->is_pure && !cell->os;
    /* A project's own build needs a Python, which only the cells with torch have. */
    return cell->torch ? recipe->uses_torch && cell->torch->is_stable == is_stable
                       : !recipe->uses_torch && recipe->kind != RECIPE_WHEEL;
}

/* The first key of `requires` that the cell contradicts, or NULL. */
static const char *contradiction(Requirements needs, const Cell *cell)
{
    const CellTorch *torch = cell->torch;
    const char *facts[][2] = {
        {"os", cell->os},
        {"arch", cell->arch},
        {"torch", torch ? torch->minor : NULL},
        {"torch_exact", torch ? torch->version : NULL},
        {"python_abi", torch ? torch->python_abi : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        const char *required = requirement_text(needs, facts[i][0]);
        if (required && facts[i][1] && !text_equal(required, facts[i][1]))
            return facts[i][0];
    }
    const char *least = requirement_text(needs, "torch_stable");
    const Requirement *abi = requirement_find(needs, "torch_cxx11_abi", SHAPE_FLAG);
    if (torch && abi && abi->flag == torch->has_old_abi)
        return abi->key;
    return torch && least && numbers_compare(least, torch->minor) > 0 ? "torch_stable" : NULL;
}

/* Why the recipe cannot be built for the cell, or NULL. */
static const char *cell_mismatch(Arena *arena, const Recipe *recipe, const Cell *cell)
{
    if (!is_for_kind(recipe, cell))
        return text_format(arena, "the cell `%s` is for another kind of recipe", cell->id);
    if (cell_is_cross(cell) && native_need(recipe))
        return text_format(arena, "the cell `%s` is cross-built, and the recipe %s", cell->id,
                           native_need(recipe));
    if (cell->cuda && !recipe->can_use_gpu)
        return text_format(arena, "the cell `%s` is for CUDA, and the recipe has no device sources",
                           cell->id);
    if (!cell->cuda && recipe->needs_gpu)
        return recipe->uses_cuda
                   ? "it uses CUDA, so it has no build for the CPU"
                   : "its `cuda` part is not `optional`, so it has no build for the CPU";
    if (cell->cuda && requirements_gpu_code(arena, recipe, cell->cuda->code).sm.count == 0)
        return text_format(arena, "its `oldest_gpu` is newer than every GPU of `%s`", cell->id);
    if (cell->cuda && recipe->uses_cuda && !requirements_cell_recipe(arena, recipe, cell).uses_cuda)
        return text_format(arena, "the `gpus` of its extensions name no GPU of `%s`", cell->id);
    const char *key = contradiction(recipe->build.needs, cell);
    return key ? text_format(arena, "its `requires.%s` rules out the cell `%s`", key, cell->id)
               : NULL;
}

static TextList possible_ids(Arena *arena, const Matrix *matrix, const Recipe *recipe)
{
    TextList ids = {0};
    FOR_EACH (const Cell, cell, matrix->cells)
        if (!cell_mismatch(arena, recipe, cell_for(recipe, cell)))
            LIST_PUSH(arena, &ids, cell->id);
    return ids;
}

/* The first stands for a long list. */
static const char *ids_text(Arena *arena, TextList ids)
{
    if (ids.count <= 16)
        return ids.count ? text_join(arena, ids, ", ") : "none in this matrix";
    return text_format(arena, "%s and %zu more, which `qpkg matrix RECIPE` lists", ids.items[0],
                       ids.count - 1);
}

bool cell_list_for_recipe(Arena *arena, const Matrix *matrix, const Recipe *recipe, Cells *cells,
                          Error *err)
{
    TextList possible = possible_ids(arena, matrix, recipe), wanted = {0};
    FOR_EACH (Text, pattern, recipe->cells) {
        size_t before = wanted.count;
        FOR_EACH (Text, id, possible)
            if (text_matches(*id, *pattern))
                LIST_PUSH(arena, &wanted, *id);
        if (wanted.count == before) {
            error_set(err, ERROR_OTHER,
                      "`cells` has `%s`, which matches none that it can be built for", *pattern);
            return fail_with_hint(err, "those are %s", ids_text(arena, possible));
        }
    }
    *cells = (Cells){0};
    FOR_EACH (const Cell, cell, matrix->cells)
        if (text_list_has(recipe->cells.count ? wanted : possible, cell->id))
            LIST_PUSH(arena, cells, *cell_for(recipe, cell));
    return true;
}

static bool fail_without_cell(Arena *arena, const Matrix *matrix, const Recipe *recipe,
                              const char *id, Error *err)
{
    TextList of_kind = {0};
    FOR_EACH (const Cell, cell, matrix->cells)
        if (is_for_kind(recipe, cell))
            LIST_PUSH(arena, &of_kind, cell->id);
    error_set(err, ERROR_USAGE, "there is no cell `%s`", id);
    const char *nearest = recipe->uses_torch ? text_nearest(id, of_kind) : NULL;
    if (nearest)
        error_hint(err, "did you mean `%s`? `qpkg matrix RECIPE` lists the cells", nearest);
    return fail_with_hint(err, "the cells are %s", ids_text(arena, of_kind));
}

bool cell_choose(Arena *arena, const Matrix *matrix, const Recipe *recipe, const char *id,
                 const Cell **cell, Error *err)
{
    *cell = NULL;
    FOR_EACH (const Cell, candidate, matrix->cells)
        *cell = text_equal(candidate->id, id) ? cell_for(recipe, candidate) : *cell;
    if (id && !*cell)
        return fail_without_cell(arena, matrix, recipe, id, err);
    /* An extension is built with the CUDA in hand, and a library's device code only in a cell. */
    const Cell own = {.os = "", .id = ""};
    const char *mismatch = id ? cell_mismatch(arena, recipe, *cell)
                           : !recipe->uses_torch && recipe->needs_gpu
                               ? cell_mismatch(arena, recipe, &own)
                               : NULL;
    if (!mismatch)
        return true;
    error_set(err, ERROR_USAGE, "%s", mismatch);
    return fail_with_hint(err, "give `--cell` one of %s",
                          ids_text(arena, possible_ids(arena, matrix, recipe)));
}

const char *cell_builder_os(const Cell *cell)
{
    return cell->torch && !cell_is_cross(cell) ? cell->os : "linux";
}
