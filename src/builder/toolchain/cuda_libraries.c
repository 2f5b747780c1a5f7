#include "builder/toolchain/cuda_libraries.h"

#include "base/path.h"

#include <string.h>

#define NVIDIA_LIBRARIES                                                                           \
    "libcudart.so.* libcublas*.so.* libcufft*.so.* libcusparse*.so.* libcurand.so.* "              \
    "libcusolver*.so.* libnvrtc.so.* libnvJitLink.so.* libcudnn*.so.* libnccl.so.*"

/* A script for the linker, so that a binary needs the library only if it calls it. Projects name
 * cuRAND and the driver out of habit, and their users may have neither. */
static bool link_make(Arena *arena, const char *path, const char *library, Error *err)
{
    const char *script = text_format(arena, "INPUT(AS_NEEDED(\"%s\"))\n", library);
    return os_create_file_with_folders(arena, path, bytes_of(script), err);
}

static bool links_make(Arena *arena, const char *from, const char *folder, Error *err)
{
    TextList names = os_folder_names(arena, from);
    FOR_EACH (Text, name, names) {
        if (!text_matches_any(arena, *name, NVIDIA_LIBRARIES))
            continue;
        const char *stem = text_slice(arena, *name, (size_t)(strstr(*name, ".so.") - *name));
        const char *link = text_format(arena, "%s/%s.so", folder, stem);
        const char *target = path_join(arena, from, *name);
        if (os_is_file(target) && !os_is_file(link) && !link_make(arena, link, target, err))
            return false;
    }
    return true;
}

/* Each word that is spelled as the driver's functions are. One too many does no harm in a stub. */
static TextList driver_functions(Arena *arena, const char *header)
{
    TextList names = {0};
    while (*header) {
        size_t length = strspn(header, LETTERS DIGITS "_");
        if (text_starts_with(header, "cu") && header[2] >= 'A' && header[2] <= 'Z') {
            const char *name = text_slice(arena, header, length);
            /* Macros add these, for code with a default stream in each thread. */
            TEXT_LIST_ADD(arena, &names, name, text_format(arena, "%s_ptds", name),
                          text_format(arena, "%s_ptsz", name));
        }
        header += length ? length : 1;
    }
    text_list_sort(&names);
    return names;
}

static Bytes stub_source(Arena *arena, TextList include)
{
    const char *header = NULL, *last = NULL;
    FOR_EACH (Text, folder, include)
        if (!header)
            header = os_file_contents(arena, path_join(arena, *folder, "cuda.h"), 16 * MIB).data;
    TextList names = driver_functions(arena, header ? header : "");
    Buffer source = {.arena = arena};
    buffer_add_text(&source, ".section .note.GNU-stack,\"\",%progbits\n.text\n");
    FOR_EACH (Text, name, names) {
        if (!text_equal(*name, last))
            buffer_format(&source, ".globl %s\n.type %s,%%function\n%s: nop\n", *name, *name,
                          *name);
        last = *name;
    }
    return buffer_bytes(&source);
}

static bool driver_stub_make(const BuildJob *job, const Cc *cc, TextList include,
                             const char *folder, Error *err)
{
    Arena *arena = job->arena;
    const char *source = path_join(arena, job->work, "cuda-driver.s");
    const char *stub = path_join(arena, folder, "stubs/libcuda.so");
    OsCommand command = {.arguments = cc_library_command(arena, cc, "libcuda.so.1")};
    TEXT_LIST_ADD(arena, &command.arguments, "-nostdlib", source, "-o", stub);
    return os_create_file_with_folders(arena, source, stub_source(arena, include), err) &&
           job_run(job, &command, "making a stub of NVIDIA's driver", NULL, err) &&
           link_make(arena, path_join(arena, folder, "libcuda.so"), stub, err);
}

bool cuda_libraries_make(const BuildJob *job, const Cc *cc, TextList folders, TextList include,
                         const char **folder, Error *err)
{
    Arena *arena = job->arena;
    *folder = path_join(arena, job->work, "cuda-libraries");
    if (!os_make_folders(path_join(arena, *folder, "stubs"), err))
        return false;
    FOR_EACH (Text, from, folders)
        if (!links_make(arena, *from, *folder, err))
            return false;
    return driver_stub_make(job, cc, include, *folder, err);
}
