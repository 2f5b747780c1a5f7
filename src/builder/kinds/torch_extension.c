/* Compiles a recipe's extensions for torch. */
#include "builder/toolchain/torch.h"

#include "base/path.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags.h"

#include <string.h>

/* What differs between the options of gcc and of MSVC. */
typedef struct {
    const char *compile, *nvcc; /* the first options of each */
    const char *standard, *system_include, *object;
    const char *link, *library_folder, *output, *library_suffix;
} Dialect;

static const Dialect gcc = {"-c -O2 -fPIC", "-Xcompiler=-fPIC",
                            "-std=c++",     "-isystem",
                            "-o",           "-shared -s -Wl,--no-as-needed",
                            "-L",           "-o",
                            ".so"};
static const Dialect msvc = {"/c /nologo /O2 /MD /EHsc /bigobj /utf-8 /Brepro",
                             "--use-local-env -Xcompiler=/MD,/EHsc,/bigobj,/utf-8,/Brepro",
                             "/std:c++",
                             "-I",
                             "/Fo",
                             "/nologo /DLL /Brepro",
                             "/LIBPATH:",
                             "/OUT:",
                             ".dll"};

typedef struct {
    const BuildJob *job;
    const TorchKit *kit;
    const Dialect *dialect;
    const RecipeExtension *extension;
    const char *name;                       /* the last part of its module's */
    TextList flags, cuda_flags, link_flags; /* the extension's, as this toolchain takes them */
} Unit;

static void words_add(Arena *arena, TextList *arguments, const char *words)
{
    text_list_add_all(arena, arguments, text_split(arena, words, ' '));
}

/* As with `cl` itself, those after `/link` are the linker's. They stand in for `link_flags`. */
static bool msvc_flags_choose(Unit *unit, Error *err)
{
    Arena *arena = unit->job->arena;
    const RecipeExtension *extension = unit->extension;
    TextList *list = &unit->flags;
    if (!flags_for_cl(arena, extension->flags, list, err) ||
        !flags_for_nvcc_with_cl(arena, extension->cuda_flags, &unit->cuda_flags, err))
        return false;
    FOR_EACH (Text, flag, extension->msvc_flags) {
        if (text_equal(*flag, "/link"))
            list = &unit->link_flags;
        else
            LIST_PUSH(arena, list, *flag);
    }
    return list == &unit->link_flags ||
           flags_for_link(arena, extension->link_flags, &unit->link_flags, err);
}

static bool flags_choose(Unit *unit, Error *err)
{
    const RecipeExtension *extension = unit->extension;
    if (unit->kit->is_msvc)
        return msvc_flags_choose(unit, err);
    text_list_add_all(unit->job->arena, &unit->flags, extension->flags);
    text_list_add_all(unit->job->arena, &unit->flags, extension->gcc_flags);
    unit->cuda_flags = extension->cuda_flags;
    unit->link_flags = extension->link_flags;
    return true;
}

static void headers_name(const Unit *unit, TextList *arguments)
{
    Arena *arena = unit->job->arena;
    LIST_PUSH(arena, arguments, text_format(arena, "-DTORCH_EXTENSION_NAME=%s", unit->name));
    text_list_add_prefixed(arena, arguments, "-D", unit->kit->defines);
    text_list_add_prefixed(arena, arguments, "-I", unit->extension->include);
    FOR_EACH (Text, folder, unit->kit->include)
        TEXT_LIST_ADD(arena, arguments, unit->dialect->system_include, *folder);
}

static TextList cxx_command(const Unit *unit, const char *paths, const char *object)
{
    Arena *arena = unit->job->arena;
    const Dialect *dialect = unit->dialect;
    TextList arguments = {0};
    text_list_add_all(arena, &arguments, unit->kit->cxx.words);
    words_add(arena, &arguments, dialect->compile);
    TEXT_LIST_ADD(arena, &arguments,
                  text_format(arena, "%s%s", dialect->standard, unit->kit->standard), paths,
                  text_format(arena, "%s%s", dialect->object, object));
    headers_name(unit, &arguments);
    text_list_add_all(arena, &arguments, unit->flags);
    return arguments;
}

static TextList nvcc_command(const Unit *unit, const char *paths, const char *object)
{
    Arena *arena = unit->job->arena;
    const TorchKit *kit = unit->kit;
    TextList arguments = {0};
    bool has_standard = false;
    TEXT_LIST_ADD(arena, &arguments, kit->nvcc.program, "-c", "-O2", "--expt-relaxed-constexpr",
                  "--threads=0", text_format(arena, "-Xcompiler=%s", paths), "-o", object);
    words_add(arena, &arguments, unit->dialect->nvcc);
    text_list_add_all(arena, &arguments, kit->nvcc_host);
    text_list_add_all(arena, &arguments, nvcc_object_options(arena, &kit->nvcc, path_name(object)));
    text_list_add_prefixed(arena, &arguments, "-D", kit->cuda_defines);
    headers_name(unit, &arguments);
    text_list_add_all(arena, &arguments, unit->cuda_flags);
    FOR_EACH (Text, flag, unit->cuda_flags)
        has_standard = has_standard || strstr(*flag, "-std=");
    if (!has_standard)
        LIST_PUSH(arena, &arguments, text_format(arena, "-std=c++%s", kit->standard));
    return arguments;
}

