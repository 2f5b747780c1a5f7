/* Checks that the environment's Erlang VM can open each NIF of a build. */
#include "ops/doctor/checks.h"

#include "base/path.h"
#include "probe/beam.h"
#include "probe/library.h"
#include "store/linked_folder.h"

static bool is_nif(const char *path)
{
    Arena scratch = {0};
    Library library;
    Error ignored;
    bool is = (text_ends_with(path, ".so") || text_ends_with(path, ".dll")) &&
              library_read(&scratch, path, BINARY_WITH_SYMBOLS, &library, &ignored) &&
              text_list_has(library.binary.exports, "nif_init");
    arena_release(&scratch);
    return is;
}

void nif_check_build(DoctorReport *report, const Build *build, const Manifest *manifest)
{
    Arena *arena = report->context->arena;
    const Environment *environment = report->context->environment;
    FOR_EACH (const PackageFile, file, manifest->files) {
        const char *path = path_join(arena, environment->store, file->path), *fault;
        Error err;
        if (!environment->erl || !text_starts_with(file->path, APPLICATIONS_FOLDER "/") ||
            !is_nif(path))
            continue;
        if (!beam_try_nif(arena, environment->erl, path, &fault, &err))
            fault = text_copy(arena, err.causes[0]);
        if (fault)
            findings_add(report, FINDING_PROBLEM, "nif", findings_load_remedy(report),
                         "%s fails to load `%s`: %s", build_title(arena, build), path_name(path),
                         fault);
    }
}
