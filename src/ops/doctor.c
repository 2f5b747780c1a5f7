#include "ops/doctor.h"

#include "engine/resolve.h"
#include "engine/yank_status.h"
#include "probe/probe.h"
#include "solve/backend.h"
#include "store/linked_folder.h"
#include "store/loader.h"
#include "store/store.h"

enum { FAULTS_SHOWN = 3 };

void doctor_note(Examination *examination, Finding finding)
{
    LIST_PUSH(examination->context->arena, &examination->findings, finding);
}

void doctor_note_problem(Examination *examination, const char *check, const Build *build,
                         const char *text, const char *remedy)
{
    Arena *arena = examination->context->arena;
    doctor_note(examination,
                (Finding){check, true, text_format(arena, "%s %s", build_title(arena, build), text),
                          remedy});
}

const char *doctor_remedy(const Examination *examination, const char *command)
{
    return text_format(examination->context->arena, "run `qpkg %s%s`", command,
                       context_environment_options(examination->context));
}

static const char *rebuild_remedy(const Examination *examination)
{
    return text_format(examination->context->arena,
                       "it came as a file, so it has to be built again for this environment "
                       "(`qpkg build RECIPE --sign KEY`); then %s",
                       doctor_remedy(examination, "install FILE.qpkg --signer PUB"));
}

const char *doctor_load_remedy(const Examination *examination)
{
    return text_format(examination->context->arena,
                       "%s; if that changes nothing, send its publisher this message and the "
                       "file from `qpkg host -o host.json`",
                       doctor_remedy(examination, "upgrade"));
}

static bool files_check(Examination *examination, const Build *build, Manifest *manifest)
{
    Arena *arena = examination->context->arena;
    const Environment *environment = examination->context->environment;
    TextList faults = store_check(arena, environment, build, manifest);
    bool is_repairable = build->registry || faults.count == 0;
    if (faults.count == 0)
        faults = assemblies_check(arena, environment, examination->current.builds, build);
    if (faults.count > FAULTS_SHOWN) {
        faults.items[FAULTS_SHOWN] =
            text_format(arena, "and %zu more", faults.count - FAULTS_SHOWN);
        faults.count = FAULTS_SHOWN + 1;
    }
    if (faults.count)
        doctor_note_problem(examination, "files", build,
                            text_format(arena, "is damaged: %s", text_join(arena, faults, ", ")),
                            doctor_remedy(examination, is_repairable
                                                           ? "doctor --repair"
                                                           : "install FILE.qpkg --signer PUB"));
    return faults.count == 0;
}

static bool drift_check(Examination *examination, const Build *build, const Manifest *manifest)
{
    Context *context = examination->context;
    Problem problem = resolver_make(context, &examination->current).problem;
    Misfit misfit = backend_fit_check(context->arena, &problem, build);
    const char *lack = misfit.fact ? misfit.reason : NULL;
    Error err;
    if (!lack &&
        !probe_imports(context->arena, context->environment, &manifest->imports, &lack, &err))
        lack = text_format(context->arena, "could not be checked: %s", err.causes[0]);
    if (lack)
        doctor_note_problem(
            examination, misfit.fact ? "drift" : "symbols", build, lack,
            build->registry
                ? doctor_remedy(examination, text_format(context->arena, "upgrade %s", build->name))
                : rebuild_remedy(examination));
    return !lack;
}

static void yanks_check(Examination *examination)
{
    Context *context = examination->context;
    Arena *arena = context->arena;
    standing_refresh(context, examination->current.builds);
    FOR_EACH (BuildRef, installed, examination->current.builds) {
        const Build *build = standing_recall(context, *installed);
        if (!build->yanked)
            continue;
        TextList steps = standing_remedy(context, examination->current.wishes, build, NULL);
        FOR_EACH (Text, step, steps)
            *step = doctor_remedy(examination, *step);
        doctor_note_problem(examination, "yanked", build,
                            text_format(arena, "has been yanked: %s", build->yanked),
                            text_join(arena, steps, ", then "));
    }
}

static void packages_check(Examination *examination)
{
    Context *context = examination->context;
    Builds builds = examination->current.builds;
    bool has_loader = loader_suits(context->arena, context->environment, builds.count > 0);
    if (!has_loader)
        doctor_note(
            examination,
            (Finding){
                "loader", true,
                "the loader in site-packages is missing, changed, left over, or another qpkg's",
                doctor_remedy(examination, "doctor --repair")});
    FOR_EACH (BuildRef, build, builds) {
        Manifest manifest;
        if (files_check(examination, *build, &manifest) &&
            drift_check(examination, *build, &manifest) && has_loader) {
            doctor_check_imports(examination, *build);
            doctor_check_nifs(examination, *build, &manifest);
        }
    }
}

bool op_doctor(Context *context, Examination *examination, Error *err)
{
    *examination = (Examination){.context = context};
    bool has_view;
    if (!context_need_environment(context, err) || !doctor_read_view(examination, &has_view, err) ||
        !context_need_host(context, err))
        return false;
    context_announce_host(context);
    if (context->host->cuda_error)
        doctor_note(examination,
                    (Finding){"driver", false,
                              text_format(context->arena, "the CUDA driver is broken: %s",
                                          context->host->cuda_error),
                              "mend it until `nvidia-smi` lists the GPU"});
    if (has_view) {
        packages_check(examination);
        yanks_check(examination);
    }
    doctor_check_databases(examination);
    doctor_check_jit(examination);
    return true;
}
