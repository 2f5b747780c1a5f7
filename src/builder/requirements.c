#include "builder/requirements.h"

#include "builder/narrow.h"
#include "model/gpu.h"

#include <inttypes.h>
#include <string.h>

static void text_require(Arena *arena, Requirements *needs, const char *key, const char *text)
{
    requirement_set(arena, needs, (Requirement){key, .text = text});
}

static void flag_require(Arena *arena, Requirements *needs, const char *key, bool flag)
{
    requirement_set(arena, needs, (Requirement){key, SHAPE_FLAG, .flag = flag});
}

static const char *major_of(Arena *arena, const char *version)
{
    return text_format(arena, "%" PRId64, numbers_part(version, 0));
}

/* The machines that the cell stands for. */
static Host host_of_cell(const Cell *cell)
{
    Host host = {.os = cell->os, .arch = cell->arch};
    if (!cell->torch)
        return host;
    host.torch = cell->torch->version;
    host.python_abi = cell->torch->python_abi;
    host.torch_cuda = cell->cuda ? cell->cuda->code.toolkit : NULL;
    if (text_equal(cell->os, "linux"))
        host.torch_cxx11_abi = cell->torch->has_old_abi ? FLAG_FALSE : FLAG_TRUE;
    return host;
}

/* A nightly's or a vendor's symbols are its own, so only that very torch will do. */
static void torch_version_require(Arena *arena, const char *torch, Requirements *needs)
{
    Version version;
    Error unreadable;
    if (version_parse(arena, torch, &version, &unreadable) && !version_is_prerelease(&version))
        text_require(
            arena, needs, "torch",
            text_format(arena, "%" PRId64 ".%" PRId64, version.release[0], version.release[1]));
    else
        text_require(arena, needs, "torch_exact", torch);
}

static void torch_require(Arena *arena, const Recipe *recipe, const Host *host, Requirements *needs)
{
    if (recipe->uses_cuda && host->torch_cuda)
        text_require(arena, needs, "torch_cuda", major_of(arena, host->torch_cuda));
    if (requirement_text(recipe->build.needs, "torch_stable"))
        return;
    if (!requirement_text(recipe->build.needs, "torch_exact"))
        torch_version_require(arena, host->torch, needs);
    text_require(arena, needs, "python_abi", host->python_abi);
    if (host->torch_cxx11_abi != FLAG_UNKNOWN)
        flag_require(arena, needs, "torch_cxx11_abi", host->torch_cxx11_abi == FLAG_TRUE);
    if (host->torch_debug == FLAG_TRUE)
        flag_require(arena, needs, "torch_debug", true);
}

CudaCode requirements_gpu_code(Arena *arena, const Recipe *recipe, CudaCode offered)
{
    int64_t oldest = recipe->oldest_gpu ? capability_of(recipe->oldest_gpu) : 0;
    CudaCode code = {offered.toolkit, .optional = !recipe->needs_gpu};
    FOR_EACH (Text, target, offered.sm)
        if (numbers_part(*target, 0) >= oldest)
            LIST_PUSH(arena, &code.sm, *target);
    FOR_EACH (Text, target, offered.ptx)
        if (numbers_part(*target, 0) >= oldest)
            LIST_PUSH(arena, &code.ptx, *target);
    /* GPUs that are yet to come need some PTX. */
    if (offered.ptx.count && code.sm.count && code.ptx.count == 0)
        LIST_PUSH(arena, &code.ptx, code.sm.items[0]);
    return code;
}

Requirements requirements_for_host(Arena *arena, const Recipe *recipe, const Host *host)
{
    Requirements needs = {0};
    if (!recipe->is_pure) {
        text_require(arena, &needs, "os", host->os);
        text_require(arena, &needs, "arch", host->arch);
    }
    if (recipe->uses_torch)
        torch_require(arena, recipe, host, &needs);
    FOR_EACH (const Requirement, need, recipe->build.needs)
        requirement_set(arena, &needs, *need);
    return needs;
}

Recipe requirements_cell_recipe(Arena *arena, const Recipe *recipe, const Cell *cell)
{
    if (!cell->cuda)
        return narrow_recipe(arena, recipe, NULL);
    CudaCode code = requirements_gpu_code(arena, recipe, cell->cuda->code);
    return narrow_recipe(arena, recipe, &code);
}

Requirements requirements_for_cell(Arena *arena, const Recipe *recipe, const Cell *cell)
{
    Host host = host_of_cell(cell);
    Recipe built = requirements_cell_recipe(arena, recipe, cell);
    Requirements needs = requirements_for_host(arena, &built, &host);
    if (cell->cuda && (built.has_gpu_code || !recipe->uses_torch))
        requirement_set(
            arena, &needs,
            (Requirement){"cuda", SHAPE_CUDA,
                          .cuda = requirements_gpu_code(arena, recipe, cell->cuda->code)});
    return needs;
}

static const char *backend_word(Arena *arena, const Recipe *recipe, Requirements needs)
{
    const Requirement *code = requirement_find(needs, "cuda", SHAPE_CUDA);
    const char *runtime = recipe->uses_cuda ? requirement_text(needs, "torch_cuda") : NULL;
    if (code || runtime)
        return text_format(arena, "cuda%s", major_of(arena, code ? code->cuda.toolkit : runtime));
    return recipe->is_pure ? NULL : "cpu";
}

static const char *cpu_word(Arena *arena, TextList features)
{
    /* What the other words of a label can leave of its 80 characters. */
    enum { ROOM = 35 };
    const char *all = text_join(arena, features, "-");
    return strlen(all) <= ROOM ? all : features.items[features.count - 1];
}

const char *requirements_label(Arena *arena, const Recipe *recipe, Requirements needs)
{
    static const char *const parts[][2] = {
        {"os", ""},
        {"arch", ""},
        {"torch", "torch"},
        {"torch_exact", "torch"},
        {"torch_stable", "stable"},
        {"python_abi", ""},
        {"python_abi3", "abi3-"},
    };
    TextList words = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const char *value = requirement_text(needs, parts[i][0]);
        if (value)
            LIST_PUSH(arena, &words, text_format(arena, "%s%s", parts[i][1], value));
    }
    const Requirement *abi = requirement_find(needs, "torch_cxx11_abi", SHAPE_FLAG);
    /* Without what its flags add, so that a cell's label is known before anything is compiled. */
    const Requirement *cpu = requirement_find(recipe->build.needs, "cpu", SHAPE_LIST);
    const char *backend = backend_word(arena, recipe, needs);
    if (abi && !abi->flag)
        LIST_PUSH(arena, &words, "precxx11");
    if (cpu && cpu->list.count)
        LIST_PUSH(arena, &words, cpu_word(arena, cpu->list));
    if (backend)
        LIST_PUSH(arena, &words, backend);
    char *label = text_copy(arena, words.count ? text_join(arena, words, "-") : ANY_CELL);
    return text_replace_characters(label, "+!", '.');
}

const char *requirements_cell_label(Arena *arena, const Recipe *recipe, const Cell *cell)
{
    return requirements_label(arena, recipe, requirements_for_cell(arena, recipe, cell));
}
