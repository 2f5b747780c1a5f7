#include "ops/install_requirements.h"

#include "engine/find.h"
#include "engine/operand.h"
#include "engine/pip_files.h"
#include "ops/change.h"

/* A package to install, with all that the operands and the files say of its version. */
typedef struct {
    const char *name;
    TextList clauses;
} Wanted;

typedef struct {
    Context *context;
    const ChangeRequest *request;
    const PipShares *shares;
    TextList archives; /* the operands that are files */
    LIST(Wanted) wanted;
} Installation;

/* ---- What to ask for ---- */

static Wanted *wanted_get(Installation *installation, const char *name)
{
    if (!LIST_FIND(installation->wanted, Wanted, name, name))
        LIST_PUSH(installation->context->arena, &installation->wanted, (Wanted){.name = name});
    return LIST_FIND(installation->wanted, Wanted, name, name);
}

static bool operands_add(Installation *installation, TextList *names, Error *err)
{
    Arena *arena = installation->context->arena;
    FOR_EACH (Text, operand, installation->request->operands) {
        Spec spec;
        if (text_ends_with(*operand, ".qpkg")) {
            LIST_PUSH(arena, &installation->archives, *operand);
            continue;
        }
        if (!operand_spec(arena, *operand, &spec, err))
            return false;
        text_list_add_all(arena, &wanted_get(installation, spec.name)->clauses,
                          text_split(arena, spec.range.text, ','));
        LIST_PUSH(arena, names, spec.name);
    }
    return true;
}

static bool requirement_add(Installation *installation, const PipRequirement *requirement,
                            Error *err)
{
    Context *context = installation->context;
    bool is_wheel_pin;
    if (!pip_requirement_clauses(context->arena, requirement,
                                 &wanted_get(installation, requirement->name)->clauses,
                                 &is_wheel_pin, err))
        return pip_fail_at(requirement, err);
    if (is_wheel_pin)
        event_emit(&context->events, EVENT_WARNING,
                   "%s:%d: `%s` pins an exported wheel, which pip will look for; end the version "
                   "before `qpkg`, and pip takes the package as installed",
                   requirement->file, requirement->line, requirement->text);
    if (requirement->extras && requirement->extras[0])
        event_emit(&context->events, EVENT_NOTE, "%s:%d: qpkg installs `%s` without `[%s]`",
                   requirement->file, requirement->line, requirement->name, requirement->extras);
    return true;
}

static bool constraints_add(Installation *installation, const char *name, Error *err)
{
    FOR_EACH (const PipRequirement, constraint, installation->shares->constraints)
        if (text_equal(constraint->name, name) && !requirement_add(installation, constraint, err))
            return false;
    return true;
}

static bool shares_add(Installation *installation, Error *err)
{
    FOR_EACH (const PipRequirement, requirement, installation->shares->taken)
        if (!requirement_add(installation, requirement, err))
            return false;
    for (size_t i = 0; i < installation->wanted.count; i++)
        if (!constraints_add(installation, installation->wanted.items[i].name, err))
            return false;
    return true;
}

/* ---- Installing ---- */

static bool wanted_install(const Installation *installation, bool is_dry_run, ChangeReport *report,
                           Error *err)
{
    Arena *arena = installation->context->arena;
    ChangeRequest request = *installation->request;
    request.is_dry_run = is_dry_run;
    request.operands = (TextList){0};
    FOR_EACH (const Wanted, wanted, installation->wanted)
        LIST_PUSH(arena, &request.operands,
                  text_format(arena, "%s%s", wanted->name, text_join(arena, wanted->clauses, ",")));
    text_list_add_all(arena, &request.operands, installation->archives);
    if (op_install(installation->context, &request, report, err))
        return true;
    if (err->kind == ERROR_NO_BUILD && installation->shares->taken.count)
        error_detail(err,
                     "nothing was installed. To leave a package to pip, which may compile it, "
                     "drop it from: qpkg install '%s'",
                     text_join(arena, request.operands, "' '"));
    return false;
}

/* Finds a package that is only depended on, and whose build among `builds` breaks a constraint. */
static bool breach_find(const Installation *installation, Builds builds, const char **name,
                        Error *err)
{
    Arena *arena = installation->context->arena;
    Builds needed = {0};
    FOR_EACH (const Wanted, wanted, installation->wanted) {
        Builds more = builds_needed_by(arena, builds, builds_find(builds, wanted->name));
        FOR_EACH (BuildRef, build, more)
            if (!LIST_FIND(installation->wanted, Wanted, name, (*build)->name))
                LIST_PUSH(arena, &needed, *build);
    }
    *name = NULL;
    FOR_EACH (const PipRequirement, constraint, installation->shares->constraints) {
        const Build *build = builds_find(needed, constraint->name);
        TextList clauses = {0};
        Range range;
        if (build && (!pip_requirement_clauses(arena, constraint, &clauses, &(bool){false}, err) ||
                      !range_parse(arena, text_join(arena, clauses, ","), &range, err)))
            return pip_fail_at(constraint, err);
        if (build && !*name && !range_contains(&range, &build->version))
            *name = build->name;
    }
    return true;
}

