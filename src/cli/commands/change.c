/* `qpkg install`, `remove`, `upgrade`, `rollback` and `sync`: the commands that change an
 * environment. Each calls its operation (op_install in ops/install.c), and prints what changed. */
#include "ops/change.h"
#include "cli/command.h"
#include "cli/describe.h"
#include "engine/yank_status.h"
#include "ops/install_needed.h"
#include "ops/install_requirements.h"

#include <inttypes.h>

#define TAKES_CHANGE (TAKES_ENVIRONMENT | TAKES(BREAK_SYSTEM_PACKAGES) | TAKES(DRY_RUN))

typedef bool ChangeOperation(Context *context, const ChangeRequest *request, ChangeReport *report,
                             Error *err);

typedef struct {
    const char *done, *would, *nothing;
} ChangeMessages;

static Json *report_json(Arena *arena, const ChangeRequest *request, const ChangeReport *report,
                         Builds yanked)
{
    Json *object = json_new(arena, JSON_OBJECT), *added = json_new(arena, JSON_ARRAY),
         *removed = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Change, change, report->plan.changes) {
        if (change->after)
            json_add(arena, added, NULL, describe_build(arena, change->after));
        if (change->before)
            json_add(arena, removed, NULL, describe_build(arena, change->before));
    }
    json_set(arena, object, "dry_run", json_flag(arena, request->is_dry_run));
    json_set(arena, object, "added", added);
    json_set(arena, object, "removed", removed);
    json_set(arena, object, "restored", describe_builds(arena, report->restored));
    json_set(arena, object, "yanked", describe_builds(arena, yanked));
    return object;
}

static void build_print(Arena *arena, char sign, const Build *build)
{
    if (build)
        print_status(" %c %s %s (%s)", sign, build->name, build->version.text,
                     describe_label(arena, build));
}

static void report_print(Arena *arena, const ChangeMessages *messages, const ChangeRequest *request,
                         const ChangeReport *report, int64_t milliseconds)
{
    size_t count = report->plan.changes.count + report->restored.count;
    const char *packages = describe_count(arena, count, "package");
    if (count == 0)
        print_status("%s", messages->nothing);
    else if (request->is_dry_run)
        print_status("Would %s %s", messages->would, packages);
    else
        print_status("%s %s in %" PRId64 " ms", messages->done, packages, milliseconds);
    FOR_EACH (const Change, change, report->plan.changes) {
        build_print(arena, '-', change->before);
        build_print(arena, '+', change->after);
    }
    FOR_EACH (BuildRef, build, report->restored)
        build_print(arena, '~', *build);
    if (report->has_new_loader && !request->is_dry_run)
        print_status(
            "In a notebook that is already running: import qpkg_loader; qpkg_loader.activate()");
}

/* Gives the yanked builds of the goal, and marks those that the report lists. */
static Builds yanks_mark_and_warn(Context *context, ChangeReport *report, const char *lock_path)
{
    const Generation *goal = &report->plan.goal;
    Builds yanked = {0};
    FOR_EACH (BuildRef, each, goal->builds) {
        const Build *build = yank_status_cached(context, *each);
        if (!build->yanked)
            continue;
        LIST_PUSH(context->arena, &yanked, build);
        FOR_EACH (Change, change, report->plan.changes)
            change->after = change->after == *each ? build : change->after;
        FOR_EACH (BuildRef, restored, report->restored)
            *restored = *restored == *each ? build : *restored;
        bool has_resolver_told = (*each)->yanked != NULL;
        if (!has_resolver_told)
            event_emit(&context->events, EVENT_WARNING, "%s",
                       describe_yank(context, goal->wishes, build, lock_path));
    }
    return yanked;
}

static bool request_make(const Invocation *invocation, ChangeRequest *request, Error *err)
{
    *request = (ChangeRequest){
        .operands = invocation->operands,
        .signer = option_value(invocation, OPTION_SIGNER),
        .lock_path = option_lock_path(invocation),
        .is_dry_run = option_given(invocation, OPTION_DRY_RUN),
    };
    return option_backend(invocation, &request->backend, err);
}

