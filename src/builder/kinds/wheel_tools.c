#include "builder/kinds/wheel_tools.h"

#include "base/path.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags.h"
#include "builder/toolchain/flags_cpu.h"
#include "builder/toolchain/setup.h"
#include "builder/toolchain/torch.h"
#include "model/gpu.h"
#include "probe/probe.h"

#include <string.h>

extern const NamedFiles wheel_filter_file;

#define FILTERS_FOLDER "compilers"
#define LOG_FOLDER "compiler-words"
#define TOOLKIT_FOLDER "cuda"
/* In nvcc's options, it stands for the filter's name of the object. */
#define UNIT_MARK "<unit>"

static const char *filter_path(const BuildJob *job, const char *name)
{
    return text_format(job->arena, "%s/" FILTERS_FOLDER "/%s", job->work, name);
}

static void variable_add(Arena *arena, WheelTools *tools, const char *name, const char *value)
{
    LIST_PUSH(arena, &tools->variables, text_format(arena, "%s=%s", name, value));
}

/* ---- Filters ---- */

static const char *shell_function(Arena *arena, const char *name, TextList words)
{
    TextList quoted = {0};
    FOR_EACH (Text, word, words)
        LIST_PUSH(arena, &quoted,
                  text_replace(arena, os_quote_word(arena, *word), UNIT_MARK, "'\"$unit\"'"));
    return text_format(arena, "%s() { exec %s \"$@\"; }\n", name, text_join(arena, quoted, " "));
}

static bool filter_write(const BuildJob *job, const char *path, bool is_nvcc, const char *functions,
                         Error *err)
{
    Arena *arena = job->arena;
    const char *real_path = os_variable(arena, "PATH");
    Bytes body = wheel_filter_file.items[0].contents;
    Buffer script = {.arena = arena};
    buffer_format(&script, "#!/bin/sh\nwork=%s\nlog=$work/" LOG_FOLDER "\nreal_path=%s\n",
                  os_quote_word(arena, job->work),
                  os_quote_word(arena, real_path ? real_path : "/usr/bin:/bin"));
    buffer_format(&script, "is_nvcc=%s\n%s", is_nvcc ? "true" : "false", functions);
    buffer_add(&script, body.data, body.size);
    return os_create_file_with_folders(arena, path, buffer_bytes(&script), err) &&
           os_make_executable(path, err);
}

static bool filters_write(const BuildJob *job, TextList names, const Cc *cc, const char *path_flag,
                          Error *err)
{
    Arena *arena = job->arena;
    TextList words = {0};
    text_list_add_all(arena, &words, cc->words);
    LIST_PUSH(arena, &words, path_flag);
    FOR_EACH (Text, name, names)
        if (!filter_write(job, filter_path(job, *name), false,
                          shell_function(arena, "compile", words), err))
            return false;
    return true;
}

static void compilers_name(const BuildJob *job, WheelTools *tools)
{
    Arena *arena = job->arena;
    const char *c = filter_path(job, "gcc"), *cxx = filter_path(job, "g++");
    LIST_PUSH(arena, &tools->program_folders, path_parent(arena, c));
    if (job->cell)
        LIST_PUSH(arena, &tools->program_folders,
                  path_parent(arena, setup_program(job, job->cell->compiler, "g++")));
    /* Tools split these at spaces, so they hold no path. */
    variable_add(arena, tools, "CC", path_name(c));
    variable_add(arena, tools, "CXX", path_name(cxx));
    /* A compiler's cache in front of a filter would hide commands from it. */
    variable_add(arena, tools, "TORCH_NO_COMPILER_WRAPPER", "1");
    /* Python's own commands for linking would bring in the libraries of its installation. They
     * would also keep the names of nvcc's temporary files, which differ each time. */
    if (job->cell)
        TEXT_LIST_ADD(arena, &tools->variables, "LDSHARED=gcc -pthread -shared -s",
                      "LDCXXSHARED=g++ -pthread -shared -s");
}

/* Without torch, a project may need no compiler, or only one of the two. */
static bool own_filters_write(const BuildJob *job, const char *variable, TextList names,
                              const char *path_flag, Manifest *manifest, Error *err)
{
    Cc cc;
    if (!os_variable(job->arena, variable) && !os_find_program(job->arena, names.items[0]))
        return true;
    if (!cc_find_own(job, variable, names.items[0], &cc, err))
        return false;
    manifest->toolchain = manifest->toolchain ? manifest->toolchain : cc.name;
    return cpu_require_default(job, &cc, manifest, err) &&
           filters_write(job, names, &cc, path_flag, err);
}

