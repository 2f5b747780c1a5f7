#include "audit/audit.h"

#include "audit/checks.h"
#include "audit/libraries.h"
#include "audit/on_demand.h"
#include "audit/run_paths.h"
#include "base/path.h"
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

/* A program hands a code object to the GPU's driver, which takes it or not. */
static bool is_code_object(const Binary *binary)
{
    return text_equal(binary->arch, "cuda") || text_equal(binary->arch, "amdgpu");
}

static bool contents_add(Audit *audit, const char *path, Bytes bytes, Error *err)
{
    bool is_binary = binary_format(bytes) != BINARY_NONE;
    if (!is_binary && !fatbin_starts(bytes))
        return true;
    AuditedFile file = {.path = path};
    if (is_binary && !binary_read(audit->arena, bytes, requirement_text(audit->declared, "arch"),
                                  BINARY_WITH_SYMBOLS, &file.binary, err))
        return false;
    if (is_code_object(&file.binary) &&
        (audit->options->is_foreign || on_demand_names(audit, path))) {
        LIST_PUSH(audit->arena, &audit->files, (AuditedFile){path, .loading = LOADS_ALTERNATIVE});
        return true;
    }
    if (text_equal(file.binary.arch, "cuda")) {
        error_set(err, ERROR_OTHER, "it is a bare cubin, whose GPUs qpkg does not measure");
        return fail_with_hint(err, "compile it with `nvcc -fatbin`; the driver loads either");
    }
    file.fatbins = fatbin_find_all(audit->arena, bytes);
    if (!is_binary && file.fatbins.count == 0)
        return fail(err, "it is a damaged or empty fatbin");
    LIST_PUSH(audit->arena, &audit->files, file);
    text_list_add_all(audit->arena, &audit->exports, file.binary.exports);
    return true;
}

static bool files_add(Audit *audit, const char *folder, PackageFiles files, Error *err)
{
    FOR_EACH (const PackageFile, file, files) {
        Bytes bytes;
        if (!os_map_file(path_join(audit->arena, folder, file->path), &bytes, err))
            return false;
        if (!contents_add(audit, file->path, bytes, err))
            faults_add(audit->arena, &audit->faults, file->path, err);
        os_unmap_file(bytes);
    }
    text_list_sort(&audit->exports);
    return true;
}

static void file_check(Audit *audit, const AuditedFile *file)
{
    static const struct {
        AuditCheck *run;
        bool is_for_alternatives; /* it requires nothing of the host */
    } checks[] = {
        {stack_check, true},         {audit_run_paths, true},
        {audit_libraries, true},     {audit_vendored_libraries, true},
        {audit_driver_calls, true},  {audit_runtime_versions, false},
        {audit_torch, false},        {audit_python, false},
        {audit_cuda_runtime, false}, {audit_host_imports, false},
        {audit_borrowing, true},     {nif_check, true},
    };
    Error fault;
    /* Whatever else is wrong with another machine's file follows from that. */
    if (!machine_check(audit, file, &fault)) {
        audit_fault_add(audit, file, &fault);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        if ((checks[i].is_for_alternatives || file->loading != LOADS_ALTERNATIVE) &&
            !checks[i].run(audit, file, &fault))
            audit_fault_add(audit, file, &fault);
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
    Audit audit = {.arena = arena,
                   .options = options,
                   .declared = manifest->build.needs,
                   .needs = without_runtime_versions(arena, manifest->build.needs),
                   .borrowable = manifest->build.borrows};
    manifest->build.borrows = (TextList){0};
    if (!files_add(&audit, folder, manifest->files, err))
        return false;
    audit_libraries_connect(&audit);
    on_demand_mark(&audit);
    if (audit.files.count == 0)
        return faults_report(arena, audit.faults, err);
    if (audit_is_of_wheel(&audit) && !run_paths_clean(&audit, folder, manifest->files, err))
        return false;
    FOR_EACH (const AuditedFile, file, audit.files)
        if (file->binary.format != BINARY_NONE)
            file_check(&audit, file);
    audit_gpus(&audit);
    if (!faults_report(arena, audit.faults, err))
        return false;
    sort_without_repeats(&audit.imports.libraries);
    sort_without_repeats(&audit.imports.symbols);
    manifest->build.needs = audit.needs;
    manifest->build.borrows = audit.borrows;
    manifest->imports = audit.imports;
    return true;
}
