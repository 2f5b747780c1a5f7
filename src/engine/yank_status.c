#include "engine/yank_status.h"

#include "engine/owner.h"
#include "format/lock.h"
#include "registry/registry_refresh.h"

/* The built-in registry never changes, and so yanks nothing. */
static bool may_be_yanked(const Build *build)
{
    return !text_equal(build->registry, BUILTIN_REGISTRY);
}

/* The registry under its recorded name, which the user may not have added. */
static Registry *recorded_registry(Context *context, const Build *build, const char *fingerprint)
{
    RegistryEnv env = context_registry_env(context);
    Registry *registry = registry_new(
        &env, (RegistryConfig){build->registry, build->registry_url, .fingerprint = fingerprint});
    registry->is_from_lock = true;
    return registry;
}

static const Build *entry_find_cached(Registry *registry, const Build *build)
{
    Listing listing;
    Error ignored;
    if (!registry)
        return NULL;
    if (!registry->is_refreshed || !registry_listing(registry, build, &listing, &ignored))
        listing = registry_cached_listing(registry, build);
    return listing.entry;
}

/* For a build whose registry is not recorded: a file's, or one of qpkg 0.1.0. */
static const Build *entry_find_anywhere(const Context *context, const Build *build)
{
    const Build *entry = NULL;
    for (size_t i = 0; i < context->registries.count && !entry; i++)
        entry = entry_find_cached(context->registries.items[i], build);
    return entry;
}

const Build *yank_status_cached(Context *context, const Build *build)
{
    Error ignored;
    const char *fingerprint = NULL;
    if (build_is_from_index(build) || !may_be_yanked(build) ||
        !context_need_registries(context, &ignored) ||
        (build->registry && !owner_fingerprint(context, build, &fingerprint, &ignored)))
        return build;
    Build *copy = ARENA_NEW(context->arena, Build);
    const Build *entry = NULL;
    *copy = *build;
    if (fingerprint) {
        Registry *owner = owner_with_fingerprint(context, fingerprint, build->registry);
        copy->registry =
            owner ? owner->config.name : context_free_name(context, build->registry, fingerprint);
        entry = entry_find_cached(owner, build);
        if (!entry)
            entry = entry_find_cached(recorded_registry(context, build, fingerprint), build);
    } else {
        entry = entry_find_anywhere(context, build);
    }
    copy->yanked = entry ? entry->yanked : NULL;
    return copy;
}

static bool index_refresh(Context *context, const Build *build, Error *err)
{
    Registry *owner;
    Listing ignored;
    if (owner_find(context, build, &owner, err))
        return (context->only_registry &&
                !text_equal(context->only_registry, owner->config.name)) ||
               registry_listing(owner, build, &ignored, err);
    if (!build->registry_url || !build->registry_fingerprint || context->only_registry)
        return false;
    Registry *registry = recorded_registry(context, build, build->registry_fingerprint);
    bool ok = registry_listing(registry, build, &ignored, err);
    registry_close(registry);
    return ok;
}

/* A file may have been published to any of them. It needs none, so a failure is ignored. */
static void refresh_for_files(Context *context, Builds builds)
{
    Registries asked = {0};
    Error ignored;
    bool has_file = false;
    FOR_EACH (BuildRef, build, builds)
        has_file = has_file || !(*build)->registry;
    if (has_file)
        context_registries_asked(context, &asked, &ignored);
    FOR_EACH (RegistryRef, registry, asked)
        registry_refresh(*registry, &ignored);
}

void yank_status_refresh(Context *context, Builds builds)
{
    TextList failed = {0};
    refresh_for_files(context, builds);
    FOR_EACH (BuildRef, each, builds) {
        const Build *build = *each;
        const char *key =
            build->registry_fingerprint ? build->registry_fingerprint : build->registry;
        Error err;
        if (!build->registry || !may_be_yanked(build) || text_list_has(failed, key) ||
            index_refresh(context, build, &err))
            continue;
        LIST_PUSH(context->arena, &failed, key);
        event_emit(&context->events, EVENT_WARNING, "could not ask registry `%s` about yanks: %s",
                   build->registry, err.causes[0]);
    }
}

/* `lock SPEC...` replaces every request, so the others are given again. */
static const char *requests_unpinned(Arena *arena, Wishes wishes, const char *name)
{
    Buffer words = {.arena = arena};
    FOR_EACH (const Wish, wish, wishes) {
        const char *range = text_equal(wish->spec.name, name) ? "" : wish->spec.range.text;
        buffer_format(&words, " %s",
                      os_quote_word(arena, text_format(arena, "%s%s", wish->spec.name, range)));
    }
    return buffer_text(&words);
}

TextList yank_status_remedy(Context *context, Wishes wishes, const Build *build,
                            const char *lock_path)
{
    Arena *arena = context->arena;
    const Wish *wish = wishes_find(wishes, build->name);
    bool is_pinned = wish && range_is_pin(&wish->spec.range);
    TextList commands = {0};
    if (!build->registry) {
        const Build *entry = entry_find_anywhere(context, build);
        LIST_PUSH(arena, &commands,
                  text_format(arena, "install %s --registry %s", build->name,
                              entry ? entry->registry : "NAME"));
    } else if (lock_path || build->registry_url) {
        const char *option = lock_path && !text_equal(lock_path, LOCK_NAME)
                                 ? text_format(arena, " --lock %s", os_quote_word(arena, lock_path))
                                 : "";
        const char *requests = is_pinned ? requests_unpinned(arena, wishes, build->name) : "";
        LIST_PUSH(arena, &commands, text_format(arena, "lock%s --upgrade%s", requests, option));
        LIST_PUSH(arena, &commands, text_format(arena, "sync%s", option));
    } else {
        if (is_pinned)
            LIST_PUSH(arena, &commands, text_format(arena, "install %s", build->name));
        LIST_PUSH(arena, &commands, text_format(arena, "upgrade %s", build->name));
    }
    FOR_EACH (Text, command, commands)
        *command = context_command(context, *command);
    return commands;
}
