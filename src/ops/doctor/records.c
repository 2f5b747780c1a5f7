/* Checks qpkg's own records: the view, the databases, and who may read them. */
#include "ops/doctor/checks.h"

#include "registry/registry_refresh.h"
#include "store/history.h"
#include "store/readers.h"
#include "store/recover.h"

static void failure_report(DoctorReport *report, const char *check, const Error *err)
{
    Arena *arena = report->context->arena;
    const char *text = err->depth > 1 ? text_format(arena, "%s: %s", err->causes[err->depth - 1],
                                                    err->causes[err->depth - 2])
                                      : text_copy(arena, err->causes[0]);
    findings_add(report, FINDING_PROBLEM, check,
                 err->kind == ERROR_DAMAGED ? findings_remedy(report, "doctor --repair")
                                            : text_copy(arena, err->hint),
                 "%s", text);
}

bool records_read_view(DoctorReport *report, bool *is_intact, Error *err)
{
    Context *context = report->context;
    const Environment *environment = context->environment;
    bool is_read = store_read(context->arena, environment, &report->current, err);
    *is_intact = is_read && recover_is_view_sound(context->arena, environment, &report->current);
    if (!is_read && err->kind != ERROR_DAMAGED)
        return false;
    if (is_read && !*is_intact)
        error_set(err, ERROR_DAMAGED, "`%s` was changed, or written by another qpkg",
                  environment->view);
    if (!*is_intact)
        failure_report(report, "view", err);
    return true;
}

/* It takes the lock, so only who could change the environment can check it. */
static void history_db_check(DoctorReport *report)
{
    Context *context = report->context;
    Store store;
    Error err;
    if (report->current.number == 0 || !os_can_write(context->environment->store))
        return;
    bool ok = store_open(context->arena, context->environment, &context->events, &store, &err);
    if (ok) {
        ok = history_check(&store, &err);
        store_close(&store);
    }
    if (!ok)
        failure_report(report, "history", &err);
}

static void permissions_check(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    TextList restricted = readers_find_restricted(arena, report->context->environment);
    if (restricted.count == 0)
        return;
    const char *more =
        restricted.count > 1 ? text_format(arena, " and %zu more", restricted.count - 1) : "";
    findings_add(report, FINDING_PROBLEM, "permissions", findings_remedy(report, "doctor --repair"),
                 "some users of this environment may not read `%s`%s", restricted.items[0], more);
}

void records_check(DoctorReport *report)
{
    Context *context = report->context;
    Error err;
    permissions_check(report);
    history_db_check(report);
    if (!context_need_registries(context, &err))
        return;
    FOR_EACH (RegistryRef, registry, context->registries) {
        const char *path = (*registry)->trust_db_path;
        if (path && os_can_write(path) && !registry_check_trust_db(*registry, &err))
            failure_report(report, "trust", &err);
    }
}
