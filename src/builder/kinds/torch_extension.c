/* The kind `torch-extension`: compiles a recipe's `extensions` against torch. */
#include "builder/kinds/kinds.h"

#include "base/path.h"
#include "builder/narrow.h"
#include "builder/sources/glob.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags_msvc.h"
#include "builder/toolchain/msvc.h"
#include "builder/toolchain/parallel.h"
#include "builder/toolchain/torch.h"
#include "format/recipe_extensions.h"

#include <string.h>

/* What differs between the options of gcc and of MSVC. */
typedef struct {
    const char *compile, *nvcc; /* the first options of each */
    const char *standard, *system_include, *object;
    const char *link, *library_folder, *output;
} OptionSyntax;

static const OptionSyntax gcc = {
    .compile = "-c -O2 -fPIC",
    .nvcc = "-Xcompiler=-fPIC",
    .standard = "-std=c++",
    .system_include = "-isystem",
    .object = "-o",
    .link = "-shared -s",
    .library_folder = "-L",
    .output = "-o",
};
static const OptionSyntax msvc = {
    .compile = "/c /nologo /O2 /MD /EHsc /bigobj /utf-8 /Brepro",
    .nvcc = "--use-local-env -Xcompiler=/MD,/EHsc,/bigobj,/utf-8,/Brepro,/Zc:preprocessor",
    .standard = "/std:c++",
    .system_include = "-I",
    .object = "/Fo",
    .link = "/nologo /DLL /Brepro",
    .library_folder = "/LIBPATH:",
    .output = "/OUT:",
};

/* One extension that is being compiled. */
typedef struct {
    const BuildJob *job;
    const TorchSettings *torch;
    const OptionSyntax *syntax;
    const RecipeExtension *extension;
    const char *stem;                       /* its path in the package, without a suffix */
    TextList flags, cuda_flags, link_flags; /* the extension's, as this toolchain takes them */
    TextList objects;
} ExtensionBuild;

static void words_add(Arena *arena, TextList *arguments, const char *words)
{
    text_list_add_all(arena, arguments, text_split(arena, words, ' '));
}

/* As with `cl` itself, those after `/link` are the linker's. They stand in for `link_flags`. */
static bool msvc_flags_choose(ExtensionBuild *build, Error *err)
{
    Arena *arena = build->job->arena;
    const RecipeExtension *extension = build->extension;
    TextList *list = &build->flags;
    if (!flags_msvc_for_cl(arena, extension->flags, list, err) ||
        !flags_msvc_for_nvcc(arena, extension->cuda_flags, &build->cuda_flags, err))
        return false;
    FOR_EACH (Text, flag, extension->msvc_flags) {
        if (text_equal(*flag, "/link"))
            list = &build->link_flags;
        else
            LIST_PUSH(arena, list, *flag);
    }
    return list == &build->link_flags ||
           flags_msvc_for_link(arena, extension->link_flags, &build->link_flags, err);
}

static bool flags_choose(ExtensionBuild *build, Error *err)
{
    const RecipeExtension *extension = build->extension;
    if (build->torch->is_msvc)
        return msvc_flags_choose(build, err);
    text_list_add_all(build->job->arena, &build->flags, extension->flags);
    text_list_add_all(build->job->arena, &build->flags, extension->gcc_flags);
    build->cuda_flags = extension->cuda_flags;
    build->link_flags = extension->link_flags;
    return true;
}

static void preprocessor_options_add(const ExtensionBuild *build, TextList *arguments)
{
    Arena *arena = build->job->arena;
    LIST_PUSH(arena, arguments,
              text_format(arena, "-DTORCH_EXTENSION_NAME=%s", path_name(build->stem)));
    if (build->extension->uses_cuda &&
        requirement_text(build->job->recipe.build.needs, "torch_stable"))
        LIST_PUSH(arena, arguments, "-DUSE_CUDA");
    text_list_add_prefixed(arena, arguments, "-D", build->torch->defines);
    text_list_add_prefixed(arena, arguments, "-I", build->extension->include);
    FOR_EACH (Text, folder, build->torch->include)
        TEXT_LIST_ADD(arena, arguments, build->syntax->system_include, *folder);
}

