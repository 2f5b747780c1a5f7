/* The wreckage of torch's JIT builds: locks left behind, and packages that would compile again. */
#include "ops/doctor.h"

#include "base/date.h"
#include "base/path.h"
#include "engine/find.h"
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
    doctor_note(
        report,
        (Finding){"jit-lock", is_stale && hangs_here,
                  text_format(arena,
                              "a JIT build left `%s` on %s; torch before " TORCH_WITH_OS_LOCKS
                              " waits for ever on it when it next compiles `%s`",
                              path, date_format(arena, lock.modified), path_name(folder)),
                  "delete that file, unless a build is running right now"});
}

/* An extension's folder lies directly in one that the user chose, and else in one per Python. */
static void locks_find(DoctorReport *report, const char *folder, int depth)
{
    Arena *arena = report->context->arena;
    TextList names;
    Error ignored;
    if (depth == 0 || !os_list_folder(arena, folder, &names, &ignored))
        return;
    FOR_EACH (Text, name, names) {
        lock_report(report, path_join(arena, folder, *name));
        locks_find(report, path_join(arena, folder, *name), depth - 1);
    }
}

static void compiler_report(DoctorReport *report, const char *package, const RegistryListing *found)
{
    Arena *arena = report->context->arena;
    const char *name = found->listing.name;
    const char *verb = builds_find(report->current.builds, name) ? "upgrade" : "install";
    const char *text =
        text_format(arena, "`%s` compiles at import, though registry `%s` has its kernels prebuilt",
                    package, found->registry);
    doctor_note(report, (Finding){"jit", true, text,
                                  doctor_remedy(report, text_format(arena, "%s %s", verb, name))});
}

/* Adds those that it reports to `served`. */
static void prebuilt_kernels_find(DoctorReport *report, TextList *served)
{
    Context *context = report->context;
    Arena *arena = context->arena;
    RegistryListings all;
    Error err;
    if (!find_matches(context, (TextList){0}, &all, &err)) {
        doctor_note(report,
                    (Finding){"jit", false,
                              text_format(arena, "could not look for prebuilt kernels: %s: %s",
                                          err.causes[err.depth - 1], err.causes[0]),
                              "run `qpkg doctor` again when the registry can be read"});
        return;
    }
    FOR_EACH (const RegistryListing, found, all) {
        FOR_EACH (Text, package, found->listing.speeds_up) {
            if (!text_list_has(*served, *package) &&
                probe_find_package(arena, context->environment, *package)) {
                compiler_report(report, *package, found);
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
        doctor_note(
            report,
            (Finding){"jit", true,
                      text_format(arena,
                                  "%s has only a `v1` fingerprint for `%s`, which answers no call",
                                  build_title(arena, build), name),
                      text_format(arena, "have its publisher record it again, and then %s",
                                  doctor_remedy(report, "upgrade"))});
}

static void compilers_find(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    TextList served = {0};
    FOR_EACH (BuildRef, build, report->current.builds) {
        TextList packages = provides_speeds_up(arena, &(*build)->provides);
        FOR_EACH (Text, package, packages)
            LIST_PUSH(arena, &served, *package);
        old_fingerprints_report(report, *build);
    }
    prebuilt_kernels_find(report, &served);
    if (report->context->host->torch)
        doctor_find_compilers(report, served);
}

void doctor_check_jit(DoctorReport *report)
{
    Arena *arena = report->context->arena;
    const char *chosen = os_variable(arena, "TORCH_EXTENSIONS_DIR");
    const char *folder = chosen ? chosen : os_torch_extensions(arena);
    if (folder)
        locks_find(report, folder, 2);
    if (report->context->environment->python)
        compilers_find(report);
}
