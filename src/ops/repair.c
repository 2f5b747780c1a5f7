#include "engine/apply.h"
#include "store/linked_folder.h"
#include "store/readers.h"
#include "store/recover.h"

static bool memories_mend(Context *context, Error *err)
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

static bool records_mend(Context *context, Error *err)
{
    if (!context_need_environment(context, err) || !memories_mend(context, err))
        return false;
    const Environment *environment = context->environment;
    return !os_can_write(environment->store) ||
           (hidden_mend(context->arena, environment, err) &&
            recover_store(context->arena, environment, &context->events, err));
}

static bool prepare_repair(Edit *edit, Resolver *resolver, Error *err)
{
    (void)err;
    const Context *context = resolver->context;
    Builds builds = resolver->current.builds;
    FOR_EACH (BuildRef, build, builds) {
        apply_mend(edit, context, *build);
        if (linked_folders_check(context->arena, context->environment, builds, *build).count)
            LIST_PUSH(context->arena, &edit->assemble_again, (*build)->name);
    }
    return true;
}

bool op_repair(Context *context, const Request *request, Report *report, Error *err)
{
    return records_mend(context, err) &&
           apply_edit(context, &(Edit){.request = request, .prepare = prepare_repair}, report, err);
}
