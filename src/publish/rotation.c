#include "publish/rotation.h"

#include <inttypes.h>

enum { BRIDGE_LIFETIME_DAYS = 30 };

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
static Builders builders_take(Arena *arena, Builders *builders, const char *id)
{
    Builders kept = {0}, taken = {0};
    FOR_EACH (const Builder, builder, *builders) {
        Builders *list = text_equal(key_id_text(arena, builder->key.id), id) ? &taken : &kept;
        LIST_PUSH(arena, list, *builder);
    }
    *builders = kept;
    return taken;
}

/* Adds the builder's names to those that its key has in the list. */
static void builders_merge(Arena *arena, Builders *builders, const Builder *builder)
{
    Builders earlier = builders_take(arena, builders, key_id_text(arena, builder->key.id));
    Builder merged = {.key = builder->key};
    LIST_PUSH(arena, &earlier, *builder);
    FOR_EACH (const Builder, each, earlier)
        FOR_EACH (Text, name, each->packages)
            text_list_add_once(arena, &merged.packages, *name);
    LIST_PUSH(arena, builders, merged);
}

static void builder_retire(Arena *arena, Metadata *targets, const char *id)
{
    Builders taken = builders_take(arena, &targets->builders, id);
    FOR_EACH (const Builder, builder, taken)
        builders_merge(arena, &targets->retired_builders, builder);
}

static bool builder_check_known(Arena *arena, const Metadata *targets, const char *id, Error *err)
{
    Builders current = targets->builders, retired = targets->retired_builders;
    if (builders_take(arena, &current, id).count || builders_take(arena, &retired, id).count)
        return true;
    error_set(err, ERROR_OTHER, "key %s is not a builder of this registry", id);
    return fail_with_hint(err, "`qpkg repo check` lists the builders");
}

/* An online key that also builds, as it does by default, must not outlive its rotation. */
static void builders_hand_over(Repository *repository, PublicKeys heirs, const Events *events)
{
    Arena *arena = repository->arena;
    Metadata *targets = &repository->targets;
    const Signers *old = &repository->trust.roles[ROLE_ROOT].signers[ROLE_TARGETS];
    Signers new = signers_of(arena, heirs, 1);
    Builders before = targets->builders;
    FOR_EACH (const Builder, builder, before) {
        const char *id = key_id_text(arena, builder->key.id);
        if (!signers_have(old, &builder->key) || signers_have(&new, &builder->key))
            continue;
        builder_retire(arena, targets, id);
        FOR_EACH (const PublicKey, heir, heirs)
            builders_merge(arena, &targets->builders, &(Builder){*heir, builder->packages});
        event_emit(events, EVENT_NOTE,
                   "the old online key %s was a builder too; it is retired, and the new keys may "
                   "publish %s",
                   id, text_join(arena, builder->packages, ", "));
    }
}

static bool builders_change(Repository *repository, const Rotation *rotation, const Events *events,
                            Error *err)
{
    Arena *arena = repository->arena;
    Metadata *targets = &repository->targets;
    if (rotation->online.keys.count)
        builders_hand_over(repository, rotation->online.keys, events);
    FOR_EACH (Text, id, rotation->retired) {
        if (!builder_check_known(arena, targets, *id, err))
            return false;
        builder_retire(arena, targets, *id);
    }
    FOR_EACH (Text, id, rotation->removed) {
        if (!builder_check_known(arena, targets, *id, err))
            return false;
        builders_take(arena, &targets->builders, *id);
        builders_take(arena, &targets->retired_builders, *id);
    }
    /* What a builder published under its former names stands. */
    FOR_EACH (const Builder, builder, rotation->builders) {
        builder_retire(arena, targets, key_id_text(arena, builder->key.id));
        builders_merge(arena, &targets->builders, builder);
    }
    if (targets->builders.count == 0)
        event_emit(
            events, EVENT_WARNING,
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

static bool root_draft(const Repository *repository, const Rotation *rotation, Metadata *root,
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
static bool bridge_write(Repository *repository, Metadata *next, Error *err)
{
    Metadata bridge = repository->trust.roles[ROLE_ROOT];
    for (Role role = ROLE_TIMESTAMP; role < ROLE_COUNT; role++) {
        Signers *signers = &bridge.signers[role];
        *signers = signers_join(repository->arena, signers, &next->signers[role]);
        int64_t held = signers_count_held(signers, repository->credentials.keys);
        signers->threshold = held < signers->threshold ? held : signers->threshold;
    }
    return repository_sign_root(repository, &bridge, BRIDGE_LIFETIME_DAYS, err) &&
           repository_write_root(repository, &bridge, err) &&
           repository_sign_root(repository, next, repository_root_days(repository), err);
}

/* Where one key served for both, replacing it in one role does not lock its thief out. */
static void leftovers_tell(Arena *arena, const Metadata *old, const Metadata *next,
                           const Events *events)
{
    TextList kept[ROLE_COUNT] = {0};
    for (Role role = ROLE_ROOT; role < ROLE_COUNT; role++)
        FOR_EACH (const TufKey, key, next->signers[role].keys)
            LIST_PUSH(arena, &kept[role], key->id);
    FOR_EACH (const TufKey, key, old->signers[ROLE_TARGETS].keys)
        if (!text_list_has(kept[ROLE_TARGETS], key->id) && text_list_has(kept[ROLE_ROOT], key->id))
            event_emit(events, EVENT_WARNING,
                       "an old online key is still a root key; unless it is safe, replace it there "
                       "too, with `--new-root-key`");
}

static bool root_rotate(Repository *repository, const Rotation *rotation, const Events *events,
                        Error *err)
{
    Metadata *next = ARENA_NEW(repository->arena, Metadata);
    if (!root_draft(repository, rotation, next, err) ||
        !builders_change(repository, rotation, events, err))
        return false;
    leftovers_tell(repository->arena, &repository->trust.roles[ROLE_ROOT], next, events);
    Error lack;
    bool needs_bridge =
        is_change(&rotation->online) &&
        !repository_check_keys(repository, &repository->trust.roles[ROLE_ROOT], &lack);
    repository->next_root = next;
    return (!needs_bridge || bridge_write(repository, next, err)) &&
           (repository->credentials.keys.count == 0 || repository_commit(repository, err)) &&
           repository_write_root(repository, next, err);
}

bool rotation_apply(Repository *repository, const Rotation *rotation, const Events *events,
                    Error *err)
{
    if (repository->credentials.root_keys.count)
        return root_rotate(repository, rotation, events, err);
    return builders_change(repository, rotation, events, err) && repository_commit(repository, err);
}
