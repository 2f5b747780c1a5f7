#include "ops/publish.h"

#include "model/name.h"
#include "ops/keys.h"

#include <string.h>

static bool builder_parse(Arena *arena, const char *text, Builder *builder, Error *err)
{
    const char *equals = os_is_file(text) ? NULL : strrchr(text, '=');
    const char *names = name_fold(arena, equals ? equals + 1 : "*");
    builder->packages = text_split(arena, names, ',');
    if (!text_is_made_of(names, LETTERS DIGITS "-*,") || builder->packages.count == 0) {
        error_set(err, ERROR_USAGE, "`--builder %s` has no list of package names after its `=`",
                  text);
        return fail_with_hint(err, "write it as `--builder ci.pub=fastconv,'qtorch-*'`");
    }
    return keys_load_public(arena, equals ? text_slice(arena, text, (size_t)(equals - text)) : text,
                            &builder->key, err);
}

static bool builders_make(Arena *arena, const PublishOrder *order, Charter *charter, Error *err)
{
    FOR_EACH (Text, text, order->builders) {
        Builder builder;
        if (!builder_parse(arena, *text, &builder, err))
            return false;
        FOR_EACH (const Builder, earlier, charter->builders)
            if (memcmp(earlier->key.id, builder.key.id, KEY_ID_SIZE) == 0)
                return fail_as(err, ERROR_USAGE,
                               "`--builder %s` repeats a key; list its names once, with commas",
                               *text);
        LIST_PUSH(arena, &charter->builders, builder);
    }
    if (order->builders.count == 0)
        FOR_EACH (const SecretKey, key, charter->keys)
            LIST_PUSH(arena, &charter->builders,
                      (Builder){key->public, text_split(arena, "*", ',')});
    return true;
}

bool op_repo_init(Context *context, const PublishOrder *order, Publication *publication, Error *err)
{
    Charter charter = {.lifetime_days = order->lifetime_days};
    if (!keys_load_secret(context, order->keys, &charter.keys, err) ||
        !keys_load_secret(context, order->root_keys, &charter.root_keys, err) ||
        !builders_make(context->arena, order, &charter, err))
        return false;
    if (charter.root_keys.count == 0) {
        charter.root_keys = charter.keys;
        event_emit(
            &context->events, EVENT_WARNING,
            "one key signs both the root and each publication, so it cannot be replaced if it "
            "is stolen; `--root-key KEY` gives the root a key that can stay offline");
    }
    return repository_create(context->arena, order->folder, &charter, &context->events, publication,
                             err);
}

bool op_publish(Context *context, const PublishOrder *order, PublishedList *published,
                Publication *publication, Error *err)
{
    SecretKeys keys;
    Repository repository;
    if (!keys_load_secret(context, order->keys, &keys, err) ||
        !repository_open(context->arena, order->folder, keys, &context->events, &repository, err))
        return false;
    if (order->lifetime_days)
        repository.targets.lifetime_days = order->lifetime_days;
    bool ok = publish_archives(&repository, order->archives, &context->events, published, err) &&
              repository_commit(&repository, publication, err);
    repository_close(&repository);
    return ok;
}
