#include "publish/rotation.h"

#include <inttypes.h>

enum { INTERIM_ROOT_DAYS = 30 };

static bool is_change(const RoleChange *change)
{
    return change->keys.count || change->threshold;
}

bool rotation_needs_root(const Rotation *rotation)
{
    return is_change(&rotation->root) || is_change(&rotation->online);
}

/* ---- Builders ---- */

/* Takes the entries of that key out of the list, and gives them. */
static Builders builders_remove(Arena *arena, Builders *builders, const char *id)
{
    Builders kept = {0}, removed = {0};
    FOR_EACH (const Builder, builder, *builders) {
        Builders *list = text_equal(key_id_text(arena, builder->key.id), id) ? &removed : &kept;
        LIST_PUSH(arena, list, *builder);
    }
    *builders = kept;
    return removed;
}

/* Adds the builder's names to those that its key has in the list. */
static void builders_merge(Arena *arena, Builders *builders, const Builder *builder)
{
    Builders earlier = builders_remove(arena, builders, key_id_text(arena, builder->key.id));
    Builder merged = {.key = builder->key};
    LIST_PUSH(arena, &earlier, *builder);
    FOR_EACH (const Builder, each, earlier)
        FOR_EACH (Text, name, each->packages)
            text_list_add_once(arena, &merged.packages, *name);
    LIST_PUSH(arena, builders, merged);
}

static void builder_retire(Arena *arena, Metadata *targets, const char *id)
{
    Builders removed = builders_remove(arena, &targets->builders, id);
    FOR_EACH (const Builder, builder, removed)
        builders_merge(arena, &targets->retired_builders, builder);
}

static bool builder_check_known(Arena *arena, const Metadata *targets, const char *id, Error *err)
{
    Builders current = targets->builders, retired = targets->retired_builders;
    if (builders_remove(arena, &current, id).count || builders_remove(arena, &retired, id).count)
        return true;
    error_set(err, ERROR_OTHER, "key %s is not a builder of this registry", id);
    return fail_with_hint(err, "`qpkg repo check` lists the builders");
}

/* An online key that also builds, as it does by default, must not outlive its rotation. */
static void builders_replace_keys(Repository *repository, PublicKeys new_keys)
{
    Arena *arena = repository->arena;
    Metadata *targets = &repository->targets;
    const Signers *old = &repository->trust.roles[ROLE_ROOT].signers[ROLE_TARGETS];
    Signers new = signers_of(arena, new_keys, 1);
    Builders before = targets->builders;
    FOR_EACH (const Builder, builder, before) {
        const char *id = key_id_text(arena, builder->key.id);
        if (!signers_have(old, &builder->key) || signers_have(&new, &builder->key))
            continue;
        builder_retire(arena, targets, id);
        FOR_EACH (const PublicKey, key, new_keys)
            builders_merge(arena, &targets->builders, &(Builder){*key, builder->packages});
        event_emit(repository->events, EVENT_NOTE,
                   "the old online key %s was a builder too; it is retired, and the new keys may "
                   "publish %s",
                   id, text_join(arena, builder->packages, ", "));
    }
}

static bool builders_change(Repository *repository, const Rotation *rotation, Error *err)
{
    Arena *arena = repository->arena;
    Metadata *targets = &repository->targets;
    if (rotation->online.keys.count)
        builders_replace_keys(repository, rotation->online.keys);
    FOR_EACH (Text, id, rotation->retired) {
        if (!builder_check_known(arena, targets, *id, err))
            return false;
        builder_retire(arena, targets, *id);
    }
    FOR_EACH (Text, id, rotation->removed) {
        if (!builder_check_known(arena, targets, *id, err))
            return false;
        builders_remove(arena, &targets->builders, *id);
        builders_remove(arena, &targets->retired_builders, *id);
    }
    /* What a builder published under its former names stands. */
    FOR_EACH (const Builder, builder, rotation->builders) {
        builder_retire(arena, targets, key_id_text(arena, builder->key.id));
        builders_merge(arena, &targets->builders, builder);
    }
    if (targets->builders.count == 0)
        event_emit(
            repository->events, EVENT_WARNING,
            "the registry has no builder, so it takes no archive until `--builder` adds one");
    return true;
}

