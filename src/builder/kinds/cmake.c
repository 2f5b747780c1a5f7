/* The kind `cmake`: builds a CMake project, and installs it as the package. */
#include "builder/kinds/kinds.h"

#include "base/path.h"
#include "builder/toolchain/cpu.h"
#include "builder/toolchain/flags.h"
#include "builder/toolchain/flags_cpu.h"
#include "builder/toolchain/parallel.h"
#include "builder/toolchain/setup.h"
#include "builder/toolchain/torch.h"
#include "format/cmake.h"

#include <string.h>

extern const NamedFiles cmake_files;

/* CMake describes its targets here, with any generator, if it finds the query. */
#define FILE_API "build/.cmake/api/v1"
/* That leaves out custom commands, which only a trace shows. */
#define TRACE_NAME "trace.json"

static void setting_add(Arena *arena, OsCommand *command, const char *name, const char *value)
{
    LIST_PUSH(arena, &command->arguments, text_format(arena, "-D%s=%s", name, value));
}

static void list_add(Arena *arena, OsCommand *command, const char *name, TextList values)
{
    setting_add(arena, command, name, text_join(arena, values, ";"));
}

/* With no cell, CMake finds the user's compilers as it always does. */
static bool plain_add(const BuildJob *job, OsCommand *command, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    Cc cc;
    if (!cc_find(job, &cc, err) || !cpu_require_default(job, &cc, manifest, err))
        return false;
    manifest->toolchain = cc.name;
    if (!job->cell && job->environment->python) {
        setting_add(arena, command, "Python_EXECUTABLE", job->environment->python);
        setting_add(arena, command, "Python3_EXECUTABLE", job->environment->python);
    }
    if (!job->cell || !setup_program(job, job->cell->compiler, "zig"))
        return true;
    setting_add(arena, command, "CMAKE_TOOLCHAIN_FILE",
                path_join(arena, job->work, "cmake/zig.cmake"));
    TEXT_LIST_ADD(arena, &command->variables, text_format(arena, "QPKG_ZIG=%s", cc.words.items[0]),
                  text_format(arena, "QPKG_TARGET=%s", job->cell->target));
    return true;
}

static void cuda_add(const BuildJob *job, const TorchSettings *torch, OsCommand *command)
{
    Arena *arena = job->arena;
    TextList flags = nvcc_object_options(arena, &torch->nvcc, "unit");
    text_list_add_prefixed(arena, &flags, "-D", torch->cuda_defines);
    setting_add(arena, command, "CMAKE_CUDA_COMPILER", torch->nvcc.program);
    if (torch->nvcc_host.count)
        setting_add(arena, command, "CMAKE_CUDA_HOST_COMPILER", torch->cxx.words.items[0]);
    setting_add(arena, command, "CMAKE_CUDA_ARCHITECTURES", "OFF");
    setting_add(arena, command, "CMAKE_CUDA_RUNTIME_LIBRARY", "None");
    list_add(arena, command, "QPKG_CUDA_FLAGS", flags);
    /* CMake links a trial program, and NVIDIA's wheels have no `lib64` for nvcc to find. */
    LIST_PUSH(arena, &command->variables,
              text_format(arena, "LIBRARY_PATH=%s", text_join(arena, torch->library_folders, ":")));
}

static bool torch_add(const BuildJob *job, OsCommand *command, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    TorchSettings torch;
    if (!torch_settings_find(job, &torch, manifest, err))
        return false;
    list_add(arena, command, "CMAKE_CXX_COMPILER", torch.cxx.words);
    if (job->cell)
        setting_add(arena, command, "CMAKE_C_COMPILER",
                    torch.is_msvc ? torch.cxx.words.items[0]
                                  : setup_program(job, job->cell->compiler, "gcc"));
    setting_add(arena, command, "Torch_DIR", path_join(arena, job->work, "cmake"));
    setting_add(arena, command, "Python_EXECUTABLE", job->environment->python);
    setting_add(arena, command, "Python3_EXECUTABLE", job->environment->python);
    setting_add(arena, command, "QPKG_MODULE_SUFFIX", torch.module_suffix);
    setting_add(arena, command, "QPKG_TORCH_VERSION", job->host->torch);
    setting_add(arena, command, "QPKG_TORCH_STANDARD", torch.standard);
    list_add(arena, command, "QPKG_TORCH_INCLUDE", torch.include);
    list_add(arena, command, "QPKG_TORCH_DEFINES", torch.defines);
    list_add(arena, command, "QPKG_TORCH_FOLDERS", torch.library_folders);
    list_add(arena, command, "QPKG_TORCH_LIBRARIES",
             torch_libraries(job, &torch, job->recipe.uses_cuda));
    if (job->recipe.uses_cuda)
        cuda_add(job, &torch, command);
    return true;
}

