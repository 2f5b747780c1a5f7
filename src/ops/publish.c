#include "ops/publish.h"

#include "engine/keys.h"
#include "engine/signing.h"
#include "format/manifest.h"
#include "model/name.h"
#include "publish/repository_open.h"
#include "publish/rotation.h"

#include <ctype.h>
#include <string.h>

/* ---- Options ---- */

static bool builder_parse(Arena *arena, const char *text, Builder *builder, Error *err)
{
    const char *equals = os_is_file(text) ? NULL : strrchr(text, '=');
    const char *names = name_fold(arena, equals ? equals + 1 : "*");
    builder->packages = text_split(arena, names, ',');
    if (!text_is_made_of(names, LETTERS DIGITS "-*,") || builder->packages.count == 0) {
        error_set(err, ERROR_USAGE, "a `--builder` has no list of package names after its `=`");
        return fail_with_hint(err, "write it as `--builder ci.pub=fastconv,'qtorch-*'`");
    }
    return keys_load_public(arena, equals ? text_slice(arena, text, (size_t)(equals - text)) : text,
                            &builder->key, err);
}

static bool builders_parse(Arena *arena, TextList texts, Builders *builders, Error *err)
{
    FOR_EACH (Text, text, texts) {
        Builder builder;
        if (!builder_parse(arena, *text, &builder, err))
            return false;
        FOR_EACH (const Builder, earlier, *builders)
            if (memcmp(earlier->key.id, builder.key.id, KEY_ID_SIZE) == 0)
                return fail_as(err, ERROR_USAGE,
                               "`--builder %s` repeats a key; list its names once, with commas",
                               *text);
        LIST_PUSH(arena, builders, builder);
    }
    return true;
}

static bool builder_ids_parse(Arena *arena, TextList texts, TextList *ids, Error *err)
{
    FOR_EACH (Text, text, texts) {
        PublicKey key;
        bool is_id = hex_decode(*text, key.id, sizeof key.id);
        if (!is_id && !keys_load_public(arena, *text, &key, err))
            return false;
        char *id = text_copy(arena, is_id ? *text : key_id_text(arena, key.id));
        for (char *at = id; *at; at++)
            *at = (char)toupper((unsigned char)*at);
        text_list_add_once(arena, ids, id);
    }
    return true;
}

static bool credentials_load(Context *context, const PublishOptions *options,
                             Credentials *credentials, Error *err)
{
    *credentials = (Credentials){.fingerprint = options->fingerprint};
    return keys_load_secret(context, options->keys, &credentials->keys, err) &&
           keys_load_secret(context, options->root_keys, &credentials->root_keys, err);
}

static bool rotation_load(Context *context, const PublishOptions *options, Rotation *rotation,
                          Credentials *credentials, Error *err)
{
    Arena *arena = context->arena;
    *rotation = (Rotation){.root.threshold = options->root_threshold,
                           .online.threshold = options->threshold};
    if (!builders_parse(arena, options->builders, &rotation->builders, err) ||
        !builder_ids_parse(arena, options->retired_builders, &rotation->retired, err) ||
        !builder_ids_parse(arena, options->removed_builders, &rotation->removed, err) ||
        !credentials_load(context, options, credentials, err) ||
        !keys_load_either(context, options->new_root_keys, &rotation->root.keys,
                          &credentials->root_keys, err) ||
        !keys_load_either(context, options->new_keys, &rotation->online.keys, &credentials->keys,
                          err))
        return false;
    /* As in `repo init`, one key may serve for both. */
    if (rotation_needs_root(rotation) && credentials->root_keys.count == 0)
        credentials->root_keys = credentials->keys;
    return true;
}

/* A pattern for a whole folder also names what lies beside each archive. */
static TextList without_side_files(Arena *arena, TextList paths)
{
    TextList suffixes = TEXT_LIST(SIGNATURE_SUFFIX, SOURCES_SUFFIX, TESTED_SUFFIX);
    TextList archives = {0};
    FOR_EACH (Text, path, paths) {
        bool is_beside = false;
        FOR_EACH (Text, suffix, suffixes)
            if (text_ends_with(*path, *suffix))
                is_beside =
                    text_list_has(paths, text_slice(arena, *path, strlen(*path) - strlen(*suffix)));
        if (!is_beside)
            LIST_PUSH(arena, &archives, *path);
    }
    return archives;
}

