#include "audit/run_paths.h"

#include "audit/libraries.h"
#include "base/path.h"
#include "os/os.h"
#include "wrap/crypto.h"

#include <string.h>

/* What follows the mark for the binary's own folder, or NULL when the path starts elsewhere. */
static const char *after_origin(const char *path)
{
    static const char *const marks[] = {"$ORIGIN", "${ORIGIN}", "@loader_path"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (path_is_within(path, marks[i]))
            return path + strlen(marks[i]);
    return NULL;
}

static bool elf_path_is_own(const char *path)
{
    return path[0] == '$' && after_origin(path);
}

static TextList stray_paths(Arena *arena, const Binary *binary)
{
    TextList stray = {0};
    FOR_EACH (Text, path, binary->run_paths)
        if (!after_origin(*path) || **path != (binary->format == BINARY_ELF ? '$' : '@'))
            text_list_add_once(arena, &stray, *path);
    return stray;
}

/* A file that cannot be changed stays as it is, and fails its check. */
static bool file_rewrite(Audit *audit, Arena *scratch, const char *path, AuditedFile *file,
                         PackageFile *entry, Error *err)
{
    Bytes before, after;
    Binary changed;
    if (!os_map_file(path, &before, err))
        return false;
    bool is_changed = binary_filter_run_paths(scratch, before, elf_path_is_own, &after);
    os_unmap_file(before);
    if (!is_changed)
        return true;
    bool is_executable = os_is_executable(path);
    if (!binary_read(audit->arena, after, NULL, BINARY_OUTLINE, &changed, err) ||
        !os_replace_file(path, after, err) || (is_executable && !os_make_executable(path, err)))
        return false;
    file->binary.run_paths = changed.run_paths;
    entry->digest = crypto_digest(audit->arena, after);
    return true;
}

bool run_paths_clean(Audit *audit, const char *folder, PackageFiles files, Error *err)
{
    Arena *arena = audit->arena;
    FOR_EACH (AuditedFile, file, audit->files) {
        TextList stray = stray_paths(arena, &file->binary);
        if (stray.count == 0)
            continue;
        Arena scratch = {0};
        bool ok = file_rewrite(audit, &scratch, path_join(arena, folder, file->path), file,
                               LIST_FIND(files, PackageFile, path, file->path), err);
        arena_release(&scratch);
        if (!ok)
            return fail_while(err, "could not take the rpath out of `%s`", file->path);
        if (stray_paths(arena, &file->binary).count == 0)
            event_emit(audit->options->events, EVENT_NOTE, "removed the rpath `%s` from `%s`",
                       text_join(arena, stray, ":"), file->path);
    }
    return true;
}

bool audit_run_paths(Audit *audit, const AuditedFile *file, Error *err)
{
    TextList stray = stray_paths(audit->arena, &file->binary);
    FOR_EACH (Text, path, stray) {
        error_set(err, ERROR_OTHER,
                  **path == '/'
                      ? "it has the absolute rpath `%s`, a folder of its builder's machine"
                      : "it has the rpath `%s`, which depends on where a program is started",
                  *path);
        error_hint(err, "link with no rpath, or with one that starts with `%s`",
                   file->binary.format == BINARY_ELF ? "$ORIGIN" : "@loader_path");
        audit_fault_add(audit, file, err);
    }
    return true;
}

static bool leads_to(Arena *arena, const AuditedFile *file, const char *folder)
{
    FOR_EACH (Text, path, file->binary.run_paths) {
        const char *rest = after_origin(*path), *from = path_parent(arena, file->path);
        if (rest && text_equal(path_inside(arena, text_format(arena, "%s%s", from, rest)), folder))
            return true;
    }
    return false;
}

/* Another binary's run path may be inherited, or may have loaded the library already. */
static bool is_found(const Audit *audit, const AuditedFile *library)
{
    const char *folder = path_inside(audit->arena, path_parent(audit->arena, library->path));
    FOR_EACH (const AuditedFile, file, audit->files)
        if (leads_to(audit->arena, file, folder))
            return true;
    return false;
}

/* A project may load a library of its own first, but knows nothing of those in `NAME.libs`. */
bool audit_vendored_libraries(Audit *audit, const AuditedFile *file, Error *err)
{
    if (file->binary.format != BINARY_ELF || !audit_is_of_wheel(audit))
        return true;
    FOR_EACH (Text, name, file->binary.needed) {
        const AuditedFile *library = audit_library_file(audit, file, *name);
        if (!library || is_found(audit, library))
            continue;
        if (text_matches(library->path, "*.libs/*")) {
            error_set(err, ERROR_OTHER, "it needs `%s`, and no rpath leads there", library->path);
            return fail_with_hint(err, "link it with an rpath from `$ORIGIN` to that folder");
        }
        event_emit(audit->options->events, EVENT_WARNING,
                   "`%s` loads only after `%s`, since no rpath leads there", file->path,
                   library->path);
    }
    return true;
}
