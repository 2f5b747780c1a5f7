#include "builder/toolchain/torch.h"

#include "base/path.h"
#include "builder/narrow.h"
#include "builder/requirements.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/cross.h"
#include "builder/toolchain/cuda_libraries.h"
#include "builder/toolchain/msvc.h"
#include "builder/toolchain/setup.h"
#include "probe/facts.h"
#include "solve/fit.h"

#include <inttypes.h>
#include <string.h>

#define OUTPUT_MARK "qpkg: "

/* Before 2.9, pybind11 shares torch's types only with modules that repeat these three macros. */
static const char script[] =
    "import sys, sysconfig, torch\n"
    "facts = [sysconfig.get_path('include'), sysconfig.get_config_var('EXT_SUFFIX'), "
    "sys.base_prefix]\n"
    "for name in 'COMPILER_TYPE', 'STDLIB', 'BUILD_ABI':\n"
    "    value = getattr(torch._C, '_PYBIND11_' + name, None)\n"
    "    facts += [] if value is None else ['PYBIND11_%s=\"%s\"' % (name, value)]\n"
    "sys.stdout.buffer.write(('" OUTPUT_MARK "' + '\\n'.join(facts)).encode())\n";

static bool is_windows(const BuildJob *job)
{
    return text_equal(job->host->os, "windows");
}

/* Whether the build will run on this machine's processor or GPU does not matter here. */
static Mismatch torch_mismatch(const BuildJob *job)
{
    Requirements all = job->cell ? requirements_for_cell(job->arena, &job->recipe, job->cell)
                                 : job->recipe.build.needs;
    Build ties = {0};
    FOR_EACH (const Requirement, need, all)
        if (text_starts_with(need->key, "torch") || text_starts_with(need->key, "python"))
            LIST_PUSH(job->arena, &ties.needs, *need);
    FitChecker checker = fit_checker_make(job->arena, job->host);
    return fit_check(&checker, &ties);
}

/* Without a cell, an optional CUDA part is built only where there is something to build it for. */
static bool own_recipe_narrow(BuildJob *job, Error *err)
{
    const Recipe whole = job->recipe;
    CudaCode gpus = {0};
    if (whole.uses_cuda && job->host->torch_cuda && !nvcc_own_gpus(job, &gpus, err))
        return false;
    bool has_gpus = gpus.sm.count || gpus.ptx.count;
    if (whole.needs_gpu && whole.has_gpu_code && !has_gpus)
        return true;
    job->recipe = narrow_recipe(job->arena, &whole, has_gpus || whole.needs_gpu ? &gpus : NULL);
    if (job->recipe.uses_cuda || !whole.uses_cuda)
        return true;
    const char *reason = !job->host->torch_cuda ? "this torch has no CUDA"
                         : has_gpus ? "the `gpus` of its extensions name none of the GPUs in hand"
                                    : "there is neither a GPU nor a TORCH_CUDA_ARCH_LIST";
    if (whole.needs_gpu) {
        error_set(err, ERROR_OTHER, "%s", reason);
        return fail_with_hint(err, "name one of those in TORCH_CUDA_ARCH_LIST, or give `--cell`");
    }
    event_emit(job->events, EVENT_NOTE, "its CUDA part is left out, since %s", reason);
    return true;
}

bool torch_prepare(BuildJob *job, Error *err)
{
    const char *label = job->environment->label, *lack = NULL;
    if (job->cell)
        job->recipe = requirements_cell_recipe(job->arena, &job->recipe, job->cell);
    else if (job->host->torch && !own_recipe_narrow(job, err))
        return false;
    if (!job->host->torch)
        lack = "needs torch, which is not there";
    else if (job->recipe.uses_cuda && !job->host->torch_cuda)
        lack = "uses CUDA, and this torch has none";
    else if (torch_mismatch(job).fact)
        lack = torch_mismatch(job).reason;
    if (!lack)
        return !is_windows(job) || msvc_enter(job, err);
    error_set(err, ERROR_OTHER, "in the environment `%s`, it %s", label ? label : "in hand", lack);
    return fail_with_hint(
        err, job->cell
                 ? "the matrix says something else of this torch than its files do"
                 : "name another with `--python`, or give `--cell`, which brings its own torch");
}

static void folder_add(Arena *arena, TextList *folders, const char *parent, const char *name)
{
    const char *folder = os_real_path(arena, path_join(arena, parent, name));
    if (folder && os_is_folder(folder))
        text_list_add_once(arena, folders, folder);
}

