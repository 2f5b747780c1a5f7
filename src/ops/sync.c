/* `qpkg sync`: takes a lock's builds as the goal. */
#include "ops/change.h"

#include "engine/lockfile.h"
#include "engine/visibility.h"
#include "solve/backend.h"

static bool imports_check(const Resolver *resolver, const Build *build, Error *err)
{
    const Context *context = resolver->context;
    const Build *installed = builds_find(resolver->current.builds, build->name);
    const char *missing = NULL;
    if (!(installed && text_equal(installed->hashes.digest, build->hashes.digest)) &&
        !resolver_check_imports(resolver, build, &missing, err))
        return false;
    if (!missing)
        return true;
    error_set(err, ERROR_NO_BUILD, "%s would not load in %s: it %s",
              build_title(context->arena, build), context->environment->label, missing);
    return fail_with_hint(err, "install the torch that the lock was written for, or pick again "
                               "with `qpkg lock --upgrade`");
}

static bool sync_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    Resolver *resolver = &edit->resolver;
    Context *context = resolver->context;
    Arena *arena = context->arena;
    Lockfile lockfile;
    const LockProfile *profile;
    if (!lockfile_read(arena, request->lock_path, &lockfile, err) ||
        !lockfile_bind_registries(context, &lockfile, err))
        return false;
    lockfile_find_libraries(context, &lockfile.lock);
    if (!lockfile_need_profile(arena, &lockfile, context->host, &profile, err))
        return false;
    resolver->lock_path = lockfile.path;
    resolver->locked_qpkg = lockfile.lock.builtin_version;
    SolverInput input =
        solver_input_keeping(arena, context->host, lockfile.lock.requests, profile->builds);
    FOR_EACH (BuildRef, build, profile->builds) {
        if (!imports_check(resolver, *build, err))
            return false;
        edit_verify_build(edit, *build);
        /* Leaving a GPU unused is never silent. */
        if (backend_leaves_gpu_idle(arena, &input, *build))
            edit_note(edit, "%s does not use the GPU; %s", build_title(arena, *build),
                      profile->host.gpus.count
                          ? "`qpkg lock --upgrade` looks for a CUDA build"
                          : "its profile has none, and `qpkg lock` adds this machine");
    }
    if (lockfile.lock.profiles.count > 1)
        edit_note(edit, "these are the builds of profile `%s`", profile->name);
    Generation *goal = ARENA_NEW(arena, Generation);
    *goal = (Generation){.wishes = lockfile.lock.requests, .builds = profile->builds};
    edit->exact_goal = goal;
    return true;
}

bool op_sync(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    if (!apply_change(context, request, sync_edit, report, err))
        return false;
    visibility_warn(context, &report->plan.goal);
    return true;
}
