#include "audit/libraries.h"

#include "base/path.h"

#include <string.h>

/* The system's lists are short on purpose: a slim container has little more than libc. Windows'
 * names are in lower case. */
static const struct {
    BinaryFormat format;
    LibrarySource source;
    const char *patterns;
} known_libraries[] = {
    {BINARY_ELF, SOURCE_SYSTEM,
     "libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 "
     "libresolv.so.2 ld-linux*.so.* libgcc_s.so.1 libstdc++.so.6 libz.so.1 libc.so libc.musl-*"},
    {BINARY_ELF, SOURCE_PYTHON, "libpython3*"},
    {BINARY_ELF, SOURCE_TORCH, "libtorch.so libtorch_*.so libc10.so libc10_*.so libshm.so"},
    {BINARY_ELF, SOURCE_BESIDE_TORCH, "libgomp.so.1 libgomp-*.so.1 libiomp5.so libomp.so"},
    {BINARY_ELF, SOURCE_CUDA_DRIVER, "libcuda.so.1 libnvidia-ml.so.1"},
    {BINARY_ELF, SOURCE_CUDA_TOOLKIT,
     "libcudart.so.* libcublas.so.* libcublasLt.so.* libcudnn*.so.* libcufft.so.* libcurand.so.* "
     "libcusolver.so.* libcusparse*.so.* libnvrtc.so.* libnvJitLink.so.* libnccl.so.*"},
    {BINARY_ELF, SOURCE_ROCM,
     "libamdhip64.so* libhip*.so* libroc*.so* libhsa-runtime64.so* librccl.so* libMIOpen.so*"},
    {BINARY_ELF, SOURCE_SYCL,
     "libsycl*.so* libze_loader.so* libur_loader.so* libsvml.so libirng.so libimf.so "
     "libintlc.so* libmkl_sycl*.so*"},

    {BINARY_PE, SOURCE_SYSTEM,
     "api-ms-win-*.dll kernel32.dll ntdll.dll ucrtbase.dll msvcrt.dll advapi32.dll user32.dll "
     "shell32.dll shlwapi.dll ole32.dll oleaut32.dll ws2_32.dll bcrypt.dll bcryptprimitives.dll "
     "crypt32.dll dbghelp.dll psapi.dll userenv.dll version.dll winmm.dll"},
    {BINARY_PE, SOURCE_DEBUG_MSVC, "ucrtbased.dll vcruntime140*d.dll msvcp140*d.dll vcomp140d.dll"},
    {BINARY_PE, SOURCE_MSVC, "vcruntime140*.dll msvcp140*.dll vcomp140.dll concrt140.dll"},
    {BINARY_PE, SOURCE_PYTHON, "python3*.dll"},
    {BINARY_PE, SOURCE_TORCH, "torch.dll torch_*.dll c10.dll c10_*.dll shm.dll"},
    {BINARY_PE, SOURCE_BESIDE_TORCH, "libiomp5md.dll"},
    {BINARY_PE, SOURCE_CUDA_DRIVER, "nvcuda.dll nvml.dll"},
    {BINARY_PE, SOURCE_CUDA_TOOLKIT,
     "cudart64_*.dll cublas*64_*.dll cudnn*64_*.dll cufft64_*.dll curand64_*.dll cusolver64_*.dll "
     "cusparse64_*.dll nvrtc64_*.dll nvjitlink_*.dll"},
    {BINARY_PE, SOURCE_ROCM, "amdhip64*.dll hip*.dll libhip*.dll roc*.dll"},
    {BINARY_PE, SOURCE_SYCL,
     "sycl*.dll ze_loader.dll ur_loader.dll svml_dispmd.dll libmmd.dll libirngmd.dll"},

    {BINARY_MACHO, SOURCE_SYSTEM, "/usr/lib/* /System/Library/*"},
    {BINARY_MACHO, SOURCE_PYTHON, "*/libpython3*.dylib */Python.framework/*"},
    {BINARY_MACHO, SOURCE_TORCH, "@rpath/libtorch*.dylib @rpath/libc10.dylib @rpath/libshm.dylib"},
    {BINARY_MACHO, SOURCE_BESIDE_TORCH, "@rpath/libomp.dylib"},
};

static const char *comparable(Arena *arena, BinaryFormat format, const char *name)
{
    return format == BINARY_PE ? text_lower(arena, name) : name;
}

const AuditedFile *audit_library_file(const Audit *audit, const AuditedFile *file, const char *name)
{
    BinaryFormat format = file->binary.format;
    /* A name with a folder in it is opened as it stands, and so only on the builder's machine. */
    if (strchr(name, '/') && name[0] != '@')
        return NULL;
    name = comparable(audit->arena, format, path_name(name));
    FOR_EACH (const AuditedFile, other, audit->files)
        if (text_equal(other->name, name))
            return other;
    return NULL;
}

void audit_libraries_connect(Audit *audit)
{
    FOR_EACH (AuditedFile, file, audit->files)
        if (file->binary.format != BINARY_NONE)
            file->name = comparable(audit->arena, file->binary.format, path_name(file->path));
    FOR_EACH (const AuditedFile, file, audit->files) {
        FOR_EACH (Text, name, file->binary.needed) {
            const AuditedFile *library = audit_library_file(audit, file, *name);
            if (library && library != file)
                LIST_PUSH(audit->arena, &audit->files.items[library - audit->files.items].needed_by,
                          file);
        }
    }
}

