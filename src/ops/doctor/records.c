/* The part of doctor that looks at qpkg's own records: the view, the databases, and who may read
 * them. */
#include "ops/doctor.h"

#include "store/history.h"
#include "store/readers.h"
#include "store/recover.h"

static void failure_note(DoctorReport *report, const char *check, const Error *err)
{
    Arena *arena = report->context->arena;
    const char *text = err->depth > 1 ? text_format(arena, "%s: %s", err->causes[err->depth - 1],
                                                    err->causes[err->depth - 2])
                                      : text_copy(arena, err->causes[0]);
    doctor_note(report,
                (Finding){check, true, text,
                          err->kind == ERROR_DAMAGED ? doctor_remedy(report, "doctor --repair")
                                                     : text_copy(arena, err->hint)});
}

bool doctor_read_view(DoctorReport *report, bool *is_sound, Error *err)
{
    Context *context = report->context;
    const Environment *environment = context->environment;
    bool is_read = store_read(context->arena, environment, &report->current, err);
    *is_sound = is_read && recover_is_view_sound(context->arena, environment, &report->current);
    if (!is_read && err->kind != ERROR_DAMAGED)
        return false;
    if (is_read && !*is_sound)
        error_set(err, ERROR_DAMAGED, "`%s/view` was changed, or written by another qpkg",
                  environment->store);
    if (!*is_sound)
        failure_note(report, "view", err);
    return true;
}

/* It takes the lock, so only who could change the environment can check it. */
static void history_examine(DoctorReport *report)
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
        failure_note(report, "history", &err);
}

static void permissions_examine(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    TextList hidden = readers_find_restricted(arena, report->context->environment);
    if (hidden.count == 0)
        return;
    const char *more =
        hidden.count > 1 ? text_format(arena, " and %zu more", hidden.count - 1) : "";
    doctor_note(report,
                (Finding){"permissions", true,
                          text_format(arena, "some users of this environment may not read `%s`%s",
                                      hidden.items[0], more),
                          doctor_remedy(report, "doctor --repair")});
}

void doctor_check_databases(DoctorReport *report)
{
    Context *context = report->context;
    Error err;
    permissions_examine(report);
    history_examine(report);
    if (!context_need_registries(context, &err))
        return;
    FOR_EACH (RegistryRef, registry, context->registries) {
        const char *path = (*registry)->trust_db_path;
        if (path && os_can_write(path) && !registry_check_trust_db(*registry, &err))
            failure_note(report, "trust", &err);
    }
}