static TextList cxx_command(const ExtensionBuild *build, const char *paths, const char *object)
{
    Arena *arena = build->job->arena;
    const OptionSyntax *syntax = build->syntax;
    TextList arguments = {0};
    text_list_add_all(arena, &arguments, build->torch->cxx.words);
    words_add(arena, &arguments, syntax->compile);
    /* In such a file, zig takes an apostrophe for the end of a quoted word. */
    text_list_add_all(arena, &arguments,
                      cell_is_cross(build->job->cell) ? build->torch->path_options
                                                      : TEXT_LIST(paths));
    TEXT_LIST_ADD(arena, &arguments,
                  text_format(arena, "%s%s", syntax->standard, build->torch->standard),
                  text_format(arena, "%s%s", syntax->object, object));
    preprocessor_options_add(build, &arguments);
    text_list_add_all(arena, &arguments, build->flags);
    return arguments;
}

static TextList nvcc_command(const ExtensionBuild *build, const char *paths, const char *object)
{
    Arena *arena = build->job->arena;
    const TorchSettings *torch = build->torch;
    TextList arguments = {0};
    bool has_standard = false;
    Nvcc nvcc = torch->nvcc;
    nvcc.code = narrow_gpu_code(arena, build->extension, nvcc.code);
    TEXT_LIST_ADD(arena, &arguments, torch->nvcc.program, "-c", "-O2", "--expt-relaxed-constexpr",
                  text_format(arena, "-Xcompiler=%s", paths), "-o", object);
    words_add(arena, &arguments, build->syntax->nvcc);
    text_list_add_all(arena, &arguments, torch->nvcc_host);
    text_list_add_all(arena, &arguments, nvcc_object_options(arena, &nvcc, path_name(object)));
    text_list_add_prefixed(arena, &arguments, "-D", torch->cuda_defines);
    preprocessor_options_add(build, &arguments);
    text_list_add_all(arena, &arguments, nvcc_flags_without_threads(arena, build->cuda_flags));
    FOR_EACH (Text, flag, build->cuda_flags)
        has_standard = has_standard || strstr(*flag, "-std=");
    if (!has_standard)
        LIST_PUSH(arena, &arguments, text_format(arena, "-std=c++%s", torch->standard));
    return arguments;
}

/* Compilers run in the source folder on relative paths, so that none of this machine's gets in. */
static bool source_add(const ExtensionBuild *build, const char *source, const char *object,
                       Compilations *compilations, Error *err)
{
    const BuildJob *job = build->job;
    OsCommand command = {.folder = job_source_folder(job)};
    const char *paths = text_format(
        job->arena, "@%s", path_between(job->arena, command.folder, build->torch->path_flags));
    bool is_cuda = text_ends_with(source, ".cu");
    if (is_cuda && !recipe_extension_has_gpu_code(build->extension)) {
        error_set(err, ERROR_OTHER, "`%s` is CUDA, and no pattern of `sources` ends in `.cu`",
                  source);
        return fail_with_hint(
            err, "give such files a pattern of their own, which makes the extension one for CUDA");
    }
    command.arguments =
        is_cuda ? nvcc_command(build, paths, object) : cxx_command(build, paths, object);
    LIST_PUSH(job->arena, &command.arguments, source);
    /* nvcc's threads hand this folder to a shell, between quotes that an apostrophe would end. */
    const char *temporary = path_join(job->arena, job->work, "tmp");
    if (is_cuda)
        LIST_PUSH(job->arena, &command.variables,
                  text_format(job->arena, "TMPDIR=%s",
                              path_between(job->arena, command.folder, temporary)));
    LIST_PUSH(job->arena, compilations, (Compilation){command, source, is_cuda});
    return true;
}

/* It writes outside the package, since a linker may leave more than the library. */
static bool objects_link(const ExtensionBuild *build, const char *path, Error *err)
{
    Arena *arena = build->job->arena;
    const TorchSettings *torch = build->torch;
    const char *linked = path_join(arena, build->job->work, path_name(path));
    OsCommand command = {.folder = job_source_folder(build->job)};
    TextList *arguments = &command.arguments;
    if (torch->is_msvc) {
        LIST_PUSH(arena, arguments, msvc_program(build->job, "link"));
    } else {
        text_list_add_all(arena, arguments, torch->cxx.words);
        /* A library linked with these turns subnormals off in the process. torch's is not. */
        FOR_EACH (Text, flag, build->flags)
            if (!text_matches_any(arena, *flag, "-ffast-math -Ofast -funsafe-math-optimizations"))
                LIST_PUSH(arena, arguments, *flag);
    }
    words_add(arena, arguments, build->syntax->link);
    if (text_equal(torch->cxx.os, "linux"))
        LIST_PUSH(arena, arguments, "-Wl,--no-as-needed");
    if (text_equal(torch->cxx.os, "macos"))
        LIST_PUSH(arena, arguments,
                  text_format(arena, "-Wl,-install_name,@rpath/%s", path_name(path)));
    text_list_add_all(arena, arguments, build->objects);
    text_list_add_prefixed(arena, arguments, build->syntax->library_folder, torch->library_folders);
    text_list_add_all(arena, arguments,
                      torch_libraries(build->job, torch, build->extension->uses_cuda));
    text_list_add_all(arena, arguments, build->link_flags);
    LIST_PUSH(arena, arguments, text_format(arena, "%s%s", build->syntax->output, linked));
    return job_run(build->job, &command, text_format(arena, "linking `%s`", path_name(path)), NULL,
                   err) &&
           os_make_folders(path_parent(arena, path), err) && os_rename(linked, path, err);
}