static bool is_borrowed(const Audit *audit, BinaryFormat format, const char *name)
{
    static const char *const forms[] = {"lib%s.so", "lib%s.so.*", "%s.dll", "@rpath/lib%s.dylib",
                                        "@rpath/lib%s.*.dylib"};
    FOR_EACH (Text, library, audit->borrowable)
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            if (text_matches(name, text_format(audit->arena, forms[i],
                                               comparable(audit->arena, format, *library))))
                return true;
    return false;
}

LibrarySource audit_library_source(const Audit *audit, const AuditedFile *file, const char *name)
{
    BinaryFormat format = file->binary.format;
    name = comparable(audit->arena, format, name);
    if (audit_library_file(audit, file, name))
        return SOURCE_PACKAGE;
    if (is_borrowed(audit, format, name))
        return SOURCE_DEPENDENCY;
    for (size_t i = 0; i < COUNT_OF(known_libraries); i++)
        if (known_libraries[i].format == format &&
            text_matches_any(audit->arena, name, known_libraries[i].patterns))
            return known_libraries[i].source;
    return SOURCE_UNKNOWN;
}

const char *audit_needs_from(const Audit *audit, const AuditedFile *file, LibrarySource source)
{
    FOR_EACH (Text, name, file->binary.needed)
        if (audit_library_source(audit, file, *name) == source)
            return *name;
    return NULL;
}

static bool is_debug_build(const Audit *audit)
{
    const char *python = requirement_text(audit->declared, "python_abi");
    const Requirement *torch = requirement_find(audit->declared, "torch_debug", SHAPE_FLAG);
    return (python && strchr(python, 'd')) || (torch && torch->flag);
}

static bool has_binary_without_cuda(const Audit *audit)
{
    FOR_EACH (const AuditedFile, file, audit->files)
        if (file->fatbins.count == 0 && audit_needs_from(audit, file, SOURCE_TORCH) &&
            !audit_needs_from(audit, file, SOURCE_CUDA_DRIVER))
            return true;
    return false;
}

/* Either the build will require a GPU, or it has something else for a machine with none. */
static bool may_need_driver(const Audit *audit, const AuditedFile *file)
{
    const Requirement *cuda = requirement_find(audit->declared, "cuda", SHAPE_CUDA);
    bool is_for_torch = requirement_text(audit->declared, "torch_cuda") != NULL;
    if (file->loading != LOADS_ALWAYS)
        return true;
    if (!cuda)
        return is_for_torch || audit->options->is_foreign;
    return !cuda->cuda.optional || (is_for_torch && has_binary_without_cuda(audit));
}

/* How to do without the library, or NULL when the build's users will have it. */
static const char *remedy_for(const Audit *audit, const AuditedFile *file, LibrarySource source)
{
    bool is_alternative = file->loading == LOADS_ALTERNATIVE;
    bool is_foreign = audit->options->is_foreign;
    /* A foreign wheel cannot be linked again, and an install looks for the library. */
    bool may_need_openmp = audit_declares_torch(audit) || is_alternative || is_foreign;
    if (source == SOURCE_UNKNOWN || (source == SOURCE_BESIDE_TORCH && !may_need_openmp))
        return is_foreign ? "put it in the wheel, as auditwheel, delvewheel and delocate do"
                          : "link it statically, put it in the package, or name it in `borrows`";
    if ((source == SOURCE_ROCM || source == SOURCE_SYCL) && !is_alternative)
        return is_foreign ? "take the project's wheel for the CPU or for CUDA"
                          : "build for the CPU or for CUDA, or name the binary in `on_demand`";
    if (source == SOURCE_DEBUG_MSVC && !is_debug_build(audit))
        return "only Visual Studio has the debug runtime: compile with `/MD`, not `/MDd`";
    if (source == SOURCE_PYTHON && file->binary.format != BINARY_PE)
        return "do not link libpython: many interpreters have none, and each brings its symbols";
    if (source == SOURCE_CUDA_DRIVER && !may_need_driver(audit, file))
        return "a machine with no GPU has no driver: load it at run time, or require CUDA";
    return NULL;
}

bool audit_libraries(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (Text, name, file->binary.needed) {
        const char *remedy = remedy_for(audit, file, audit_library_source(audit, file, *name));
        if (remedy) {
            error_set(err, ERROR_OTHER, "it needs `%s`, which its users will not have", *name);
            error_hint(err, "%s", remedy);
            audit_fault_add(audit, file, err);
        }
    }
    return true;
}

static bool looks_beside_itself(Arena *arena, const Binary *binary)
{
    FOR_EACH (Text, path, binary->run_paths)
        if (text_matches_any(arena, *path,
                             "$ORIGIN $ORIGIN/ $ORIGIN/. ${ORIGIN} @loader_path @loader_path/"))
            return true;
    return binary->format == BINARY_PE;
}

bool audit_borrowing(Audit *audit, const AuditedFile *file, Error *err)
{
    Arena *arena = audit->arena;
    FOR_EACH (Text, name, file->binary.needed) {
        if (audit_library_source(audit, file, *name) != SOURCE_DEPENDENCY)
            continue;
        if (!looks_beside_itself(arena, &file->binary)) {
            error_set(err, ERROR_OTHER, "it borrows `%s`, and does not look in its own folder",
                      *name);
            return fail_with_hint(err, "link it with the rpath `%s`",
                                  file->binary.format == BINARY_ELF ? "$ORIGIN" : "@loader_path");
        }
        text_list_add_once(arena, &audit->borrows,
                           path_join(arena, path_parent(arena, file->path), path_name(*name)));
    }
    return true;
}
