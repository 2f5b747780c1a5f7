/* Replacing whole files, by way of drafts that are renamed.
 *
 * Each draft has a name of its own, so no writer puts another's in place. A writer that has
 * finished its first file in a folder removes all drafts there, since it cannot tell those of the
 * dead. One that loses its draft that way writes it again. */
#include "os/os.h"

#include "base/path.h"

#include <string.h>

#define DRAFT_PREFIX ".qpkg-"
#define DRAFT_SUFFIX ".draft"

/* An attempt is lost only to another writer's success. */
enum { MOST_ATTEMPTS = 100, UNIQUE_DIGITS = 16 };

static const char *parent_of(Arena *arena, const char *path)
{
    return path_parent(arena, os_absolute_path(arena, path));
}

static const char *draft_path(Arena *arena, const char *folder)
{
    return path_join(arena, folder,
                     text_format(arena, DRAFT_PREFIX "%s" DRAFT_SUFFIX, os_unique_digits(arena)));
}

static bool is_draft(const char *name)
{
    size_t start = strlen(DRAFT_PREFIX);
    return text_starts_with(name, DRAFT_PREFIX) &&
           strspn(name + start, DIGITS "abcdef") == UNIQUE_DIGITS &&
           text_equal(name + start + UNIQUE_DIGITS, DRAFT_SUFFIX);
}

void os_discard_temporary_files(const char *folder)
{
    Arena scratch = {0};
    TextList names;
    Error ignored;
    os_list_folder(&scratch, folder, &names, &ignored);
    FOR_EACH (Text, name, names)
        if (is_draft(*name))
            os_discard(path_join(&scratch, folder, *name));
    arena_release(&scratch);
}

/* Listing a folder at each of its thousands of replacements would take quadratic time. */
static bool is_newly_met(const char *folder)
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
static bool drafts_write(const OsReplacement *files, const Text *drafts, size_t count, Error *err)
{
    if (count == 0)
        return true;
    OsFile draft;
    if (!os_create(*drafts, OS_SHARED, &draft, err))
        return fail_while(err, "could not write `%s`", files->path);
    draft.path = files->path;
    os_copy_permissions(files->path, &draft);
    bool ok = os_write(&draft, files->contents, err);
    os_flush_ahead(&draft);
    ok = ok && drafts_write(files + 1, drafts + 1, count - 1, err) && os_flush(&draft, err);
    os_close(&draft);
    return ok;
}

static bool replace_once(Arena *arena, const char *folder, const OsReplacement *files, size_t count,
                         Error *err)
{
    Text *drafts = arena_alloc(arena, count, sizeof *drafts);
    for (size_t i = 0; i < count; i++)
        drafts[i] = draft_path(arena, folder);
    bool ok = drafts_write(files, drafts, count, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && os_rename(drafts[i], files[i].path, err);
        if (!ok)
            os_discard(drafts[i]);
    }
    return ok;
}

bool os_replace_files(const OsReplacement *files, size_t count, Error *err)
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
    if (ok && is_newly_met(folder))
        os_discard_temporary_files(folder);
    ok = ok && os_flush_folder(folder, err);
    arena_release(&scratch);
    return ok;
}

bool os_replace_file(const char *path, Bytes contents, Error *err)
{
    return os_replace_files(&(OsReplacement){path, contents}, 1, err);
}

bool os_unshare_file(const char *path, Error *err)
{
    if (!os_look(path).has_other_names)
        return true;
    Arena scratch = {0};
    const char *draft = draft_path(&scratch, parent_of(&scratch, path));
    bool ok = os_copy_file(path, draft, err) && os_rename(draft, path, err);
    os_discard(draft);
    arena_release(&scratch);
    return ok;
}
