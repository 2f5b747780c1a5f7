/* Lists the libraries and symbols that a binary takes from the host's torch and CUDA. */
#include "audit/checks.h"

#include "audit/libraries.h"

static bool comes_with_host(const Audit *audit, const AuditedFile *file, const char *library)
{
    LibrarySource source = audit_library_source(audit, file, library);
    return source == SOURCE_TORCH || source == SOURCE_BESIDE_TORCH || source == SOURCE_CUDA_TOOLKIT;
}

/* ELF seldom says which library a symbol is from, so it is the host's when it is nobody else's.
 * What a borrowed library has is not known here. */
static bool is_from_elsewhere(const Audit *audit, const char *name)
{
    return (audit->borrowable.count &&
            (!audit_is_torch_symbol(name) || !audit_declares_torch(audit))) ||
           audit_is_python_symbol(name) || text_starts_with(name, "enif_") ||
           text_starts_with(name, "nvml") || audit_is_driver_symbol(name) ||
           text_list_has_sorted(audit->exports, name);
}

bool audit_host_imports(Audit *audit, const AuditedFile *file, Error *err)
{
    (void)err;
    TextList libraries = {0};
    FOR_EACH (Text, name, file->binary.needed)
        if (comes_with_host(audit, file, *name))
            LIST_PUSH(audit->arena, &libraries, *name);
    text_list_add_all(audit->arena, &audit->imports.libraries, libraries);
    FOR_EACH (const BinaryImport, import, file->binary.imports)
        if (libraries.count && !import->weak &&
            (import->library ? text_list_has(libraries, import->library)
                             : !is_from_elsewhere(audit, import->name)))
            LIST_PUSH(audit->arena, &audit->imports.symbols, import->name);
    return true;
}
