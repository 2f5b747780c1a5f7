#include "ops/doctor.h"

#include "engine/carried.h"
#include "engine/resolver.h"
#include "engine/visibility.h"
#include "engine/yank_status.h"
#include "ops/doctor/checks.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "store/dist_info.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/store.h"

enum { DAMAGE_SHOWN = 3 };

static const char *rebuild_remedy(const DoctorReport *report, const Build *build)
{
    Arena *arena = report->context->arena;
    if (carried_find(arena, build->name))
        return findings_remedy(report, text_format(arena, "install %s", build->name));
    return text_format(report->context->arena,
                       "it came as a file, so it has to be built again for this environment "
                       "(`qpkg build RECIPE --sign KEY`); then %s",
                       findings_remedy(report, "install FILE.qpkg --signer PUB"));
}

static bool files_check(DoctorReport *report, const Build *build, Manifest *manifest)
{
    Arena *arena = report->context->arena;
    const Environment *environment = report->context->environment;
    TextList damage = store_check(arena, environment, build, manifest);
    const char *repair =
        build->registry || damage.count == 0 ? "doctor --repair" : "install FILE.qpkg --signer PUB";
    if (damage.count == 0)
        damage = linked_folders_check(arena, environment, report->current.builds, build);
    if (damage.count == 0)
        damage = dist_info_check(arena, environment, report->current.builds, build);
    if (damage.count > DAMAGE_SHOWN) {
        damage.items[DAMAGE_SHOWN] =
            text_format(arena, "and %zu more", damage.count - DAMAGE_SHOWN);
        damage.count = DAMAGE_SHOWN + 1;
    }
    if (damage.count)
        findings_add(report, FINDING_PROBLEM, "files", findings_remedy(report, repair),
                     "%s is damaged: %s", build_title(arena, build),
                     text_join(arena, damage, ", "));
    return damage.count == 0;
}

static bool drift_check(DoctorReport *report, const Build *build, const Manifest *manifest)
{
    Context *context = report->context;
    SolverInput solver_input = resolver_make(context, &report->current).input;
    Mismatch mismatch = backend_fit_check(context->arena, &solver_input, build);
    const char *missing = mismatch.fact ? mismatch.reason : NULL;
    Error err;
    if (!missing &&
        !probe_imports(context->arena, context->environment, &manifest->imports, &missing, &err))
        missing = text_format(context->arena, "could not be checked: %s", err.causes[0]);
    if (!missing)
        return true;
    const char *remedy =
        build->registry
            ? findings_remedy(report, text_format(context->arena, "upgrade %s", build->name))
            : rebuild_remedy(report, build);
    findings_add(report, FINDING_PROBLEM, mismatch.fact ? "drift" : "symbols", remedy, "%s %s",
                 build_title(context->arena, build), missing);
    return false;
}

static void yanks_check(DoctorReport *report)
{
    Context *context = report->context;
    Arena *arena = context->arena;
    yank_status_refresh(context, report->current.builds);
    FOR_EACH (BuildRef, installed, report->current.builds) {
        const Build *build = yank_status_cached(context, *installed);
        if (!build->yanked)
            continue;
        TextList steps = yank_status_remedy(context, report->current.wishes, build, NULL);
        const char *remedy = text_format(arena, "run %s", text_join(arena, steps, ", then run "));
        findings_add(report, FINDING_PROBLEM, "yanked", remedy, "%s has been yanked: %s",
                     build_title(arena, build), build->yanked);
    }
}

/* Gives the builds that Python will not import. Trying would only blame the build. */
static Builds obstacles_report(DoctorReport *report)
{
    Builds hidden = {0};
    Obstacles obstacles = visibility_check(report->context, &report->current);
    FOR_EACH (const Obstacle, obstacle, obstacles) {
        findings_add(report, obstacle->may_be_meant ? FINDING_WARNING : FINDING_PROBLEM,
                     "visibility", obstacle->remedy, "%s", obstacle->cause);
        if (obstacle->hidden)
            LIST_PUSH(report->context->arena, &hidden, obstacle->hidden);
    }
    return report->context->environment->skips_site ? report->current.builds : hidden;
}

static void packages_check(DoctorReport *report)
{
    Context *context = report->context;
    Builds builds = report->current.builds;
    Builds hidden = obstacles_report(report);
    bool has_loader = loader_is_current(context->arena, context->environment, builds.count > 0);
    if (!has_loader)
        findings_add(
            report, FINDING_PROBLEM, "loader", findings_remedy(report, "doctor --repair"),
            "the loader in site-packages is missing, changed, left over, or another qpkg's");
    FOR_EACH (BuildRef, build, builds) {
        Manifest manifest;
        if (files_check(report, *build, &manifest) && drift_check(report, *build, &manifest) &&
            has_loader && !builds_find(hidden, (*build)->name)) {
            imports_check_build(report, *build);
            nif_check_build(report, *build, &manifest);
        }
    }
}

bool op_doctor(Context *context, DoctorReport *report, Error *err)
{
    *report = (DoctorReport){.context = context};
    bool has_view;
    if (!context_need_environment(context, err) || !records_read_view(report, &has_view, err) ||
        !context_need_host(context, err))
        return false;
    context_announce_host(context);
    if (context->host->cuda_error)
        findings_add(report, FINDING_WARNING, "driver", "mend it until `nvidia-smi` lists the GPU",
                     "the CUDA driver is broken: %s", context->host->cuda_error);
    if (has_view) {
        packages_check(report);
        yanks_check(report);
    }
    records_check(report);
    leftovers_check(report);
    jit_check(report);
    return true;
}