/* Compilers run in the source folder on relative paths, so that none of this machine's gets in. */
static bool source_compile(const Unit *unit, const char *source, const char *object, Error *err)
{
    const BuildJob *job = unit->job;
    OsCommand command = {.folder = job_source_folder(job)};
    const char *paths = text_format(
        job->arena, "@%s", path_between(job->arena, command.folder, unit->kit->path_flags));
    bool is_cuda = text_ends_with(source, ".cu");
    if (is_cuda && !job->recipe.has_gpu_code) {
        error_set(err, ERROR_OTHER, "`%s` is CUDA, and no pattern of `sources` ends in `.cu`",
                  source);
        return fail_with_hint(
            err, "give such files a pattern of their own, which makes the recipe one for CUDA");
    }
    command.arguments =
        is_cuda ? nvcc_command(unit, paths, object) : cxx_command(unit, paths, object);
    LIST_PUSH(job->arena, &command.arguments, source);
    /* nvcc's threads hand this folder to a shell, between quotes that an apostrophe would end. */
    const char *temporary = path_join(job->arena, job->work, "tmp");
    if (is_cuda)
        LIST_PUSH(job->arena, &command.variables,
                  text_format(job->arena, "TMPDIR=%s",
                              path_between(job->arena, command.folder, temporary)));
    return step_compile(job, &command, source, err);
}

/* It writes outside the package, since a linker may leave more than the library. */
static bool objects_link(const Unit *unit, TextList objects, const char *path, Error *err)
{
    Arena *arena = unit->job->arena;
    const TorchKit *kit = unit->kit;
    const char *linked = path_join(arena, unit->job->work, path_name(path));
    OsCommand command = {.folder = job_source_folder(unit->job)};
    TextList *arguments = &command.arguments;
    OsOutcome outcome;
    if (kit->is_msvc) {
        LIST_PUSH(arena, arguments, msvc_program(unit->job, "link"));
    } else {
        text_list_add_all(arena, arguments, kit->cxx.words);
        /* A library linked with these turns subnormals off in the process. torch's is not. */
        FOR_EACH (Text, flag, unit->flags)
            if (!text_matches_any(arena, *flag, "-ffast-math -Ofast -funsafe-math-optimizations"))
                LIST_PUSH(arena, arguments, *flag);
    }
    words_add(arena, arguments, unit->dialect->link);
    text_list_add_all(arena, arguments, objects);
    text_list_add_prefixed(arena, arguments, unit->dialect->library_folder, kit->library_folders);
    text_list_add_all(arena, arguments,
                      torch_libraries(unit->job, kit, unit->extension->uses_cuda));
    text_list_add_all(arena, arguments, unit->link_flags);
    LIST_PUSH(arena, arguments, text_format(arena, "%s%s", unit->dialect->output, linked));
    return step_run(unit->job, &command, text_format(arena, "linking `%s`", path_name(path)),
                    &outcome, err) &&
           os_make_folders(path_parent(arena, path), err) && os_rename(linked, path, err);
}

/* The module of a library that only registers operators. As `load` does, the loader then answers
 * with the library's path. */
static bool stand_in_write(Arena *arena, const char *stem, const char *library, Error *err)
{
    const char *text = text_format(arena,
                                   "import os\n\nimport torch\n\n"
                                   "__file__ = os.path.join(os.path.dirname(__file__), \"%s\")\n"
                                   "torch.ops.load_library(__file__)\n",
                                   path_name(library));
    return os_create_file_with_folders(arena, text_format(arena, "%s.py", stem), bytes_of(text),
                                       err);
}

/* Importing torch first loads the libraries that the module needs. */
static bool parents_write(Arena *arena, const char *top, const char *stem, Error *err)
{
    for (const char *at = path_parent(arena, stem); !text_equal(at, top);
         at = path_parent(arena, at)) {
        const char *path = path_join(arena, at, "__init__.py");
        if (!os_is_file(path) &&
            !os_create_file_with_folders(arena, path, bytes_of("import torch\n"), err))
            return false;
    }
    return true;
}

static bool extension_compile(Unit unit, const char *top, Error *err)
{
    Arena *arena = unit.job->arena;
    const RecipeExtension *extension = unit.extension;
    const char *stem =
        path_join(arena, top, text_join(arena, text_split(arena, extension->module, '.'), "/"));
    TextList sources, objects = {0};
    unit.name = path_name(stem);
    if (!gather_matches(unit.job, extension->sources, &sources, err))
        return false;
    FOR_EACH (Text, source, sources) {
        const char *object =
            text_format(arena, "%s/%s.%zu.o", unit.job->work, extension->module, objects.count);
        LIST_PUSH(arena, &objects, path_between(arena, job_source_folder(unit.job), object));
        if (!source_compile(&unit, *source, objects.items[objects.count - 1], err))
            return false;
    }
    const char *path =
        extension->is_python_module
            ? text_format(arena, "%s%s", stem, unit.kit->module_suffix)
            : text_format(arena, "%s-operators%s", stem, unit.dialect->library_suffix);
    return objects_link(&unit, objects, path, err) && parents_write(arena, top, stem, err) &&
           (extension->is_python_module || stand_in_write(arena, stem, path, err));
}

bool compile_extensions(const BuildJob *job, const char *folder, Manifest *manifest, Error *err)
{
    TorchKit kit;
    if (!torch_kit_find(job, &kit, manifest, err))
        return false;
    FOR_EACH (const RecipeExtension, extension, job->recipe.extensions) {
        Unit unit = {job, &kit, kit.is_msvc ? &msvc : &gcc, .extension = extension};
        if (!flags_choose(&unit, err) || !cpu_require(job, unit.flags, manifest, err) ||
            !cpu_require(job, unit.cuda_flags, manifest, err) ||
            !extension_compile(unit, path_join(job->arena, folder, "python"), err))
            return false;
    }
    return true;
}