/* `torch` is NULL for a project that does not use it. */
static bool host_filters_write(const BuildJob *job, const TorchSettings *torch, Manifest *manifest,
                               Error *err)
{
    Arena *arena = job->arena;
    TextList c_names = TEXT_LIST("cc", "gcc"), cxx_names = TEXT_LIST("c++", "g++");
    const char *flag = torch ? text_format(arena, "@%s", torch->path_flags)
                             : text_format(arena, "-ffile-prefix-map=%s=.", job->work);
    const char *gcc = job->cell ? setup_program(job, job->cell->compiler, "gcc") : NULL;
    if (job->cell && !gcc)
        return fail(err, "the toolchain `%s` has no `gcc`", job->cell->compiler->name);
    return os_make_folders(path_join(arena, job->work, LOG_FOLDER), err) &&
           (gcc ? filters_write(job, c_names, &(Cc){.words = TEXT_LIST(gcc)}, flag, err)
                : own_filters_write(job, "CC", c_names, flag, manifest, err)) &&
           (torch ? filters_write(job, cxx_names, &torch->cxx, flag, err)
                  : own_filters_write(job, "CXX", cxx_names, flag, manifest, err));
}

/* ---- CUDA ---- */

static TextList cuda_header_folders(Arena *arena, const TorchSettings *torch)
{
    TextList folders = {0};
    FOR_EACH (Text, folder, torch->include)
        if (!os_is_file(path_join(arena, *folder, "Python.h")) &&
            !strstr(*folder, "/torch/include"))
            LIST_PUSH(arena, &folders, *folder);
    return folders;
}

/* It names the headers too, for a project that calls nvcc with no CUDA_HOME/include. */
static const char *nvcc_function(const BuildJob *job, const TorchSettings *torch, const char *name,
                                 CudaCode gpus)
{
    Arena *arena = job->arena;
    TextList words = {0}, folders = cuda_header_folders(arena, torch);
    Nvcc nvcc = torch->nvcc;
    nvcc.code = gpus;
    TEXT_LIST_ADD(arena, &words, nvcc.program, "-ccbin", filter_path(job, "g++"));
    text_list_add_all(arena, &words, nvcc_object_options(arena, &nvcc, UNIT_MARK));
    FOR_EACH (Text, folder, folders)
        TEXT_LIST_ADD(arena, &words, "-isystem", *folder);
    return shell_function(arena, name, words);
}

static bool nvcc_filter_write(const BuildJob *job, const TorchSettings *torch, const char *path,
                              Error *err)
{
    const char *functions =
        text_format(job->arena, "%s%s", nvcc_function(job, torch, "compile", (CudaCode){0}),
                    nvcc_function(job, torch, "compile_for_gpus", torch->nvcc.code));
    return filter_write(job, path, true, functions, err);
}

/* Of two entries with one name, the first stays. */
static bool entries_link(Arena *arena, const char *from, const char *patterns, const char *folder,
                         Error *err)
{
    TextList names = os_folder_names(arena, from);
    FOR_EACH (Text, name, names) {
        const char *link = path_join(arena, folder, *name), *target = path_join(arena, from, *name);
        if (text_matches_any(arena, *name, patterns) && os_look(link).kind == OS_NOTHING &&
            os_look(target).kind != OS_NOTHING && !os_make_link(link, target, err))
            return false;
    }
    return true;
}

/* The toolkit and NVIDIA's wheels, laid out as one toolkit. */
static bool toolkit_make(const BuildJob *job, const TorchSettings *torch, WheelTools *tools,
                         Error *err)
{
    Arena *arena = job->arena;
    const char *top = path_join(arena, job->work, TOOLKIT_FOLDER);
    const char *include = path_join(arena, top, "include"), *lib = path_join(arena, top, "lib64");
    const char *nvcc = path_join(arena, top, "bin/nvcc");
    TextList headers = cuda_header_folders(arena, torch);
    bool ok = nvcc_filter_write(job, torch, nvcc, err) && os_make_folders(include, err) &&
              os_make_folders(lib, err) &&
              entries_link(arena, torch->cuda_libraries, "*", lib, err);
    FOR_EACH (Text, folder, headers)
        ok = ok && entries_link(arena, *folder, "*", include, err);
    FOR_EACH (Text, folder, torch->library_folders)
        ok = ok && entries_link(arena, *folder, "libcu*.a", lib, err);
    variable_add(arena, tools, "CUDA_HOME", top);
    variable_add(arena, tools, "CUDACXX", nvcc);
    variable_add(arena, tools, "PYTORCH_NVCC", "nvcc");
    LIST_PUSH(arena, &tools->program_folders, path_parent(arena, nvcc));
    return ok;
}

