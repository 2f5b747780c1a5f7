/* Checks for what torch's JIT builds leave: stale locks, and packages that would compile again. */
#include "ops/doctor/checks.h"

#include "base/date.h"
#include "base/path.h"
#include "engine/carried.h"
#include "engine/needs.h"
#include "os/machine.h"

/* From this version on, torch's lock is the operating system's and dies with its owner. */
#define TORCH_WITH_OS_LOCKS "2.14"

/* A build that is still running writes something more often than this. */
enum { STALE_AFTER_SECONDS = 15 * 60 };

static void lock_report(DoctorReport *report, const char *folder)
{
    Arena *arena = report->context->arena;
    const char *path = path_join(arena, folder, "lock"), *torch = report->context->host->torch;
    OsEntry lock = os_look(path);
    if (lock.kind != OS_FILE)
        return;
    int64_t folder_changed = os_look(folder).modified;
    int64_t changed = lock.modified > folder_changed ? lock.modified : folder_changed;
    bool is_stale = os_now() - changed > STALE_AFTER_SECONDS;
    bool hangs_here = torch && numbers_compare(torch, TORCH_WITH_OS_LOCKS) < 0;
    findings_add(report, is_stale && hangs_here ? FINDING_PROBLEM : FINDING_WARNING, "jit-lock",
                 "delete that file, unless a build is running right now",
                 "a JIT build left `%s` on %s; torch before " TORCH_WITH_OS_LOCKS
                 " waits for ever on it when it next compiles `%s`",
                 path, date_format(arena, lock.modified), path_name(folder));
}

/* An extension's folder lies directly in one that the user chose, and else in one per Python. */
static void locks_find(DoctorReport *report, const char *folder, int depth)
{
    Arena *arena = report->context->arena;
    TextList names = depth ? os_folder_names(arena, folder) : (TextList){0};
    FOR_EACH (Text, name, names) {
        lock_report(report, path_join(arena, folder, *name));
        locks_find(report, path_join(arena, folder, *name), depth - 1);
    }
}

static const char *need_text(Arena *arena, const Need *need)
{
    return need->is_required
               ? text_format(arena, "`%s` requires `%s`, which is missing", need->user, need->name)
               : text_format(arena, "`%s` compiles at import or first use", need->user);
}

static void unserved_report(DoctorReport *report, const Need *need)
{
    Context *context = report->context;
    const CarriedRecipe *carried = carried_find(context->arena, need->name);
    const Error *obstacle = need->obstacle;
    bool can_build = carried && !carried_other_version(context, &carried->recipe) &&
                     !carried_lacks_gpu(context, &carried->recipe);
    findings_add(report, can_build ? FINDING_PROBLEM : FINDING_WARNING, "jit",
                 obstacle->hint[0]
                     ? obstacle->hint
                     : findings_remedy(report, text_format(context->arena, "why %s", need->name)),
                 "%s, and %s", need_text(context->arena, need),
                 obstacle->causes[obstacle->depth - 1]);
}

static void need_report(DoctorReport *report, const Need *need)
{
    Arena *arena = report->context->arena;
    if (need->is_for_gpus)
        return;
    if (need->obstacle)
        unserved_report(report, need);
    else
        findings_add(report, FINDING_PROBLEM, "jit",
                     findings_remedy(report, text_format(arena, "install %s", need->name)),
                     "%s, though registry `%s` has %s prebuilt", need_text(arena, need),
                     need->registry, need->is_required ? "it" : "its kernels");
}

/* Adds the Python packages that some package is for to `served`. */
static void prebuilt_kernels_find(DoctorReport *report, TextList *served)
{
    Context *context = report->context;
    Needs needs, absent = {0};
    TextList known;
    Error err;
    bool ok = needs_find(context, &report->current, &needs, &known, &err);
    /* An installed build that no longer fits is reported as drift. */
    FOR_EACH (const Need, need, needs)
        if (!need->installed)
            LIST_PUSH(context->arena, &absent, *need);
    /* Looking up a build's symbols would download it. */
    context->skips_import_check = true;
    if (!ok || !needs_try(context, &report->current, BACKEND_ANY, absent, &err)) {
        findings_add(report, FINDING_WARNING, "jit",
                     "run `qpkg doctor` again when the registry can be read",
                     "could not look for prebuilt kernels: %s: %s", err.causes[err.depth - 1],
                     err.causes[0]);
        return;
    }
    text_list_add_all(context->arena, served, known);
    FOR_EACH (const Need, need, absent)
        need_report(report, need);
}

static void old_fingerprints_report(DoctorReport *report, const Build *build)
{
    Arena *arena = report->context->arena;
    const char *name = provides_unanswered(&build->provides);
    if (name)
        findings_add(report, FINDING_PROBLEM, "jit",
                     text_format(arena, "have its publisher record it again, and then %s",
                                 findings_remedy(report, "upgrade")),
                     "%s has only a `v1` fingerprint for `%s`, which answers no call",
                     build_title(arena, build), name);
}

static void compiling_packages_find(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    TextList served = {0};
    FOR_EACH (BuildRef, build, report->current.builds) {
        text_list_add_all(arena, &served, provides_speeds_up(arena, &(*build)->provides));
        old_fingerprints_report(report, *build);
    }
    prebuilt_kernels_find(report, &served);
    if (report->context->host->torch)
        imports_find_compiling(report, served);
}

void jit_check(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    const char *chosen = os_variable(arena, "TORCH_EXTENSIONS_DIR");
    const char *folder = chosen ? chosen : os_torch_extensions(arena);
    if (folder)
        locks_find(report, folder, 2);
    if (report->context->environment->python)
        compiling_packages_find(report);
}