static bool python_settings_add(const BuildJob *job, TorchSettings *torch, Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = {.arguments = TEXT_LIST(job->environment->python, "-c", script)};
    OsOutcome outcome;
    if (!job_run(job, &command, "importing torch", &outcome, err))
        return false;
    const char *answer = strstr(outcome.output, OUTPUT_MARK);
    TextList facts = text_split(arena, answer ? answer + strlen(OUTPUT_MARK) : "", '\n');
    if (facts.count < 3 || !os_is_file(path_join(arena, facts.items[0], "Python.h"))) {
        error_set(err, ERROR_OTHER, "`%s` has no `Python.h`", job->environment->python);
        return fail_with_hint(err,
                              "install its headers, as Debian's python3-dev, or give `--cell`");
    }
    folder_add(arena, &torch->include, facts.items[0], ".");
    torch->module_suffix = facts.items[1];
    if (torch->is_msvc)
        folder_add(arena, &torch->library_folders, facts.items[2], "libs");
    text_list_add_all(arena, &torch->defines, text_list_from(facts, 3));
    return true;
}

static bool cxx_find(const BuildJob *job, TorchSettings *torch, Error *err)
{
    Cc *cxx = &torch->cxx;
    torch->is_msvc = is_windows(job);
    if (cell_is_cross(job->cell))
        return cross_compiler_find(job, torch, err);
    if (!torch->is_msvc && !job->cell)
        return cc_find_own(job, "CXX", "c++", cxx, err);
    const char *program =
        torch->is_msvc ? msvc_program(job, "cl") : setup_program(job, job->cell->compiler, "g++");
    if (!program) {
        error_set(err, ERROR_OTHER, "the C++ compiler is missing");
        return fail_with_hint(
            err, "unset QPKG_TOOLCHAINS, or run `ci/toolchains gcc` in qpkg's sources");
    }
    *cxx = (Cc){.os = job->host->os};
    LIST_PUSH(job->arena, &cxx->words, program);
    return job_ask_version(job, cxx->words, torch->is_msvc ? NULL : "--version", &cxx->name, err);
}

/* The toolkit's headers come before those of NVIDIA's wheels, to match its compiler. */
static bool cuda_find(const BuildJob *job, TorchSettings *torch, Error *err)
{
    Arena *arena = job->arena;
    const char *top;
    if (job->cell || torch->is_msvc)
        TEXT_LIST_ADD(arena, &torch->nvcc_host, "-ccbin", torch->cxx.words.items[0]);
    if (!nvcc_find(job, &torch->nvcc, err) ||
        !nvcc_ask_top(job, &torch->nvcc, torch->nvcc_host, &top, err))
        return false;
    if (!text_equal(top, "/usr")) {
        folder_add(arena, &torch->include, top, "include");
        folder_add(arena, &torch->include, top, "include/cccl");
        folder_add(arena, &torch->library_folders, top, torch->is_msvc ? "lib/x64" : "lib");
        folder_add(arena, &torch->library_folders, top, "lib64");
    }
    TEXT_LIST_ADD(arena, &torch->cuda_defines, "__CUDA_NO_HALF_OPERATORS__",
                  "__CUDA_NO_HALF_CONVERSIONS__", "__CUDA_NO_BFLOAT16_CONVERSIONS__",
                  "__CUDA_NO_HALF2_OPERATORS__");
    return true;
}

/* Each `include` lies beside its `lib`: in torch's wheel, in NVIDIA's, and in a conda prefix. */
static void torch_folders_add(const BuildJob *job, TorchSettings *torch)
{
    Arena *arena = job->arena;
    TextList folders = torch_library_folders(arena, job->environment),
             later = torch->library_folders;
    torch->library_folders = (TextList){0};
    FOR_EACH (Text, folder, folders) {
        const char *parent = path_parent(arena, *folder);
        if (!job->recipe.uses_cuda && strstr(parent, "/nvidia/"))
            continue;
        folder_add(arena, &torch->library_folders, *folder, ".");
        folder_add(arena, &torch->include, parent, "include");
        folder_add(arena, &torch->include, parent, "include/torch/csrc/api/include");
    }
    text_list_add_all(arena, &torch->library_folders, later);
}

/* They come first, so that no toolkit that happens to lie on this machine is linked. */
static bool cuda_libraries_add(const BuildJob *job, TorchSettings *torch, Error *err)
{
    TextList later = torch->library_folders;
    if (!job->recipe.uses_cuda || torch->is_msvc)
        return true;
    if (!cuda_libraries_make(job, &torch->cxx, later, torch->include, &torch->cuda_libraries, err))
        return false;
    torch->library_folders = (TextList){0};
    LIST_PUSH(job->arena, &torch->library_folders, torch->cuda_libraries);
    text_list_add_all(job->arena, &torch->library_folders, later);
    return true;
}

static const char *version_macro(Arena *arena, const char *version, int digits)
{
    return text_format(arena, "0x%02" PRIx64 "%02" PRIx64 "%0*d",
                       (uint64_t)numbers_part(version, 0), (uint64_t)numbers_part(version, 1),
                       digits - 4, 0);
}