static bool change_run(Invocation *invocation, ChangeOperation *operation,
                       const ChangeMessages *messages, Error *err)
{
    Arena *arena = invocation->arena;
    int64_t start = os_milliseconds();
    ChangeRequest request;
    ChangeReport report;
    if (!request_make(invocation, &request, err) ||
        !operation(&invocation->context, &request, &report, err))
        return false;
    Builds yanked = yanks_mark_and_warn(&invocation->context, &report,
                                        operation == op_sync ? request.lock_path : NULL);
    report_print(arena, messages, &request, &report, os_milliseconds() - start);
    Json *object = report_json(arena, &request, &report, yanked);
    if (operation == op_sync)
        json_set(arena, object, "lock_registries",
                 describe_lock_registries(arena, invocation->context.registries));
    command_print_json(invocation, object);
    return true;
}

static TextList share_names(Arena *arena, PipRequirements share)
{
    TextList names = {0};
    FOR_EACH (const PipRequirement, requirement, share)
        text_list_add_once(arena, &names,
                           requirement->name ? requirement->name : requirement->text);
    return names;
}

/* A package with a line for each platform is skipped only if none of them applies. */
static void shares_print(Arena *arena, const PipShares *shares)
{
    TextList taken = share_names(arena, shares->taken), left = share_names(arena, shares->left);
    TextList with_false_marker = share_names(arena, shares->skipped), skipped = {0};
    FOR_EACH (Text, name, with_false_marker)
        if (!text_list_has(taken, *name) && !text_list_has(left, *name))
            LIST_PUSH(arena, &skipped, *name);
    if (skipped.count)
        print_status("Skipped by a marker: %s", text_join(arena, skipped, ", "));
    if (left.count)
        print_status("Left to pip: %s", text_join(arena, left, ", "));
}

static Json *share_json(Arena *arena, PipRequirements share)
{
    Json *list = json_new(arena, JSON_ARRAY);
    FOR_EACH (const PipRequirement, requirement, share) {
        Json *object = json_new(arena, JSON_OBJECT);
        json_set(arena, object, "name",
                 requirement->name ? json_text(arena, requirement->name)
                                   : json_new(arena, JSON_NULL));
        json_set(arena, object, "requirement", json_text(arena, requirement->text));
        json_set(arena, object, "file", json_text(arena, requirement->file));
        json_set(arena, object, "line", json_number(arena, requirement->line));
        json_add(arena, list, NULL, object);
    }
    return list;
}

static bool requirements_run(Invocation *invocation, ChangeMessages messages, Error *err)
{
    Arena *arena = invocation->arena;
    int64_t start = os_milliseconds();
    ChangeRequest request;
    ChangeReport report;
    PipShares shares;
    if (!request_make(invocation, &request, err) ||
        !op_install_requirements(&invocation->context, &request,
                                 invocation->values[OPTION_REQUIREMENT], &report, &shares, err))
        return false;
    if (shares.taken.count + request.operands.count == 0)
        messages.nothing = "Nothing for qpkg to install";
    Builds yanked = yanks_mark_and_warn(&invocation->context, &report, NULL);
    report_print(arena, &messages, &request, &report, os_milliseconds() - start);
    shares_print(arena, &shares);
    Json *object = report_json(arena, &request, &report, yanked);
    json_set(arena, object, "taken", share_json(arena, shares.taken));
    json_set(arena, object, "skipped", share_json(arena, shares.skipped));
    json_set(arena, object, "undecided", share_json(arena, shares.undecided));
    json_set(arena, object, "left_to_pip", share_json(arena, shares.left));
    command_print_json(invocation, object);
    return true;
}

static void need_print(Context *context, const Need *need)
{
    const Error *obstacle = need->obstacle;
    if (!obstacle) {
        print_status("For %s: %s%s", need->user, need->name,
                     need->is_to_pick ? "" : ", already installed");
    } else if (need->is_for_gpus) {
        print_status("For %s: nothing, as %s needs a GPU, and this machine has none", need->user,
                     need->name);
    } else {
        event_emit(&context->events, EVENT_WARNING, "nothing was installed for %s: %s", need->user,
                   obstacle->causes[obstacle->depth - 1]);
        print_error_evidence(obstacle);
    }
}

static Json *need_json(Arena *arena, const Need *need)
{
    Json *object = json_new(arena, JSON_OBJECT);
    const Error *obstacle = need->obstacle;
    json_set(arena, object, "name", json_text(arena, need->name));
    json_set(arena, object, "for", json_text(arena, need->user));
    json_set(arena, object, "status",
             json_text(arena, need->is_for_gpus  ? "needs-gpu"
                              : obstacle         ? "unavailable"
                              : need->is_to_pick ? "taken"
                                                 : "installed"));
    if (obstacle) {
        json_set(arena, object, "reason", json_text(arena, obstacle->causes[obstacle->depth - 1]));
        json_set(arena, object, "hint", json_text(arena, obstacle->hint));
    }
    return object;
}

