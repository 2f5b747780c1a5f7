/* `qpkg doctor --repair`: restores what is damaged, and changes no wish. */
#include "ops/change.h"

#include "registry/registry_refresh.h"
#include "store/cache_sweep.h"
#include "store/dist_info.h"
#include "store/linked_folder.h"
#include "store/readers.h"
#include "store/recover.h"

static bool trust_dbs_repair(Context *context, Error *err)
{
    Error unreadable;
    if (!context_need_registries(context, &unreadable))
        return true;
    FOR_EACH (RegistryRef, registry, context->registries) {
        const char *path = (*registry)->trust_db_path;
        if (registry_check_trust_db(*registry, err) || err->kind != ERROR_DAMAGED)
            continue;
        if (!os_remove(path, err))
            return false;
        event_emit(&context->events, EVENT_WARNING,
                   "what was remembered of registry `%s` was damaged, so trust starts again from "
                   "the root that it was added with",
                   (*registry)->config.name);
    }
    return true;
}

static bool records_repair(Context *context, Error *err)
{
    if (!context_need_environment(context, err) || !trust_dbs_repair(context, err))
        return false;
    const Environment *environment = context->environment;
    return !os_can_write(environment->store) ||
           (readers_restore(context->arena, environment, err) &&
            recover_store(context->arena, environment, &context->events, err));
}

static bool repair_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    (void)request;
    (void)err;
    const Context *context = edit->resolver.context;
    Builds builds = edit->resolver.current.builds;
    FOR_EACH (BuildRef, build, builds) {
        edit_verify_build(edit, *build);
        if (linked_folders_check(context->arena, context->environment, builds, *build).count ||
            dist_info_check(context->arena, context->environment, builds, *build).count)
            LIST_PUSH(context->arena, &edit->link_again, (*build)->name);
    }
    return true;
}

bool op_repair(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    if (!records_repair(context, err) || !apply_change(context, request, repair_edit, report, err))
        return false;
    PackageCache cache = package_cache_find(context->arena, &context->home, &context->events);
    TextList leftovers = cache_leftovers(&cache);
    FOR_EACH (Text, path, leftovers)
        os_discard(*path);
    return true;
}
