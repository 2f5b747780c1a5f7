#include "registry/name_history.h"

#include "base/path.h"
#include "format/reader.h"
#include "tuf/trust.h"

static const char *record_path(Arena *arena, const char *folder, const char *name)
{
    return text_format(arena, "%s/holders/%s.json", folder, name);
}

static void entry_add(Arena *arena, NameHistory *history, NameHistoryEntry entry)
{
    NameHistoryEntry *existing =
        LIST_FIND(*history, NameHistoryEntry, fingerprint, entry.fingerprint);
    if (existing)
        existing->is_removed = existing->is_removed || entry.is_removed;
    else
        LIST_PUSH(arena, history, entry);
}

static bool record_parse(Arena *arena, Bytes bytes, NameHistory *history, Error *err)
{
    Reader reader = reader_open_saved(arena, bytes, err);
    const Json *list = read_short_list(&reader, reader.root, "holders", JSON_ARRAY, REQUIRED);
    FOR_EACH_OBJECT (object, &reader, list) {
        NameHistoryEntry entry = {.fingerprint = read_digest(&reader, object, "fingerprint")};
        entry.is_removed = read_flag(&reader, object, "removed", REQUIRED);
        entry_add(arena, history, entry);
    }
    return reader.ok;
}

static Bytes record_print(Arena *arena, NameHistory history)
{
    Json *root = document_new(arena), *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const NameHistoryEntry, entry, history) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "fingerprint", json_text(arena, entry->fingerprint));
        json_set(arena, object, "removed", json_flag(arena, entry->is_removed));
        json_add(arena, list, NULL, object);
    }
    json_set(arena, root, "holders", list);
    return json_print(arena, root);
}

typedef struct {
    const char *fingerprint;
    int64_t saved;
} SavedRoot;

static int compare_roots(const void *a, const void *b)
{
    int64_t one = ((const SavedRoot *)a)->saved, other = ((const SavedRoot *)b)->saved;
    return (one > other) - (one < other);
}

/* A registry that a lock brings leaves its root, and is on no list. */
static void roots_add(Arena *arena, const char *folder, const char *name, const char *present,
                      NameHistory *history)
{
    LIST(SavedRoot) roots = {0};
    TextList files = os_folder_names(arena, path_join(arena, folder, "roots"));
    Error ignored;
    FOR_EACH (Text, file, files) {
        const char *path = text_format(arena, "%s/roots/%s", folder, *file);
        Bytes root;
        Trust trust;
        if (!text_starts_with(*file, name) || !os_read_file(arena, path, MIB, &root, &ignored) ||
            !trust_start(arena, root, &trust, &ignored))
            continue;
        const char *fingerprint = trust_fingerprint(arena, &trust);
        if (text_equal(*file, text_format(arena, "%s-%.16s.json", name, fingerprint)) &&
            !text_equal(fingerprint, present))
            LIST_PUSH(arena, &roots, (SavedRoot){fingerprint, os_look(path).modified});
    }
    LIST_SORT(&roots, compare_roots);
    FOR_EACH (const SavedRoot, root, roots)
        entry_add(arena, history, (NameHistoryEntry){.fingerprint = root->fingerprint});
}

bool name_history_load(Arena *arena, const char *folder, const char *name, const char *present,
                       NameHistory *history, Error *err)
{
    const char *path = record_path(arena, folder, name);
    Bytes bytes;
    if (os_is_file(path) && !(os_read_file(arena, path, MIB, &bytes, err) &&
                              record_parse(arena, bytes, history, err))) {
        error_hint(err, "mend it, or delete it to forget which registries have had that name");
        return fail_while(err, "could not read `%s`", path);
    }
    roots_add(arena, folder, name, present, history);
    return true;
}

bool name_history_record_removal(Arena *arena, const char *folder, const char *name,
                                 const char *fingerprint, NameHistory earlier, Error *err)
{
    const char *path = record_path(arena, folder, name);
    NameHistory history = {0};
    if (!name_history_load(arena, folder, name, fingerprint, &history, err))
        return false;
    FOR_EACH (const NameHistoryEntry, entry, earlier)
        entry_add(arena, &history, *entry);
    entry_add(arena, &history, (NameHistoryEntry){fingerprint, .is_removed = true});
    return os_make_lasting_folders(path_parent(arena, path), err) &&
           os_replace_file(path, record_print(arena, history), err);
}
