#include "ops/lock_write.h"

#include "engine/operand.h"
#include "engine/owner.h"
#include "ops/lock_write/lock_internal.h"

static bool requests_from_specs(LockUpdate *update, Error *err)
{
    Context *context = update->context;
    Wishes *requests = &update->lock->requests;
    FOR_EACH (Text, text, update->options->specs) {
        Wish wish = {0};
        if (!operand_spec(context->arena, *text, &wish.spec, err) ||
            !operand_check_new(*requests, wish.spec.name, err))
            return false;
        const Wish *earlier = wishes_find(update->old.lock.requests, wish.spec.name);
        wish.backend = earlier ? earlier->backend : BACKEND_ANY;
        LIST_PUSH(context->arena, requests, wish);
    }
    FOR_EACH (const Wish, earlier, update->old.lock.requests)
        if (!wishes_find(*requests, earlier->spec.name))
            event_emit(&context->events, EVENT_NOTE, "`%s` is no longer requested",
                       earlier->spec.name);
    return true;
}

static bool requests_from_existing(LockUpdate *update, Error *err)
{
    Arena *arena = update->context->arena;
    Wishes *requests = &update->lock->requests;
    FOR_EACH (const Wish, wish, update->old.lock.requests)
        LIST_PUSH(arena, requests, *wish);
    FOR_EACH (const Wish, wish, update->installed.wishes) {
        const Build *build = builds_find(update->installed.builds, wish->spec.name);
        if (build && !build->registry)
            event_emit(&update->context->events, EVENT_WARNING,
                       "%s came as a file, and cannot be locked", build->name);
        else if (!wishes_find(*requests, wish->spec.name))
            LIST_PUSH(arena, requests, *wish);
    }
    if (requests->count)
        return true;
    error_set(err, ERROR_USAGE, "there is nothing to lock");
    return fail_with_hint(err, "name the packages, as in `qpkg lock qtorch-kernels`");
}

static bool requests_gather(LockUpdate *update, Error *err)
{
    if (!(update->options->specs.count ? requests_from_specs : requests_from_existing)(update, err))
        return false;
    FOR_EACH (Wish, wish, update->lock->requests)
        if (update->options->backend != BACKEND_ANY)
            wish->backend = update->options->backend;
    LIST_SORT_BY(&update->lock->requests, Wish, spec.name);
    return true;
}

static bool inputs_read(LockUpdate *update, Error *err)
{
    Context *context = update->context;
    if (!lockfile_read(context->arena, update->options->path, &update->old, err) &&
        err->kind != ERROR_NO_FILE)
        return false;
    /* With both the requests and the machines named, this machine's environment does not matter. */
    if (update->options->specs.count && update->options->host_files.count)
        return true;
    return context_try_environment(context, err) &&
           context_read_installed(context, &update->installed, err);
}

/* The installed builds come to name their registries as the context does, where it has them. */
static void installed_bind(LockUpdate *update)
{
    FOR_EACH (BuildRef, build, update->installed.builds) {
        Registry *owner;
        Error ignored;
        if ((*build)->registry && owner_find(update->context, *build, &owner, &ignored))
            *build = registry_own_build(owner, *build);
    }
}

bool op_lock(Context *context, const LockOptions *options, Lock *lock, bool *is_changed, Error *err)
{
    Arena *arena = context->arena;
    LockUpdate update = {context, options, .lock = lock};
    *lock = (Lock){0};
    if (!inputs_read(&update, err))
        return false;
    Bytes before = lock_print(arena, &update.old.lock);
    if (!lockfile_bind_registries(context, &update.old, err) || !requests_gather(&update, err))
        return false;
    installed_bind(&update);
    if (!profiles_lock(&update, err) || !registries_lock(&update, err))
        return false;
    Bytes after = lock_print(arena, lock);
    *is_changed = !bytes_equal(before, after);
    return !*is_changed || options->is_dry_run ||
           os_replace_user_file(arena, options->path, after, err);
}
