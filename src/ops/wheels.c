#include "ops/wheels.h"

#include "base/path.h"
#include "engine/obtain.h"
#include "engine/operand.h"
#include "format/wheel_name.h"
#include "ops/wheels/folder.h"
#include "ops/wheels/write.h"
#include "solve/explain.h"

#include <string.h>

static bool wishes_add(Resolver *resolver, const WheelsOptions *options, Error *err)
{
    Arena *arena = resolver->context->arena;
    Wishes wishes = {0};
    FOR_EACH (Text, spec, options->specs) {
        Wish wish = {.backend = options->backend};
        if (!operand_spec(arena, *spec, &wish.spec, err))
            return false;
        if (!operand_check_new(wishes, wish.spec.name, err))
            return fail_with_hint(err, "run `qpkg wheels` once for each version");
        LIST_PUSH(arena, &wishes, wish);
    }
    resolver_add_wishes(resolver, wishes);
    return true;
}

static bool manifests_read(const Resolver *resolver, Builds builds, Manifests *manifests,
                           Error *err)
{
    Arena *arena = resolver->context->arena;
    FOR_EACH (BuildRef, build, builds) {
        Manifest manifest;
        if (!obtain_archive(resolver, *build, (ArchiveConsumer){0}, &manifest, err))
            return fail_while(err, "could not read %s", build_title(arena, *build));
        LIST_PUSH(arena, manifests, manifest);
    }
    return true;
}

static bool fail_for_wheel(Arena *arena, const Build *build, Error *err)
{
    return fail_while(err, "could not make a wheel of %s", build_title(arena, build));
}

/* Every refusal comes before the first large download. */
static bool plans_make(const Resolver *resolver, Builds builds, WheelPlans *plans, Error *err)
{
    Arena *arena = resolver->context->arena;
    Manifests manifests = {0};
    if (!manifests_read(resolver, builds, &manifests, err))
        return false;
    for (size_t i = 0; i < builds.count; i++) {
        const Build *build = builds.items[i];
        WheelPlan plan;
        if (wheel_plan_has_python(&manifests.items[i])) {
            if (!wheel_plan_make(arena, builds, manifests, build, &plan, err))
                return fail_for_wheel(arena, build, err);
            LIST_PUSH(arena, plans, plan);
        } else if (wishes_find(resolver->requested, build->name)) {
            error_set(err, ERROR_OTHER, "it has nothing for Python");
            error_hint(err, "use `qpkg install %s`; a wheel that borrows its libraries holds them",
                       build->name);
            return fail_for_wheel(arena, build, err);
        }
    }
    return wheel_plans_check(arena, *plans, err);
}

static bool plans_write(const Resolver *resolver, WheelPlans plans, const WheelFolder *folder,
                        Error *err)
{
    Arena *arena = resolver->context->arena;
    TextList names = {0};
    FOR_EACH (const WheelPlan, plan, plans) {
        if (!wheel_write(resolver, plan, path_join(arena, folder->drafts, plan->file_name), err))
            return fail_for_wheel(arena, plan->build, err);
        LIST_PUSH(arena, &names, plan->file_name);
    }
    return wheel_folder_commit(folder, names, err);
}

/* ---- Notes ---- */

static bool is_in_a_wheel(WheelPlans plans, const Build *build)
{
    FOR_EACH (const WheelPlan, plan, plans)
        if (plan->build == build || builds_find(plan->lenders, build->name))
            return true;
    return false;
}

static void choices_note(const Resolver *resolver, WheelPlans plans)
{
    const Context *context = resolver->context;
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        TextList notes = explain_choice(context->arena, &resolver->input, decision);
        FOR_EACH (Text, note, notes)
            event_emit(&context->events, EVENT_NOTE, "%s", *note);
        if (!is_in_a_wheel(plans, decision->chosen))
            event_emit(&context->events, EVENT_NOTE, "%s has nothing for Python, and is left out",
                       decision->name);
    }
}

/* Among builds of one version, pip and uv go by how the labels sort. */
static bool has_other_build(Arena *arena, const WheelPlan *plan, TextList file_names)
{
    const char *name = plan->file_name;
    const char *start = text_format(arena, "%.*s-%s+", (int)strcspn(name, "-"), name,
                                    text_slice(arena, plan->version, strcspn(plan->version, "+")));
    FOR_EACH (Text, other, file_names)
        if (text_starts_with(*other, start) && text_ends_with(*other, ".whl") &&
            !text_equal(*other, name))
            return true;
    return false;
}

static ExportedWheel wheel_report(const Context *context, const WheelPlan *plan, const char *folder)
{
    Arena *arena = context->arena;
    const char *name = plan->build->name;
    TextList unchecked = wheel_unchecked_needs(arena, plan->needs);
    if (unchecked.count)
        event_emit(&context->events, EVENT_NOTE,
                   "pip and uv cannot check that %s has what it needs: %s", name,
                   text_join(arena, unchecked, "; "));
    if (plan->left_out.count)
        event_emit(&context->events, EVENT_NOTE, "the wheel of %s leaves out its `%s`", name,
                   text_join(arena, plan->left_out, "`, `"));
    if (has_other_build(arena, plan, os_folder_names(arena, folder)))
        event_emit(&context->events, EVENT_NOTE,
                   "`%s` has another build of %s too; to get this one, require `%s==%s`", folder,
                   name, name, plan->version);
    return (ExportedWheel){plan->build, plan->lenders, plan->file_name, plan->version, unchecked};
}

bool op_wheels(Context *context, const WheelsOptions *options, ExportedWheels *wheels, Error *err)
{
    Builds builds;
    WheelPlans plans = {0};
    WheelFolder folder;
    *wheels = (ExportedWheels){0};
    if (!context_need_host(context, err))
        return false;
    context_announce_host(context);
    Resolver resolver = resolver_make(context, &(Generation){0});
    if (!wishes_add(&resolver, options, err) || !resolver_pick(&resolver, &builds, err) ||
        !plans_make(&resolver, builds, &plans, err) ||
        !wheel_folder_open(context->arena, options->folder, &folder, err))
        return false;
    bool ok = plans_write(&resolver, plans, &folder, err);
    wheel_folder_close(&folder);
    if (!ok)
        return false;
    choices_note(&resolver, plans);
    FOR_EACH (const WheelPlan, plan, plans)
        LIST_PUSH(context->arena, wheels, wheel_report(context, plan, options->folder));
    return true;
}