/* A cell's CMake and Ninja are pinned. */
static bool cmake_start(const BuildJob *job, OsCommand *command, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = NULL;
    if (job->cell && !setup_cmake(job, &folder, err))
        return false;
    const char *cmake =
        os_find_program(arena, folder ? path_join(arena, folder, "cmake") : "cmake");
    const char *ninja =
        os_find_program(arena, folder ? path_join(arena, folder, "ninja") : "ninja");
    if (!cmake) {
        error_set(err, ERROR_OTHER, "there is no `cmake`");
        return fail_with_hint(err, "install it, or give `--cell`, which brings its own");
    }
    TEXT_LIST_ADD(arena, &command->arguments, cmake, "-S", job_source_folder(job), "-B", "build",
                  "--no-warn-unused-cli", "-C", "cmake/settings.cmake");
    if (ninja)
        TEXT_LIST_ADD(arena, &command->arguments, "-G", "Ninja",
                      text_format(arena, "-DCMAKE_MAKE_PROGRAM=%s", ninja));
    return os_create_file_with_folders(arena,
                                       path_join(arena, job->work, FILE_API "/query/codemodel-v2"),
                                       bytes_of(""), err) &&
           os_create_files(arena, path_join(arena, job->work, "cmake"), cmake_files, err);
}

static bool targets_require_cpu(const BuildJob *job, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    const char *reply = path_join(arena, job->work, FILE_API "/reply");
    TextList names;
    if (!os_list_folder(arena, reply, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        Bytes bytes;
        CmakeTarget target;
        if (!text_starts_with(*name, "target-"))
            continue;
        if (!os_read_file(arena, path_join(arena, reply, *name), 64 * MIB, &bytes, err) ||
            !cmake_target_parse(arena, bytes, &target, err))
            return fail_while(err, "could not read CMake's `%s`", *name);
        if (!cpu_require(job, flags_split(arena, text_join(arena, target.flags, " ")), manifest,
                         err))
            return fail_while(err, "could not accept the flags of CMake's target `%s`",
                              target.name);
    }
    return true;
}

static bool commands_require_cpu(const BuildJob *job, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    Bytes trace;
    TextList words;
    if (!os_read_file(arena, path_join(arena, job->work, TRACE_NAME), 1024 * MIB, &trace, err) ||
        !cmake_trace_commands(arena, trace.data, &words, err))
        return false;
    return cpu_require(job, flags_cpu_select(arena, words), manifest, err) ||
           fail_while(err, "could not accept the flags of a custom command of CMake's");
}

static bool cmake_run(const BuildJob *job, const OsCommand *command, const char *what, Error *err)
{
    return job_run(job, command, what, NULL, err) ||
           fail_with_hint(err, "CMake sees only the files that `source.files` names");
}

static bool project_build(const BuildJob *job, const char *folder, Manifest *manifest, Error *err)
{
    Arena *arena = job->arena;
    OsCommand configure = {0};
    size_t jobs;
    if (!parallel_job_count(job, &jobs, err) || !cmake_start(job, &configure, err) ||
        !(job->recipe.uses_torch ? torch_add : plain_add)(job, &configure, manifest, err))
        return false;
    /* A compiler can be given with arguments, which no target lists among its flags. */
    FOR_EACH (Text, option, job->recipe.cmake_options)
        if (text_matches(*option, "*CMAKE_*_COMPILER*=*") &&
            !cpu_require(job, flags_split(arena, strchr(*option, '=') + 1), manifest, err))
            return false;
    text_list_add_all(arena, &configure.arguments, job->recipe.cmake_options);
    TEXT_LIST_ADD(arena, &configure.arguments, "--trace-expand", "--trace-format=json-v1",
                  "--trace-redirect=" TRACE_NAME);
    const char *cmake = configure.arguments.items[0];
    OsCommand build = {.variables = configure.variables}, install = build;
    build.arguments = TEXT_LIST(cmake, "--build", "build", "--config", "Release", "--parallel",
                                text_format(arena, "%zu", jobs));
    install.arguments =
        TEXT_LIST(cmake, "--install", "build", "--config", "Release", "--prefix", folder);
    if (!cmake_run(job, &configure, "configuring with CMake", err) ||
        !targets_require_cpu(job, manifest, err) || !commands_require_cpu(job, manifest, err) ||
        !cmake_run(job, &build, "building with CMake", err) ||
        !job_run(job, &install, "installing with CMake", NULL, err))
        return false;
    if (os_look(path_join(arena, job->work, "build/install_manifest.txt")).size)
        return true;
    error_set(err, ERROR_OTHER, "the CMake project installs nothing");
    return fail_with_hint(err, "its `install(... DESTINATION FOLDER)` rules fill the package");
}

const Kind kind_cmake = {.compile = project_build, .reads_variables = true};