static void defines_add(const BuildJob *job, TorchSettings *torch)
{
    Arena *arena = job->arena;
    const char *stable = requirement_text(job->recipe.build.needs, "torch_stable");
    const char *abi3 = requirement_text(job->recipe.build.needs, "python_abi3");
    Flag abi = job->host->torch_cxx11_abi;
    TEXT_LIST_ADD(
        arena, &torch->defines,
        stable ? text_format(arena, "TORCH_TARGET_VERSION=%s", version_macro(arena, stable, 16))
               : "TORCH_API_INCLUDE_EXTENSION_H");
    /* An extension for the CPU may lie beside those for CUDA, so each says this for itself. */
    if (stable && job->recipe.uses_cuda && !job->recipe.extensions.count)
        TEXT_LIST_ADD(arena, &torch->defines, "USE_CUDA");
    if (abi3) {
        TEXT_LIST_ADD(arena, &torch->defines,
                      text_format(arena, "Py_LIMITED_API=%s", version_macro(arena, abi3, 8)));
        torch->module_suffix = torch->is_msvc ? ".pyd" : ".abi3.so";
    }
    if (abi != FLAG_UNKNOWN)
        TEXT_LIST_ADD(arena, &torch->defines,
                      text_format(arena, "_GLIBCXX_USE_CXX11_ABI=%d", abi == FLAG_TRUE));
}

/* torch's checks put `__FILE__` in the binary. The options lie in a file because nvcc would split
 * them at a space. */
static bool path_flags_write(const BuildJob *job, TorchSettings *torch, Error *err)
{
    Arena *arena = job->arena;
    Buffer text = {.arena = arena};
    TextList folders = TEXT_LIST(job->work);
    text_list_add_all(arena, &folders, torch->include);
    FOR_EACH (Text, folder, folders)
        LIST_PUSH(arena, &torch->path_options,
                  text_format(arena, torch->is_msvc ? "/d1trimfile:%s" : "-ffile-prefix-map=%s=.",
                              *folder));
    FOR_EACH (Text, option, torch->path_options)
        buffer_format(&text, "\"%s\"\n", *option);
    torch->path_flags = path_join(arena, job->work, "paths.rsp");
    return os_create_file_with_folders(arena, torch->path_flags, buffer_bytes(&text), err);
}

bool torch_settings_find(const BuildJob *job, TorchSettings *torch, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    bool is_cross = cell_is_cross(job->cell);
    *torch =
        (TorchSettings){.standard = numbers_compare(job->host->torch, "2.12") >= 0 ? "20" : "17"};
    if (!cxx_find(job, torch, err) || (job->recipe.uses_cuda && !cuda_find(job, torch, err)))
        return false;
    torch_folders_add(job, torch);
    /* The headers of this Python are for this platform alone. */
    if (!cuda_libraries_add(job, torch, err) ||
        (!is_cross && !python_settings_add(job, torch, err)))
        return false;
    defines_add(job, torch);
    if (is_cross && !cross_inputs_make(job, torch, err))
        return false;
    manifest->toolchain =
        text_format(arena, "%s; torch %s", nvcc_add_name(arena, &torch->nvcc, torch->cxx.name),
                    job->host->torch);
    if (job->recipe.has_gpu_code && !job->cell)
        requirement_set(arena, &manifest->build.needs,
                        (Requirement){"cuda", SHAPE_CUDA, .cuda = torch->nvcc.code});
    return path_flags_write(job, torch, err) &&
           (torch->is_msvc || cpu_require_default(job, &torch->cxx, manifest, err));
}

/* NVIDIA's wheels have the runtime only under its full name. */
static const char *cuda_runtime_name(Arena *arena, const TorchSettings *torch)
{
    int64_t major = numbers_part(torch->nvcc.version, 0);
    return torch->is_msvc
               ? "cudart"
               : text_format(arena, ":libcudart.so.%" PRId64 "%s", major, major == 11 ? ".0" : "");
}

TextList torch_libraries(const BuildJob *job, const TorchSettings *torch, bool uses_cuda)
{
    Arena *arena = job->arena;
    bool is_stable = requirement_text(job->recipe.build.needs, "torch_stable");
    TextList names = TEXT_LIST("torch_cpu"), arguments = {0};
    if (cell_is_cross(job->cell))
        return torch->cross_inputs;
    if (!is_stable)
        TEXT_LIST_ADD(arena, &names, "c10", "torch_python");
    if (uses_cuda)
        TEXT_LIST_ADD(arena, &names, "torch_cuda");
    if (uses_cuda && !is_stable)
        TEXT_LIST_ADD(arena, &names, "c10_cuda");
    if (uses_cuda)
        TEXT_LIST_ADD(arena, &names, cuda_runtime_name(arena, torch));
    FOR_EACH (Text, name, names)
        LIST_PUSH(arena, &arguments, text_format(arena, torch->is_msvc ? "%s.lib" : "-l%s", *name));
    return arguments;
}
