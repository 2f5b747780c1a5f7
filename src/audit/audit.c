#include "audit/audit.h"

#include "audit/checks.h"
#include "audit/libraries.h"
#include "base/path.h"
#include "binary/fatbin.h"
#include "os/os.h"

static bool machine_check(Audit *audit, const AuditedFile *file, Error *err)
{
    static const char *const formats[] = {
        [BINARY_ELF] = "an ELF", [BINARY_PE] = "a PE", [BINARY_MACHO] = "a Mach-O"};
    const Binary *binary = &file->binary;
    if (!requirement_text(audit->needs, "os"))
        audit_set_text(audit, "os", binary->os);
    if (!requirement_text(audit->needs, "arch"))
        audit_set_text(audit, "arch", binary->arch);
    const char *os = requirement_text(audit->needs, "os");
    const char *arch = requirement_text(audit->needs, "arch");
    if (text_equal(os, binary->os) && text_equal(arch, binary->arch))
        return true;
    bool narrow = text_equal(binary->arch, "x86") || text_equal(binary->arch, "arm");
    error_set(err, ERROR_OTHER, "it is %s file for %s%s %s, and the build is for %s %s",
              formats[binary->format], narrow ? "32-bit " : "", binary->arch, binary->os, arch, os);
    return fail_with_hint(err, "compile it with a compiler for %s %s", arch, os);
}

static bool stack_check(Audit *audit, const AuditedFile *file, Error *err)
{
    (void)audit;
    if (!file->binary.executable_stack)
        return true;
    error_set(err, ERROR_OTHER,
              "it asks for an executable stack, which glibc 2.41 and SELinux refuse a library");
    return fail_with_hint(err, "link with `-z noexecstack`; the usual cause is an assembly file "
                               "with no `.note.GNU-stack` section");
}

static bool nif_check(Audit *audit, const AuditedFile *file, Error *err)
{
    if (!text_list_has(file->binary.exports, "nif_init") ||
        requirement_text(audit->declared, "nif"))
        return true;
    error_set(err, ERROR_OTHER, "it is a NIF, and the build does not require `nif`");
    return fail_with_hint(err, "require the version in the `erl_nif.h` that it is compiled with");
}

static bool contents_add(Audit *audit, const char *path, Bytes bytes, Error *err)
{
    if (binary_format(bytes) == BINARY_NONE)
        return !fatbin_starts(bytes) || audit_cuda_add_code(audit, path, bytes, err);
    AuditedFile file = {.path = path};
    if (!binary_read(audit->arena, bytes, requirement_text(audit->declared, "arch"),
                     BINARY_WITH_SYMBOLS, &file.binary, err))
        return false;
    if (text_equal(file.binary.arch, "cuda")) {
        error_set(err, ERROR_OTHER, "it is a bare cubin, whose GPUs qpkg does not measure");
        return fail_with_hint(err, "compile it with `nvcc -fatbin`; the driver loads either");
    }
    LIST_PUSH(audit->arena, &audit->files, file);
    text_list_add_all(audit->arena, &audit->exports, file.binary.exports);
    return audit_cuda_add_code(audit, path, bytes, err);
}

static bool file_add(Audit *audit, const char *folder, const char *path, Error *err)
{
    Bytes bytes;
    if (!os_map_file(path_join(audit->arena, folder, path), &bytes, err))
        return false;
    bool ok = contents_add(audit, path, bytes, err);
    os_unmap_file(bytes);
    return ok || fail_while(err, "`%s` fails the audit", path);
}

static bool file_check(Audit *audit, const AuditedFile *file, Error *err)
{
    static AuditCheck *const checks[] = {
        machine_check,          stack_check,     audit_run_paths, audit_libraries,
        audit_runtime_versions, audit_torch,     audit_python,    audit_cuda_runtime,
        audit_host_imports,     audit_borrowing, nif_check,
    };
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if (!checks[i](audit, file, err))
            return fail_while(err, "`%s` fails the audit", file->path);
    return true;
}

/* A declared runtime version only limits what a binary may need, so it is left out. Measuring puts
 * back what is needed. */
static Requirements without_runtime_versions(Arena *arena, Requirements declared)
{
    Requirements rest = {0};
    FOR_EACH (const Requirement, need, declared)
        if (!text_matches_any(arena, need->key, "glibc glibcxx macos msvc_runtime"))
            LIST_PUSH(arena, &rest, *need);
    return rest;
}

static void sort_without_repeats(TextList *list)
{
    text_list_sort(list);
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (kept == 0 || !text_equal(list->items[kept - 1], list->items[i]))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

bool audit_build(Arena *arena, const char *folder, const AuditOptions *options, Manifest *manifest,
                 Error *err)
{
    (void)options;
    Audit audit = {.arena = arena,
                   .declared = manifest->build.needs,
                   .needs = without_runtime_versions(arena, manifest->build.needs),
                   .borrowable = manifest->build.borrows};
    manifest->build.borrows = (TextList){0};
    FOR_EACH (const PackageFile, file, manifest->files)
        if (!file_add(&audit, folder, file->path, err))
            return false;
    if (audit.files.count == 0 && !audit.first_gpu_file)
        return true;
    text_list_sort(&audit.exports);
    FOR_EACH (const AuditedFile, file, audit.files)
        if (!file_check(&audit, file, err))
            return false;
    if (!audit_cuda_finish(&audit, err))
        return false;
    sort_without_repeats(&audit.imports.libraries);
    sort_without_repeats(&audit.imports.symbols);
    manifest->build.needs = audit.needs;
    manifest->build.borrows = audit.borrows;
    manifest->imports = audit.imports;
    return true;
}
