/* Replaces a whole file by writing a temporary one and renaming it.
 *
 * Each temporary file has a name of its own, so no writer puts another's in place. A writer that
 * has finished its first file in a folder removes all temporary files there, since it cannot tell
 * which were left by a crash. A writer that loses its own that way writes it again. */
#include "os/os.h"

#include "base/path.h"
#include "os/sharing.h"

#include <string.h>

#define TEMPORARY_PREFIX ".qpkg-"
#define TEMPORARY_SUFFIX ".draft"

/* An attempt is lost only to another writer's success. */
enum { MOST_ATTEMPTS = 100, UNIQUE_DIGITS = 16 };

static const char *parent_of(Arena *arena, const char *path)
{
    return path_parent(arena, os_absolute_path(arena, path));
}

static const char *temporary_path(Arena *arena, const char *folder)
{
    return path_join(
        arena, folder,
        text_format(arena, TEMPORARY_PREFIX "%s" TEMPORARY_SUFFIX, os_unique_digits(arena)));
}

static bool is_temporary(const char *name)
{
    size_t start = strlen(TEMPORARY_PREFIX);
    return text_starts_with(name, TEMPORARY_PREFIX) &&
           strspn(name + start, DIGITS "abcdef") == UNIQUE_DIGITS &&
           text_equal(name + start + UNIQUE_DIGITS, TEMPORARY_SUFFIX);
}

static void temporary_discard(void *folder, const char *name)
{
    Arena scratch = {0};
    if (is_temporary(name))
        os_discard(path_join(&scratch, folder, name));
    arena_release(&scratch);
}

void os_discard_temporary_files(const char *folder)
{
    Error ignored;
    os_visit_folder(folder, temporary_discard, (void *)folder, &ignored);
}

/* Listing a folder at each of its thousands of replacements would take quadratic time. */
static bool is_first_visit(const char *folder)
{
    static _Thread_local uint64_t recent[8];
    static _Thread_local size_t count;
    uint64_t hash = 1;
    for (const char *at = folder; *at; at++)
        hash = hash * 1099511628211U + (unsigned char)*at;
    for (size_t i = 0; i < COUNT_OF(recent); i++)
        if (recent[i] == hash)
            return false;
    recent[count++ % COUNT_OF(recent)] = hash;
    return true;
}

/* All are written before the first is flushed, so that a journal is committed only once. */
static bool temporaries_write(const NamedFile *files, const Text *temporaries, size_t count,
                              Error *err)
{
    if (count == 0)
        return true;
    OsFile temporary;
    if (!os_create(*temporaries, OS_SHARED, &temporary, err))
        return fail_while(err, "could not write `%s`", files->path);
    temporary.path = files->path;
    os_copy_permissions(files->path, &temporary);
    bool ok = os_write(&temporary, files->contents, err);
    os_flush_ahead(&temporary);
    ok = ok && temporaries_write(files + 1, temporaries + 1, count - 1, err) &&
         os_flush(&temporary, err);
    os_close(&temporary);
    return ok;
}

static bool replace_once(Arena *arena, const char *folder, const NamedFile *files, size_t count,
                         Error *err)
{
    Text *temporaries = arena_alloc(arena, count, sizeof *temporaries);
    for (size_t i = 0; i < count; i++)
        temporaries[i] = temporary_path(arena, folder);
    bool ok = temporaries_write(files, temporaries, count, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && os_rename(temporaries[i], files[i].path, err);
        if (!ok)
            os_discard(temporaries[i]);
    }
    return ok;
}

bool os_replace_files(const NamedFile *files, size_t count, Error *err)
{
    if (count == 0)
        return true;
    Arena scratch = {0};
    const char *folder = parent_of(&scratch, files->path);
    bool ok;
    int attempts = 0;
    do
        ok = replace_once(&scratch, folder, files, count, err);
    while (!ok && err->kind == ERROR_NO_FILE && os_is_folder(folder) && ++attempts < MOST_ATTEMPTS);
    if (ok && is_first_visit(folder))
        os_discard_temporary_files(folder);
    ok = ok && os_flush_folder(folder, err);
    arena_release(&scratch);
    return ok;
}

bool os_replace_file(const char *path, Bytes contents, Error *err)
{
    return os_replace_files(&(NamedFile){path, contents}, 1, err);
}

static bool copy_with_permissions(const char *from, const char *to, Error *err)
{
    OsFile copy;
    if (!os_copy_file(from, to, err) || !os_open(to, &copy, err))
        return false;
    os_copy_permissions(from, &copy);
    os_close(&copy);
    return !os_is_executable(from) || os_make_executable(to, err);
}

bool os_unshare(const char *path, Error *err)
{
    if (!os_look(path).has_other_names)
        return true;
    Arena scratch = {0};
    const char *temporary = temporary_path(&scratch, parent_of(&scratch, path));
    bool ok = copy_with_permissions(path, temporary, err) && os_rename(temporary, path, err);
    os_discard(temporary);
    arena_release(&scratch);
    return ok;
}

bool os_open_to_extend(const char *path, uint64_t kept, OsFile *file, Error *err)
{
    return os_unshare(path, err) && os_open_to_extend_in_place(path, kept, file, err);
}

bool os_replace_user_file(Arena *arena, const char *path, Bytes contents, Error *err)
{
    const char *real = os_real_path(arena, path), *absolute = os_absolute_path(arena, path);
    TextList names;
    if (real)
        return os_replace_file(real, contents, err);
    if (!os_list_folder(arena, path_parent(arena, absolute), &names, err))
        return false;
    if (!text_list_has(names, path_name(absolute)) || os_is_file(path))
        return os_replace_file(path, contents, err);
    error_set(err, ERROR_OTHER, "`%s` is a link that leads to no file", path);
    return fail_with_hint(err, "it was left as it is; mend the link, or delete it");
}
