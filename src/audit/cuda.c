/* The CUDA runtime and driver that a binary calls. */
#include "audit/checks.h"

#include "audit/libraries.h"

#include <inttypes.h>
#include <string.h>

/* From `libcudart.so.11.0`, `cudart64_110.dll` or `cudart64_12.dll`. 0 for any other library. */
static int64_t runtime_major(Arena *arena, const char *library)
{
    static const char *const starts[] = {"libcudart.so.", "cudart64_"};
    const char *name = text_lower(arena, library);
    int64_t number = 0;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(name, starts[i]))
            number = numbers_part(name + strlen(starts[i]), 0);
    return number >= 100 ? number / 10 : number;
}

bool audit_cuda_runtime(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (Text, library, file->binary.needed) {
        int64_t major = runtime_major(audit->arena, *library);
        if (!major || audit_library_source(audit, file, *library) == SOURCE_PACKAGE)
            continue;
        const char *required = requirement_text(audit->needs, "torch_cuda");
        if (required && numbers_part(required, 0) != major) {
            error_set(err, ERROR_OTHER, "it needs `%s`, and the build is for a torch with CUDA %s",
                      *library, required);
            return fail_with_hint(err, "compile it with the nvcc of CUDA %s", required);
        }
        audit_set_text(audit, "torch_cuda", text_format(audit->arena, "%" PRId64, major));
    }
    return true;
}

int64_t audit_cuda_major(const Audit *audit, const AuditedFile *file)
{
    FOR_EACH (Text, library, file->binary.needed) {
        int64_t major = runtime_major(audit->arena, *library);
        if (major && audit_library_source(audit, file, *library) != SOURCE_PACKAGE)
            return major;
    }
    return 0;
}

bool audit_is_driver_symbol(const char *name)
{
    return text_starts_with(name, "cu") && name[2] >= 'A' && name[2] <= 'Z';
}

/* A library that it needs may link the driver for it. What a borrowed one links is not known. */
static bool reaches_driver(const Audit *audit, const AuditedFile *file)
{
    FOR_EACH (Text, name, file->binary.needed) {
        const AuditedFile *library = audit_library_file(audit, file, *name);
        if (library && audit_needs_from(audit, library, SOURCE_CUDA_DRIVER))
            return true;
    }
    return audit_needs_from(audit, file, SOURCE_CUDA_DRIVER) ||
           audit_needs_from(audit, file, SOURCE_DEPENDENCY);
}

/* A linker lets the call stay undefined, and no builder without a GPU would notice. */
bool audit_driver_calls(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (const BinaryImport, import, file->binary.imports) {
        if (import->weak || import->library || !audit_is_driver_symbol(import->name) ||
            text_list_has_sorted(audit->exports, import->name))
            continue;
        if (reaches_driver(audit, file))
            return true;
        error_set(err, ERROR_OTHER,
                  "it calls `%s` of the CUDA driver, and needs no library that has it",
                  import->name);
        return fail_with_hint(err, "link it with `-lcuda`");
    }
    return true;
}