/* ---- Keys ---- */

static bool signers_change(Arena *arena, Signers *signers, const RoleChange *change, Role role,
                           Error *err)
{
    int64_t threshold = change->threshold ? change->threshold : signers->threshold;
    if (change->keys.count)
        *signers = signers_of(arena, change->keys, threshold);
    signers->threshold = threshold;
    if ((uint64_t)threshold <= signers->keys.count)
        return true;
    error_set(err, ERROR_USAGE, "%" PRId64 " %s keys would have to sign, but there would be %zu",
              threshold, role == ROLE_ROOT ? "root" : "online", signers->keys.count);
    return fail_with_hint(err, "give `%s` for every key that stays or comes, or a lower `%s`",
                          role == ROLE_ROOT ? "--new-root-key" : "--new-key",
                          role == ROLE_ROOT ? "--root-threshold" : "--threshold");
}

static bool root_prepare(const Repository *repository, const Rotation *rotation, Metadata *root,
                         Error *err)
{
    *root = repository->trust.roles[ROLE_ROOT];
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        if (!signers_change(repository->arena, &root->signers[role],
                            role == ROLE_ROOT ? &rotation->root : &rotation->online, role, err))
            return false;
    if (is_change(&rotation->online) && !repository_check_keys(repository, root, err)) {
        err->hint[0] = '\0';
        error_hint(err, "give the secret keys, not their `.pub`, as `--new-key` or `--key`");
        return fail_while(err, "the registry could not be signed after this rotation");
    }
    return repository_sign_root(repository, root, repository_root_days(repository), err);
}

/* No one write replaces both the root and the timestamp, so the new timestamp comes first, under
 * the old keys and the new. Where the old are lost, a short-lived root that takes either does. */
static bool interim_root_write(Repository *repository, Metadata *next, Error *err)
{
    Metadata interim = repository->trust.roles[ROLE_ROOT];
    for (Role role = ROLE_TIMESTAMP; role < ROLE_COUNT; role++) {
        Signers *signers = &interim.signers[role];
        *signers = signers_join(repository->arena, signers, &next->signers[role]);
        int64_t held = signers_count_held(signers, repository->credentials.keys);
        signers->threshold = held < signers->threshold ? held : signers->threshold;
    }
    return repository_sign_root(repository, &interim, INTERIM_ROOT_DAYS, err) &&
           repository_write_metadata(repository, &interim, err) &&
           repository_sign_root(repository, next, repository_root_days(repository), err);
}

/* Where one key served for both, replacing it in one role does not lock its thief out. */
static void leftover_keys_warn(const Repository *repository, const Metadata *next)
{
    const Metadata *old = &repository->trust.roles[ROLE_ROOT];
    FOR_EACH (const TufKey, key, old->signers[ROLE_TARGETS].keys)
        if (!signers_have_id(&next->signers[ROLE_TARGETS], key->id) &&
            signers_have_id(&next->signers[ROLE_ROOT], key->id))
            event_emit(repository->events, EVENT_WARNING,
                       "an old online key is still a root key; unless it is safe, replace it there "
                       "too, with `--new-root-key`");
}

static bool root_rotate(Repository *repository, const Rotation *rotation, Error *err)
{
    Metadata *next = ARENA_NEW(repository->arena, Metadata);
    if (!root_prepare(repository, rotation, next, err) ||
        !builders_change(repository, rotation, err))
        return false;
    leftover_keys_warn(repository, next);
    Error lack;
    bool needs_interim_root =
        is_change(&rotation->online) &&
        !repository_check_keys(repository, &repository->trust.roles[ROLE_ROOT], &lack);
    repository->next_root = next;
    return (!needs_interim_root || interim_root_write(repository, next, err)) &&
           (repository->credentials.keys.count == 0 || repository_commit(repository, err)) &&
           repository_write_metadata(repository, next, err);
}

bool rotation_apply(Repository *repository, const Rotation *rotation, Error *err)
{
    if (repository->credentials.root_keys.count)
        return root_rotate(repository, rotation, err);
    return builders_change(repository, rotation, err) && repository_commit(repository, err);
}