/* ---- Operations ---- */

bool op_repo_init(Context *context, const PublishOptions *options, Publication *publication,
                  Error *err)
{
    Arena *arena = context->arena;
    Credentials credentials;
    Builders builders = {0};
    if (!builders_parse(arena, options->builders, &builders, err) ||
        !credentials_load(context, options, &credentials, err))
        return false;
    if (options->builders.count == 0)
        FOR_EACH (const SecretKey, key, credentials.keys)
            LIST_PUSH(arena, &builders, (Builder){key->public, text_split(arena, "*", ',')});
    if (credentials.root_keys.count == 0)
        event_emit(
            &context->events, EVENT_WARNING,
            "one key signs both the root and each publication, so it cannot be replaced if it "
            "is stolen; `--root-key KEY` gives the root a key that can stay offline");
    return repository_create(arena, options->folder, &credentials, builders, options->lifetime_days,
                             &context->events, publication, err);
}

static bool publication_begin(Context *context, const PublishOptions *options,
                              const Credentials *credentials, Repository *repository, Error *err)
{
    if (!repository_open(context->arena, options->folder, credentials, &context->events, repository,
                         err))
        return false;
    if (options->lifetime_days)
        repository->targets.lifetime_days = options->lifetime_days;
    return true;
}

/* Commits what went well, and closes in any case. */
static bool publication_finish(Repository *repository, bool ok, Publication *publication,
                               Error *err)
{
    ok = ok && repository_commit(repository, err);
    *publication = repository_publication(repository);
    repository_close(repository);
    return ok;
}

bool op_publish(Context *context, const PublishOptions *options, PublishedList *published,
                Publication *publication, Error *err)
{
    Credentials credentials;
    Repository repository;
    if (!credentials_load(context, options, &credentials, err) ||
        !publication_begin(context, options, &credentials, &repository, err))
        return false;
    TextList archives = without_side_files(context->arena, options->archives);
    bool ok = publish_archives(&repository, archives, published, err);
    return publication_finish(&repository, ok, publication, err);
}

bool op_repo_yank(Context *context, const PublishOptions *options, const Yank *yank, Builds *builds,
                  Publication *publication, Error *err)
{
    Credentials credentials;
    Repository repository;
    return credentials_load(context, options, &credentials, err) &&
           publication_begin(context, options, &credentials, &repository, err) &&
           publication_finish(&repository, yank_apply(&repository, yank, builds, err), publication,
                              err);
}

bool op_repo_retire(Context *context, const PublishOptions *options, const Spec *spec,
                    bool is_dry_run, Retirement *retirement, Publication *publication, Error *err)
{
    Credentials credentials;
    Repository repository;
    if (!credentials_load(context, options, &credentials, err) ||
        !publication_begin(context, options, &credentials, &repository, err))
        return false;
    bool ok = retire_find(&repository, spec, retirement, err) &&
              (is_dry_run || retire_apply(&repository, spec, retirement, err));
    *publication = repository_publication(&repository);
    repository_close(&repository);
    return ok;
}

bool op_repo_rotate(Context *context, const PublishOptions *options, Repository *after, Error *err)
{
    Rotation rotation;
    Credentials credentials;
    if (!rotation_load(context, options, &rotation, &credentials, err) ||
        !publication_begin(context, options, &credentials, after, err))
        return false;
    bool ok = rotation_apply(after, &rotation, err);
    repository_close(after);
    return ok;
}

bool op_repo_check(Context *context, const PublishOptions *options, int64_t days,
                   Repository *repository, CheckReport *report, Error *err)
{
    if (!repository_open_read_only(context->arena, options->folder, options->fingerprint,
                                   repository, err))
        return false;
    *report = repository_check(repository, days, &context->events);
    return true;
}