/* The module of a library that only registers operators. As `load` does, the loader then answers
 * with the library's path. */
static bool loader_module_write(Arena *arena, const char *stem, const char *library, Error *err)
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

static bool sources_add(ExtensionBuild *build, Compilations *compilations, Error *err)
{
    const BuildJob *job = build->job;
    TextList sources;
    if (!glob_expand(job, NULL, build->extension->sources, &sources, err))
        return false;
    FOR_EACH (Text, source, sources) {
        const char *object =
            path_between(job->arena, job_source_folder(job),
                         text_format(job->arena, "%s/%s.%zu.o", job->work, build->extension->module,
                                     build->objects.count));
        LIST_PUSH(job->arena, &build->objects, object);
        if (!source_add(build, *source, object, compilations, err))
            return false;
    }
    return true;
}

static bool extension_link(const ExtensionBuild *build, const char *top, Error *err)
{
    Arena *arena = build->job->arena;
    bool is_module = build->extension->is_python_module;
    const char *stem = build->stem;
    const char *suffix = text_equal(build->torch->cxx.os, "windows") ? ".dll" : ".so";
    const char *path = is_module ? text_format(arena, "%s%s", stem, build->torch->module_suffix)
                                 : text_format(arena, "%s-operators%s", stem, suffix);
    return objects_link(build, path, err) && parents_write(arena, top, stem, err) &&
           (is_module || loader_module_write(arena, stem, path, err));
}

/* What a variant needs is for the loader to check, with each call that it would answer. */
static bool machine_require(const ExtensionBuild *build, Manifest *manifest, Error *err)
{
    const BuildJob *job = build->job;
    const RecipeExtension *extension = build->extension;
    TextList words = {0};
    text_list_add_all(job->arena, &words, build->flags);
    text_list_add_all(job->arena, &words, build->cuda_flags);
    if (!extension->is_variant)
        return cpu_require(job, words, manifest, err);
    FOR_EACH (JitExtension, entry, manifest->build.provides.jit)
        if (text_equal(entry->module, extension->module))
            entry->gpus = extension->gpus;
    return cpu_require_for_module(job, words, extension->module, manifest, err);
}

static bool extensions_compile(const BuildJob *job, const char *folder, Manifest *manifest,
                               Error *err)
{
    Arena *arena = job->arena;
    const char *top = path_join(arena, folder, "python");
    LIST(ExtensionBuild) builds = {0};
    Compilations compilations = {0};
    TorchSettings torch;
    if (!torch_settings_find(job, &torch, manifest, err))
        return false;
    FOR_EACH (const RecipeExtension, extension, job->recipe.extensions) {
        ExtensionBuild build = {job, &torch, torch.is_msvc ? &msvc : &gcc, .extension = extension};
        build.stem = path_join(arena, top, text_replace(arena, extension->module, ".", "/"));
        if (!flags_choose(&build, err) || !machine_require(&build, manifest, err) ||
            !sources_add(&build, &compilations, err))
            return false;
        LIST_PUSH(arena, &builds, build);
    }
    if (!parallel_compile(job, compilations, err))
        return false;
    FOR_EACH (const ExtensionBuild, build, builds)
        if (!extension_link(build, top, err))
            return false;
    return true;
}

static void inputs_list(Arena *arena, const Recipe *recipe, CompilerInputs *inputs)
{
    FOR_EACH (const RecipeExtension, extension, recipe->extensions) {
        const TextList lists[] = {extension->flags, extension->cuda_flags, extension->gcc_flags,
                                  extension->msvc_flags};
        text_list_add_all(arena, &inputs->patterns, extension->sources);
        for (size_t i = 0; i < COUNT_OF(lists); i++) {
            text_list_add_all(arena, &inputs->flags, lists[i]);
            headers_search_add(arena, &inputs->search, extension->include, lists[i]);
        }
        text_list_add_all(arena, &inputs->flags, extension->link_flags);
    }
}

const Kind kind_torch_extension = {
    .list_inputs = inputs_list, .compile = extensions_compile, .reads_variables = true};
