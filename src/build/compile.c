/* Compiles a recipe's C libraries, with a compiler that takes gcc's options. */
#include "build/steps.h"

#include "base/path.h"
#include "build/device.h"

#include <string.h>

/* `CC` may hold several words, as `ccache gcc`. */
static bool compiler_find(Arena *arena, TextList *words, Error *err)
{
    const char *chosen = os_variable(arena, "CC");
    *words = text_split(arena, chosen ? chosen : "cc", ' ');
    const char *program = words->count ? os_find_program(arena, words->items[0]) : NULL;
    if (!program) {
        error_set(err, ERROR_OTHER, "there is no C compiler `%s`", chosen ? chosen : "cc");
        return fail_with_hint(err,
                              "building needs one, though installing never does; name it in CC");
    }
    words->items[0] = os_absolute_path(arena, program);
    return true;
}

typedef struct {
    TextList c;
    Nvcc nvcc; /* with no program outside a CUDA cell */
} Compilers;

static bool cuda_part_add(const BuildJob *job, const Nvcc *nvcc, const RecipeLibrary *library,
                          const char *scratch, TextList *arguments, Error *err)
{
    TextList sources;
    if (!nvcc->program || library->cuda.device.count == 0)
        return true;
    if (!gather_matches(job, library->cuda.sources, &sources, err) ||
        !device_embed(job, nvcc, library, scratch, &sources, err))
        return false;
    LIST_PUSH(job->arena, arguments, "-DQPKG_CUDA");
    step_add_words(job->arena, arguments, "", sources);
    step_add_words(job->arena, arguments, "-l", library->cuda.link);
    return true;
}

/* It runs in the source folder on relative paths, so that no path of this machine gets in. */
static bool library_compile(const BuildJob *job, const Compilers *compilers,
                            const RecipeLibrary *library, const char *folder, Error *err)
{
    Arena *arena = job->arena;
    const char *name = text_format(arena, "lib%s.so", library->name);
    const char *into = path_join(arena, folder, library->into);
    OsCommand command = {.folder = job_source_folder(job)};
    TextList sources, *arguments = &command.arguments;
    if (!gather_matches(job, library->sources, &sources, err) || !os_make_folders(into, err))
        return false;
    step_add_words(arena, arguments, "", compilers->c);
    step_add_words(arena, arguments, "", text_split(arena, "-shared -fPIC -O2", ' '));
    LIST_PUSH(arena, arguments, text_format(arena, "-Wl,-soname,%s", name));
    step_add_words(arena, arguments, "-I", library->include);
    step_add_words(arena, arguments, "", library->flags);
    step_add_words(arena, arguments, "", sources);
    if (!cuda_part_add(job, &compilers->nvcc, library, path_parent(arena, folder), arguments, err))
        return false;
    step_add_words(arena, arguments, "-l", library->link);
    LIST_PUSH(arena, arguments, "-o");
    LIST_PUSH(arena, arguments, path_join(arena, into, name));
    OsOutcome outcome;
    return step_run(job, &command, text_format(arena, "compiling `%s`", name), &outcome, err);
}

static bool toolchain_name(const BuildJob *job, TextList compiler, const char **toolchain,
                           Error *err)
{
    OsCommand command = {0};
    OsOutcome outcome;
    step_add_words(job->arena, &command.arguments, "", compiler);
    LIST_PUSH(job->arena, &command.arguments, "--version");
    LIST_PUSH(job->arena, &command.variables, "LC_ALL=C");
    if (!step_run(job, &command, "asking the compiler's version", &outcome, err))
        return false;
    *toolchain = text_slice(job->arena, outcome.output, strcspn(outcome.output, "\t\r\n"));
    return true;
}

bool compile_libraries(const BuildJob *job, const char *folder, const char **toolchain, Error *err)
{
    Compilers compilers = {0};
    *toolchain = NULL;
    if (job->recipe.libraries.count == 0)
        return true;
    if (!compiler_find(job->arena, &compilers.c, err) ||
        !toolchain_name(job, compilers.c, toolchain, err) ||
        (job->cell && job->cell->cuda && !nvcc_find(job, &compilers.nvcc, err)))
        return false;
    if (compilers.nvcc.program)
        *toolchain = text_format(job->arena, "%s; nvcc %s", *toolchain, compilers.nvcc.version);
    FOR_EACH (const RecipeLibrary, library, job->recipe.libraries)
        if (!library_compile(job, &compilers, library, folder, err))
            return false;
    return true;
}
