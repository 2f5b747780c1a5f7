/* The kind `torch-extension`: compiles a recipe's `extensions` against torch. */
#include "builder/kinds/kinds.h"

#include "base/path.h"
#include "builder/sources/glob.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags_msvc.h"
#include "builder/toolchain/msvc.h"
#include "builder/toolchain/torch.h"

#include <string.h>

/* What differs between the options of gcc and of MSVC. */
typedef struct {
    const char *compile, *nvcc; /* the first options of each */
    const char *standard, *system_include, *object;
    const char *link, *library_folder, *output, *library_suffix;
} OptionSyntax;

static const OptionSyntax gcc = {
    .compile = "-c -O2 -fPIC",
    .nvcc = "-Xcompiler=-fPIC",
    .standard = "-std=c++",
    .system_include = "-isystem",
    .object = "-o",
    .link = "-shared -s -Wl,--no-as-needed",
    .library_folder = "-L",
    .output = "-o",
    .library_suffix = ".so",
};
static const OptionSyntax msvc = {
    .compile = "/c /nologo /O2 /MD /EHsc /bigobj /utf-8 /Brepro",
    .nvcc = "--use-local-env -Xcompiler=/MD,/EHsc,/bigobj,/utf-8,/Brepro",
    .standard = "/std:c++",
    .system_include = "-I",
    .object = "/Fo",
    .link = "/nologo /DLL /Brepro",
    .library_folder = "/LIBPATH:",
    .output = "/OUT:",
    .library_suffix = ".dll",
};

/* One extension that is being compiled. */
typedef struct {
    const BuildJob *job;
    const TorchSettings *torch;
    const OptionSyntax *syntax;
    const RecipeExtension *extension;
    const char *name;                       /* the last part of its module's */
    TextList flags, cuda_flags, link_flags; /* the extension's, as this toolchain takes them */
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
    LIST_PUSH(arena, arguments, text_format(arena, "-DTORCH_EXTENSION_NAME=%s", build->name));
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
    TEXT_LIST_ADD(arena, &arguments,
                  text_format(arena, "%s%s", syntax->standard, build->torch->standard), paths,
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
    TEXT_LIST_ADD(arena, &arguments, torch->nvcc.program, "-c", "-O2", "--expt-relaxed-constexpr",
                  "--threads=0", text_format(arena, "-Xcompiler=%s", paths), "-o", object);
    words_add(arena, &arguments, build->syntax->nvcc);
    text_list_add_all(arena, &arguments, torch->nvcc_host);
    text_list_add_all(arena, &arguments,
                      nvcc_object_options(arena, &torch->nvcc, path_name(object)));
    text_list_add_prefixed(arena, &arguments, "-D", torch->cuda_defines);
    preprocessor_options_add(build, &arguments);
    text_list_add_all(arena, &arguments, build->cuda_flags);
    FOR_EACH (Text, flag, build->cuda_flags)
        has_standard = has_standard || strstr(*flag, "-std=");
    if (!has_standard)
        LIST_PUSH(arena, &arguments, text_format(arena, "-std=c++%s", torch->standard));
    return arguments;
}

/* Compilers run in the source folder on relative paths, so that none of this machine's gets in. */
static bool source_compile(const ExtensionBuild *build, const char *source, const char *object,
                           Error *err)
{
    const BuildJob *job = build->job;
    OsCommand command = {.folder = job_source_folder(job)};
    const char *paths = text_format(
        job->arena, "@%s", path_between(job->arena, command.folder, build->torch->path_flags));
    bool is_cuda = text_ends_with(source, ".cu");
    if (is_cuda && !job->recipe.has_gpu_code) {
        error_set(err, ERROR_OTHER, "`%s` is CUDA, and no pattern of `sources` ends in `.cu`",
                  source);
        return fail_with_hint(
            err, "give such files a pattern of their own, which makes the recipe one for CUDA");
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
    return job_compile(job, &command, source, err);
}

/* It writes outside the package, since a linker may leave more than the library. */
static bool objects_link(const ExtensionBuild *build, TextList objects, const char *path,
                         Error *err)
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
    text_list_add_all(arena, arguments, objects);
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

static bool extension_compile(ExtensionBuild build, const char *top, Error *err)
{
    Arena *arena = build.job->arena;
    const RecipeExtension *extension = build.extension;
    const char *stem =
        path_join(arena, top, text_join(arena, text_split(arena, extension->module, '.'), "/"));
    TextList sources, objects = {0};
    build.name = path_name(stem);
    if (!glob_expand(build.job, NULL, extension->sources, &sources, err))
        return false;
    FOR_EACH (Text, source, sources) {
        const char *object =
            text_format(arena, "%s/%s.%zu.o", build.job->work, extension->module, objects.count);
        LIST_PUSH(arena, &objects, path_between(arena, job_source_folder(build.job), object));
        if (!source_compile(&build, *source, objects.items[objects.count - 1], err))
            return false;
    }
    const char *path =
        extension->is_python_module
            ? text_format(arena, "%s%s", stem, build.torch->module_suffix)
            : text_format(arena, "%s-operators%s", stem, build.syntax->library_suffix);
    return objects_link(&build, objects, path, err) && parents_write(arena, top, stem, err) &&
           (extension->is_python_module || loader_module_write(arena, stem, path, err));
}

static bool extensions_compile(const BuildJob *job, const char *folder, Manifest *manifest,
                               Error *err)
{
    TorchSettings torch;
    if (!torch_settings_find(job, &torch, manifest, err))
        return false;
    FOR_EACH (const RecipeExtension, extension, job->recipe.extensions) {
        ExtensionBuild build = {job, &torch, torch.is_msvc ? &msvc : &gcc, .extension = extension};
        if (!flags_choose(&build, err) || !cpu_require(job, build.flags, manifest, err) ||
            !cpu_require(job, build.cuda_flags, manifest, err) ||
            !extension_compile(build, path_join(job->arena, folder, "python"), err))
            return false;
    }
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
