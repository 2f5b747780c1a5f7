#include "builder/toolchain/cross.h"

#include "base/path.h"
#include "binary/binary.h"

extern const NamedFiles cross_files;

/* Those that ci/cells/exceptions.cpp stands in for. */
#define GUARDED_FUNCTIONS                                                                          \
    "aoti_torch_check aoti_torch_library_impl torch_library_impl torch_library_impl_v2 "           \
    "torch_parallel_for"

bool cross_compiler_find(const BuildJob *job, TorchSettings *torch, Error *err)
{
    if (!cc_find_cxx(job, &torch->cxx, err))
        return false;
    /* zig takes `-O2` for leave to drop assertions, which torch's own build keeps. */
    LIST_PUSH(job->arena, &torch->cxx.words, "-UNDEBUG");
    return true;
}

/* The C functions of the cell's torch. A library imports only those that it calls, and one that
 * calls anything else of torch's does not link. */
static bool functions_list(Arena *arena, TextList folders, TextList *functions, Error *err)
{
    const char *path = NULL;
    FOR_EACH (Text, folder, folders)
        if (!path || !os_is_file(path))
            path = path_join(arena, *folder, "libtorch_cpu.so");
    Bytes bytes;
    Binary binary;
    if (!path)
        return fail(err, "the cell's torch has no libraries");
    if (!os_map_file(path, &bytes, err))
        return false;
    bool ok = binary_read(arena, bytes, NULL, BINARY_WITH_SYMBOLS, &binary, err);
    os_unmap_file(bytes);
    if (!ok)
        return fail_while(err, "could not read `%s`", path);
    FOR_EACH (Text, name, binary.exports)
        if (text_starts_with(*name, "aoti_torch_") || text_starts_with(*name, "torch_"))
            LIST_PUSH(arena, functions, *name);
    text_list_sort(functions);
    return true;
}

static bool guard_compile(const BuildJob *job, TorchSettings *torch, const char *folder, Error *err)
{
    Arena *arena = job->arena;
    OsCommand command = {.folder = folder};
    TextList *arguments = &command.arguments;
    text_list_add_all(arena, arguments, torch->cxx.words);
    TEXT_LIST_ADD(arena, arguments, "-c", "-O2", "-fPIC", "-std=c++17", "-fvisibility=hidden",
                  "exceptions.cpp", "-o", "exceptions.o");
    text_list_add_prefixed(arena, arguments, "-D", torch->defines);
    FOR_EACH (Text, include, torch->include)
        TEXT_LIST_ADD(arena, arguments, "-isystem", *include);
    LIST_PUSH(arena, &torch->cross_inputs, path_join(arena, folder, "exceptions.o"));
    return os_create_files(arena, folder, cross_files, err) &&
           job_compile(job, &command, "exceptions.cpp", err);
}

bool cross_inputs_make(const BuildJob *job, TorchSettings *torch, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = path_join(arena, job->work, "cross");
    RecipeImport import = {.library = "torch_cpu"};
    Cc cc;
    if (!guard_compile(job, torch, folder, err) || !cc_find(job, &cc, err) ||
        !functions_list(arena, torch->library_folders, &import.functions, err) ||
        !cc_add_stub(job, &cc, &import, folder, &torch->cross_inputs, err))
        return false;
    /* Its runtime is its own whatever the process has loaded, and it lacks no symbol. */
    if (text_equal(cc.os, "linux"))
        TEXT_LIST_ADD(arena, &torch->cross_inputs, "-Wl,-Bsymbolic", "-Wl,-z,defs");
    torch->library_folders = (TextList){0};
    TextList guarded = text_split(arena, GUARDED_FUNCTIONS, ' ');
    FOR_EACH (Text, name, guarded)
        LIST_PUSH(arena, &torch->defines, text_format(arena, "%s=qpkg_%s", *name, *name));
    return true;
}
