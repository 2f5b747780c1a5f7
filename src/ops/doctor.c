#include "ops/doctor.h"

#include "engine/resolver.h"
#include "engine/yank_status.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/store.h"

enum { FAULTS_SHOWN = 3 };

void doctor_note(DoctorReport *report, Finding finding)
{
    LIST_PUSH(report->context->arena, &report->findings, finding);
}

void doctor_note_problem(DoctorReport *report, const char *check, const Build *build,
                         const char *text, const char *remedy)
{
    Arena *arena = report->context->arena;
    doctor_note(report,
                (Finding){check, true, text_format(arena, "%s %s", build_title(arena, build), text),
                          remedy});
}

const char *doctor_remedy(const DoctorReport *report, const char *command)
{
    return text_format(report->context->arena, "run `qpkg %s%s`", command,
                       context_environment_options(report->context));
}

static const char *rebuild_remedy(const DoctorReport *report)
{
    return text_format(report->context->arena,
                       "it came as a file, so it has to be built again for this environment "
                       "(`qpkg build RECIPE --sign KEY`); then %s",
                       doctor_remedy(report, "install FILE.qpkg --signer PUB"));
}

const char *doctor_load_remedy(const DoctorReport *report)
{
    return text_format(report->context->arena,
                       "%s; if that changes nothing, send its publisher this message and the "
                       "file from `qpkg host -o host.json`",
                       doctor_remedy(report, "upgrade"));
}

static bool files_check(DoctorReport *report, const Build *build, Manifest *manifest)
{
    Arena *arena = report->context->arena;
    const Environment *environment = report->context->environment;
    TextList faults = store_check(arena, environment, build, manifest);
    bool is_repairable = build->registry || faults.count == 0;
    if (faults.count == 0)
        faults = linked_folders_check(arena, environment, report->current.builds, build);
    if (faults.count > FAULTS_SHOWN) {
        faults.items[FAULTS_SHOWN] =
            text_format(arena, "and %zu more", faults.count - FAULTS_SHOWN);
        faults.count = FAULTS_SHOWN + 1;
    }
    if (faults.count)
        doctor_note_problem(report, "files", build,
                            text_format(arena, "is damaged: %s", text_join(arena, faults, ", ")),
                            doctor_remedy(report, is_repairable
                                                      ? "doctor --repair"
                                                      : "install FILE.qpkg --signer PUB"));
    return faults.count == 0;
}

static bool drift_check(DoctorReport *report, const Build *build, const Manifest *manifest)
{
    Context *context = report->context;
    SolverInput input = resolver_make(context, &report->current).input;
    Mismatch mismatch = backend_fit_check(context->arena, &input, build);
    const char *missing = mismatch.fact ? mismatch.reason : NULL;
    Error err;
    if (!missing &&
        !probe_imports(context->arena, context->environment, &manifest->imports, &missing, &err))
        missing = text_format(context->arena, "could not be checked: %s", err.causes[0]);
    if (missing)
        doctor_note_problem(
            report, mismatch.fact ? "drift" : "symbols", build, missing,
            build->registry
                ? doctor_remedy(report, text_format(context->arena, "upgrade %s", build->name))
                : rebuild_remedy(report));
    return !missing;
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
        FOR_EACH (Text, step, steps)
            *step = doctor_remedy(report, *step);
        doctor_note_problem(report, "yanked", build,
                            text_format(arena, "has been yanked: %s", build->yanked),
                            text_join(arena, steps, ", then "));
    }
}

static void packages_check(DoctorReport *report)
{
    Context *context = report->context;
    Builds builds = report->current.builds;
    bool has_loader = loader_is_current(context->arena, context->environment, builds.count > 0);
    if (!has_loader)
        doctor_note(
            report,
            (Finding){
                "loader", true,
                "the loader in site-packages is missing, changed, left over, or another qpkg's",
                doctor_remedy(report, "doctor --repair")});
    FOR_EACH (BuildRef, build, builds) {
        Manifest manifest;
        if (files_check(report, *build, &manifest) && drift_check(report, *build, &manifest) &&
            has_loader) {
            doctor_check_imports(report, *build);
            doctor_check_nifs(report, *build, &manifest);
        }
    }
}

bool op_doctor(Context *context, DoctorReport *report, Error *err)
{
    *report = (DoctorReport){.context = context};
    bool has_view;
    if (!context_need_environment(context, err) || !doctor_read_view(report, &has_view, err) ||
        !context_need_host(context, err))
        return false;
    context_announce_host(context);
    if (context->host->cuda_error)
        doctor_note(report, (Finding){"driver", false,
                                      text_format(context->arena, "the CUDA driver is broken: %s",
                                                  context->host->cuda_error),
                                      "mend it until `nvidia-smi` lists the GPU"});
    if (has_view) {
        packages_check(report);
        yanks_check(report);
    }
    doctor_check_databases(report);
    doctor_check_jit(report);
    return true;
}
