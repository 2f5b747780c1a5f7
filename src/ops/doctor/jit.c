/* Checks for what torch's JIT builds leave: stale locks, and packages that would compile again. */
#include "ops/doctor/checks.h"

#include "base/date.h"
#include "base/path.h"
#include "engine/find.h"
#include "format/wheel_name.h"
#include "os/machine.h"
#include "probe/probe.h"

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

static void prebuilt_report(DoctorReport *report, const char *package, const PackageMatch *match)
{
    Arena *arena = report->context->arena;
    const char *name = match->entry.name;
    const char *verb = builds_find(report->current.builds, name) ? "upgrade" : "install";
    findings_add(report, FINDING_PROBLEM, "jit",
                 findings_remedy(report, text_format(arena, "%s %s", verb, name)),
                 "`%s` compiles at import, though registry `%s` has its kernels prebuilt", package,
                 match->registry);
}

/* Whether pip or uv has installed one that `qpkg wheels` wrote. */
static bool has_wheel(const Context *context, const char *name)
{
    const char *loader = wheel_loader_folder(context->arena, name);
    FOR_EACH (Text, folder, context->environment->import_path)
        if (text_equal(path_name(*folder), loader))
            return true;
    return false;
}

/* Adds those that it reports to `served`. */
static void prebuilt_kernels_find(DoctorReport *report, TextList *served)
{
    Context *context = report->context;
    Arena *arena = context->arena;
    PackageMatches all;
    Error err;
    if (!find_matches(context, (TextList){0}, &all, &err)) {
        findings_add(report, FINDING_WARNING, "jit",
                     "run `qpkg doctor` again when the registry can be read",
                     "could not look for prebuilt kernels: %s: %s", err.causes[err.depth - 1],
                     err.causes[0]);
        return;
    }
    FOR_EACH (const PackageMatch, match, all) {
        if (has_wheel(context, match->entry.name))
            continue;
        FOR_EACH (Text, package, match->entry.speeds_up) {
            if (!text_list_has(*served, *package) &&
                probe_find_package(arena, context->environment, *package)) {
                prebuilt_report(report, *package, match);
                LIST_PUSH(arena, served, *package);
            }
        }
    }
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