static const char *gpu_word(Arena *arena, const char *target)
{
    return text_format(arena, "%s%s", capability_text(arena, numbers_part(target, 0)),
                       target + strspn(target, DIGITS));
}

/* torch refuses a GPU that it does not know, and the filter gives nvcc all of them anyway. */
static const char *arch_list(const BuildJob *job, CudaCode code, bool has_filter)
{
    Arena *arena = job->arena;
    const char *torch = probe_find_package(arena, job->environment, "torch");
    const char *source =
        torch && has_filter
            ? os_file_contents(arena, path_join(arena, torch, "utils/cpp_extension.py"), MIB).data
            : NULL;
    TextList targets = {0}, all = {0}, known = {0};
    text_list_add_all(arena, &targets, code.sm);
    FOR_EACH (Text, target, code.ptx)
        text_list_add_once(arena, &targets, *target);
    FOR_EACH (Text, target, targets) {
        const char *gpu = gpu_word(arena, *target);
        const char *word =
            text_format(arena, "%s%s", gpu, text_list_has(code.ptx, *target) ? "+PTX" : "");
        LIST_PUSH(arena, &all, word);
        if (source && (strstr(source, text_format(arena, "'%s'", gpu)) ||
                       strstr(source, text_format(arena, "\"%s\"", gpu))))
            LIST_PUSH(arena, &known, word);
    }
    return text_join(arena, known.count ? known : all, ";");
}

bool wheel_tools_make(const BuildJob *job, WheelTools *tools, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    const Recipe *recipe = &job->recipe;
    bool has_filters = !text_equal(job->host->os, "windows");
    TorchSettings torch = {0};
    *tools = (WheelTools){0};
    if (recipe->uses_torch && !torch_settings_find(job, &torch, manifest, err))
        return false;
    /* Projects look at the builder's GPU to choose what they compile. */
    if (job->cell || (recipe->uses_torch && !recipe->uses_cuda))
        variable_add(arena, tools, "CUDA_VISIBLE_DEVICES", "-1");
    if (recipe->uses_cuda)
        variable_add(arena, tools, "TORCH_CUDA_ARCH_LIST",
                     arch_list(job, torch.nvcc.code, has_filters));
    if (torch.is_msvc)
        variable_add(arena, tools, "DISTUTILS_USE_SDK", "1");
    if (job->msvc_folder)
        LIST_PUSH(arena, &tools->program_folders, job->msvc_folder);
    if (torch.is_msvc && recipe->uses_cuda)
        variable_add(arena, tools, "CUDA_HOME",
                     path_parent(arena, path_parent(arena, torch.nvcc.program)));
    if (!has_filters)
        return true;
    if (!host_filters_write(job, recipe->uses_torch ? &torch : NULL, manifest, err))
        return false;
    compilers_name(job, tools);
    return !recipe->uses_cuda || toolkit_make(job, &torch, tools, err);
}

/* ---- Processor features ---- */

static bool words_require(const BuildJob *job, const char *text, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    return cpu_require(job, flags_split(arena, text_replace(arena, text, "\n", " ")), manifest,
                       err);
}

static bool logs_require(const BuildJob *job, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = path_join(arena, job->work, LOG_FOLDER);
    TextList names;
    if (!os_list_folder(arena, folder, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        Bytes words;
        if (!os_read_file(arena, path_join(arena, folder, *name), 64 * MIB, &words, err) ||
            !words_require(job, words.data, manifest, err))
            return false;
    }
    return true;
}

static bool printed_require(const BuildJob *job, const char *printed, Manifest *manifest,
                            Error *err)
{
    Arena *arena = job->arena;
    TextList lines = text_split(arena, printed, '\n');
    FOR_EACH (Text, line, lines) {
        if (!strstr(*line, " -c ") && !strstr(*line, " /c "))
            continue;
        TextList words = flags_flattened(arena, flags_split(arena, *line));
        if (!cpu_require(job, flags_cpu_select(arena, words), manifest, err))
            return false;
    }
    return true;
}

bool wheel_tools_require_cpu(const BuildJob *job, const char *printed, Manifest *manifest,
                             Error *err)
{
    if (!logs_require(job, manifest, err) || !printed_require(job, printed, manifest, err))
        return fail_while(err, "could not accept the flags of the project's build; change them "
                               "with its own variables, or with `source.patches`");
    /* Compilers that ran side by side were noted in any order. */
    const Requirement *need = requirement_find(manifest->build.needs, "cpu", SHAPE_LIST);
    Requirement sorted = {"cpu", .shape = SHAPE_LIST};
    if (need) {
        text_list_add_all(job->arena, &sorted.list, need->list);
        text_list_sort(&sorted.list);
        requirement_set(job->arena, &manifest->build.needs, sorted);
    }
    return true;
}
