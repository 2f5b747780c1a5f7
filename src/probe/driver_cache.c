#include "probe/driver_cache.h"

#include "base/date.h"
#include "base/path.h"
#include "os/os.h"
#include "wrap/crypto.h"

#include <string.h>

#define FORGOTTEN_AFTER (30 * SECONDS_PER_DAY)

static const char *memo_path(Arena *arena, const char *folder, const char *key)
{
    return text_format(arena, "%s/probe/%.32s.json", folder, crypto_digest(arena, bytes_of(key)));
}

Json *memo_recall(Arena *arena, const char *folder, const char *key)
{
    Bytes contents;
    Json *memo;
    Error ignored;
    if (!folder ||
        !os_read_file(arena, memo_path(arena, folder, key), 64 * KIB, &contents, &ignored) ||
        !json_parse(arena, contents, &memo, &ignored))
        return NULL;
    const Json *expires = json_get(memo, "expires");
    return expires && expires->number > os_now() ? json_get(memo, "value") : NULL;
}

static bool is_memo_name(const char *name)
{
    return strspn(name, DIGITS "abcdef") == 32 && text_equal(name + 32, ".json");
}

/* Every restart of every machine makes a new key. The folder may hold a user's files too. */
static void forget_old(Arena *arena, const char *folder)
{
    TextList names;
    Error ignored;
    if (!os_list_folder(arena, folder, &names, &ignored))
        return;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        OsEntry entry = os_look(path);
        if (entry.kind == OS_FILE && is_memo_name(*name) &&
            entry.modified < os_now() - FORGOTTEN_AFTER)
            os_discard(path);
    }
}

void memo_keep(Arena *arena, const char *folder, const char *key, Json *value, int64_t seconds)
{
    const char *path = folder ? memo_path(arena, folder, key) : NULL, *drafts;
    Error ignored;
    if (!path || !os_make_unique_folder(arena, path_parent(arena, path), &drafts, &ignored))
        return;
    Json *memo = json_new(arena, JSON_OBJECT);
    json_set(arena, memo, "expires", json_number(arena, os_now() + seconds));
    json_set(arena, memo, "value", value);
    const char *draft = path_join(arena, drafts, "memo");
    if (os_create_file(draft, json_print(arena, memo), OS_SHARED, &ignored))
        os_rename(draft, path, &ignored);
    os_discard(drafts);
    forget_old(arena, path_parent(arena, path));
}

const char *memo_text(const Json *value, const char *key)
{
    const Json *member = json_get(value, key);
    return member && member->kind == JSON_TEXT ? member->text : NULL;
}

TextList memo_texts(Arena *arena, const Json *value, const char *key)
{
    TextList texts = {0};
    const Json *list = json_get(value, key);
    if (list)
        FOR_EACH (const JsonMember, item, list->members)
            if (item->value->kind == JSON_TEXT)
                LIST_PUSH(arena, &texts, item->value->text);
    return texts;
}
