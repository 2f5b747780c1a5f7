#include "probe/driver_cache.h"

#include "base/date.h"
#include "base/path.h"
#include "os/os.h"
#include "wrap/crypto.h"

#include <string.h>

#define ENTRY_LIFETIME (30 * SECONDS_PER_DAY)

static const char *entry_path(Arena *arena, const char *folder, const char *key)
{
    return text_format(arena, "%s/probe/%.32s.json", folder, crypto_digest(arena, bytes_of(key)));
}

Json *driver_cache_load(Arena *arena, const char *folder, const char *key)
{
    Bytes contents;
    Json *entry;
    Error ignored;
    if (!folder ||
        !os_read_file(arena, entry_path(arena, folder, key), 64 * KIB, &contents, &ignored) ||
        !json_parse(arena, contents, &entry, &ignored))
        return NULL;
    return json_as_number(json_get(entry, "expires")) > os_now() ? json_get(entry, "value") : NULL;
}

static bool is_entry_name(const char *name)
{
    return strspn(name, DIGITS "abcdef") == 32 && text_equal(name + 32, ".json");
}

/* Every restart of every machine makes a new key. The folder may hold a user's files too. */
static void old_entries_remove(Arena *arena, const char *folder)
{
    TextList names = os_folder_names(arena, folder);
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        OsEntry entry = os_look(path);
        if (entry.kind == OS_FILE && is_entry_name(*name) &&
            entry.modified < os_now() - ENTRY_LIFETIME)
            os_discard(path);
    }
}

void driver_cache_save(Arena *arena, const char *folder, const char *key, Json *value,
                       int64_t seconds)
{
    const char *path = folder ? entry_path(arena, folder, key) : NULL;
    Error ignored;
    if (!path || !os_make_folders(path_parent(arena, path), &ignored))
        return;
    Json *entry = json_new(arena, JSON_OBJECT);
    json_set(arena, entry, "expires", json_number(arena, os_now() + seconds));
    json_set(arena, entry, "value", value);
    os_replace_file(path, json_print(arena, entry), &ignored);
    old_entries_remove(arena, path_parent(arena, path));
}