static bool needed_run(Invocation *invocation, ChangeMessages messages, Error *err)
{
    Arena *arena = invocation->arena;
    Context *context = &invocation->context;
    int64_t start = os_milliseconds();
    ChangeRequest request;
    ChangeReport report;
    NeedsReport found;
    if (!request_make(invocation, &request, err) ||
        !op_install_needed(context, &request, &report, &found, err))
        return false;
    messages.nothing = "Nothing to install";
    Builds yanked = yanks_mark_and_warn(context, &report, NULL);
    report_print(arena, &messages, &request, &report, os_milliseconds() - start);
    Json *object = report_json(arena, &request, &report, yanked),
         *needs = json_new(arena, JSON_ARRAY);
    FOR_EACH (const Need, need, found.needs) {
        need_print(context, need);
        json_add(arena, needs, NULL, need_json(arena, need));
    }
    if (found.unknown.count)
        event_emit(&context->events, EVENT_WARNING,
                   "no registry has kernels for %s, which may compile; `qpkg new --from-jit` "
                   "starts a package for one",
                   text_join(arena, found.unknown, ", "));
    json_set(arena, object, "needs", needs);
    json_set(arena, object, "unknown", json_texts(arena, found.unknown));
    command_print_json(invocation, object);
    return true;
}

static bool run_install(Invocation *invocation, Error *err)
{
    ChangeMessages messages = {"Installed", "install", "Already installed"};
    if (option_given(invocation, OPTION_REQUIREMENT))
        return requirements_run(invocation, messages, err);
    return invocation->operands.count ? change_run(invocation, op_install, &messages, err)
                                      : needed_run(invocation, messages, err);
}

const Command cmd_install = {
    .name = "install",
    .operands = "[SPEC...]",
    .summary = "Install the builds that fit this machine",
    .details =
        "A SPEC is NAME, NAME==1.2, 'NAME>=1,<2', or FILE.qpkg with --signer.\n"
        "With none, it installs the kernels of each package here that would otherwise compile.\n"
        "Of each -r FILE, it takes the names that a registry has, and leaves the rest to pip.",
    .takes = TAKES_CHANGE | TAKES_HOST | TAKES_REGISTRIES | TAKES(REQUIREMENT) | TAKES(BACKEND) |
             TAKES(SIGNER),
    .run = run_install,
};

static bool run_remove(Invocation *invocation, Error *err)
{
    ChangeMessages messages = {"Removed", "remove", "Nothing to remove"};
    return change_run(invocation, op_remove, &messages, err);
}

const Command cmd_remove = {
    .name = "remove",
    .operands = "PACKAGE...",
    .summary = "Remove packages, and whatever only they needed",
    .takes = TAKES_CHANGE | TAKES(OFFLINE),
    .run = run_remove,
};

static bool run_upgrade(Invocation *invocation, Error *err)
{
    ChangeMessages messages = {"Upgraded", "upgrade", "Nothing to upgrade"};
    return change_run(invocation, op_upgrade, &messages, err);
}

const Command cmd_upgrade = {
    .name = "upgrade",
    .operands = "[PACKAGE...]",
    .summary = "Pick again: for newer versions, or a changed torch, library, driver or GPU",
    .takes = TAKES_CHANGE | TAKES_HOST | TAKES_REGISTRIES,
    .run = run_upgrade,
};

static bool run_rollback(Invocation *invocation, Error *err)
{
    ChangeMessages messages = {"Rolled back", "roll back",
                               "The last change was only to what you asked for; the builds stay"};
    return change_run(invocation, op_rollback, &messages, err);
}

const Command cmd_rollback = {
    .name = "rollback",
    .summary = "Undo the last change, with no network",
    .takes = TAKES_CHANGE | TAKES(OFFLINE),
    .run = run_rollback,
};

static bool run_sync(Invocation *invocation, Error *err)
{
    ChangeMessages messages = {"Synced", "sync", "Already in sync"};
    return change_run(invocation, op_sync, &messages, err);
}

const Command cmd_sync = {
    .name = "sync",
    .summary = "Make the environment hold exactly the builds of qpkg.lock",
    .details = "It takes the first profile whose builds all fit, and removes what that lacks.",
    .takes = TAKES_CHANGE | TAKES_HOST | TAKES_REGISTRIES | TAKES(LOCK),
    .run = run_sync,
};