/* The solver knows only wishes, so a dependency that would break a constraint is asked for too. */
static bool dependencies_constrain(Installation *installation, Error *err)
{
    for (const char *name = ""; name && installation->shares->constraints.count;) {
        ChangeReport trial;
        if (!wanted_install(installation, true, &trial, err) ||
            !breach_find(installation, trial.plan.goal.builds, &name, err) ||
            (name && !constraints_add(installation, name, err)))
            return false;
    }
    return true;
}

/* Passes on each warning once, and none of a trial's notes. */
typedef struct {
    Arena *arena;
    Events events;
    TextList warnings;
    bool is_trial;
} EventFilter;

static void event_filter(void *listener, const Event *event)
{
    EventFilter *filter = listener;
    if (event->kind == EVENT_WARNING && text_list_has(filter->warnings, event->text))
        return;
    if (event->kind == EVENT_WARNING)
        LIST_PUSH(filter->arena, &filter->warnings, text_copy(filter->arena, event->text));
    if (filter->events.receive && !(event->kind == EVENT_NOTE && filter->is_trial))
        filter->events.receive(filter->events.listener, event);
}

static bool constrained_install(Installation *installation, ChangeReport *report, Error *err)
{
    Context *context = installation->context;
    EventFilter filter = {context->arena, context->events, .is_trial = true};
    context->events = (Events){event_filter, &filter};
    bool ok = dependencies_constrain(installation, err);
    filter.is_trial = false;
    ok = ok && wanted_install(installation, installation->request->is_dry_run, report, err);
    context->events = filter.events;
    return ok;
}

/* ---- What pip will make of the files ---- */

/* Builds are picked for the torch that is there, and pip may be about to bring another. */
static void torch_warn(Context *context, PipRequirements left)
{
    const PipRequirement *wanted = LIST_FIND(left, PipRequirement, name, "torch");
    const char *torch = context->host->torch;
    Version version;
    Range range;
    Error ignored;
    if (!wanted || (torch && (!version_parse(context->arena, torch, &version, &ignored) ||
                              !range_parse(context->arena, wanted->range, &range, &ignored) ||
                              range_contains(&range, &version))))
        return;
    event_emit(&context->events, EVENT_WARNING,
               "%s:%d asks for `%s`, and builds are picked for %s%s; have pip install that "
               "first, or run %s after it",
               wanted->file, wanted->line, wanted->text, torch ? "torch " : "a host with no torch",
               torch ? torch : "", context_command(context, "upgrade"));
}

static void frozen_warn(Context *context, PipRequirements requirements)
{
    TextList names = {0};
    FOR_EACH (const PipRequirement, requirement, requirements)
        if (requirement->source == PIP_FROZEN)
            text_list_add_once(context->arena, &names, requirement->name);
    if (names.count)
        event_emit(&context->events, EVENT_WARNING,
                   "pip cannot read a line with `qpkg://`; give it a copy without those, as `pip "
                   "freeze --exclude %s` writes",
                   text_join(context->arena, names, " --exclude "));
}

/* Of a name such as `qtorch`, for which a package of another name has something. */
static void providers_note(Context *context, PipRequirements left, Builds installed)
{
    PackageMatches all, absent = {0};
    Error ignored;
    if (left.count == 0 || !find_matches(context, (TextList){0}, &all, &ignored))
        return;
    FOR_EACH (const PackageMatch, match, all)
        if (!builds_find(installed, match->entry.name))
            LIST_PUSH(context->arena, &absent, *match);
    FOR_EACH (const PipRequirement, requirement, left) {
        Arena scratch = {0};
        const char *hint = find_provider_hint(&scratch, absent, requirement->name);
        if (hint)
            event_emit(&context->events, EVENT_NOTE, "%s", hint);
        arena_release(&scratch);
    }
}

bool op_install_requirements(Context *context, const ChangeRequest *request, TextList paths,
                             ChangeReport *report, PipShares *shares, Error *err)
{
    Installation installation = {context, request, .shares = shares};
    TextList named = {0};
    PipRequirements requirements;
    *report = (ChangeReport){0};
    if (!operands_add(&installation, &named, err) || !context_need_environment(context, err) ||
        !context_need_host(context, err))
        return false;
    context_announce_host(context);
    if (!pip_files_read(context->arena, &context->events, paths, &requirements, err) ||
        !pip_share(context, requirements, named, shares, err) || !shares_add(&installation, err))
        return false;
    bool has_work = installation.wanted.count + installation.archives.count > 0;
    if (has_work)
        torch_warn(context, shares->left);
    if (has_work ? !constrained_install(&installation, report, err)
                 : !context_read_installed(context, &report->plan.goal, err))
        return false;
    frozen_warn(context, requirements);
    providers_note(context, shares->left, report->plan.goal.builds);
    return true;
}
