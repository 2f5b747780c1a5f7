/* Imports modules in a child process, where any JIT build is refused and reported. */
#include "ops/doctor/checks.h"

#include "engine/doctor_script.h"
#include "model/name.h"
#include "probe/probe.h"

#include <string.h>

/* The loader refuses a variant for another processor. */
static bool runs_on(const Host *host, const JitExtension *extension)
{
    FOR_EACH (Text, feature, extension->cpu)
        if (!text_list_has(host->cpu, *feature))
            return false;
    return true;
}

/* Its modules, and the installed packages that it should keep from compiling. */
static TextList modules_to_import(const Context *context, const Provides *provides)
{
    Arena *arena = context->arena;
    TextList modules = {0};
    FOR_EACH (Text, module, provides->modules)
        text_list_add_once(arena, &modules, *module);
    for (size_t i = 0; i < provides->jit.count && context->host->torch; i++) {
        if (runs_on(context->host, &provides->jit.items[i]))
            text_list_add_once(arena, &modules, provides->jit.items[i].module);
        FOR_EACH (Text, importer, provides->jit.items[i].importers)
            if (probe_has_package_of(arena, context->environment, *importer))
                text_list_add_once(arena, &modules, *importer);
    }
    return modules;
}

typedef struct {
    const char *module;  /* the last that was tried */
    const char *failure; /* or NULL */
    const char *refusal; /* why a JIT build that it asked for is not prebuilt, or NULL */
} ImportResult;

static ImportResult modules_import(const Context *context, TextList modules)
{
    OsOutcome outcome = doctor_script_run(context, "import", modules);
    ImportResult result = {modules.count ? modules.items[0] : "",
                           .failure = doctor_script_failure(context->arena, outcome)};
    TextList lines = text_split(context->arena, outcome.output, '\n');
    FOR_EACH (Text, line, lines) {
        if (text_starts_with(*line, "import\t"))
            result.module = strchr(*line, '\t') + 1;
        else if (text_starts_with(*line, "refused\t"))
            result.refusal = strchr(*line, '\t') + 1;
    }
    return result;
}

void imports_check_build(DoctorReport *report, const Build *build)
{
    Context *context = report->context;
    Arena *arena = context->arena;
    TextList modules = modules_to_import(context, &build->provides);
    if (!context->environment->python || modules.count == 0)
        return;
    ImportResult result = modules_import(context, modules);
    const char *title = build_title(arena, build);
    if (result.failure && result.refusal)
        findings_add(report, FINDING_PROBLEM, "import", findings_load_remedy(report),
                     "%s does not keep `import %s` from compiling: %s", title, result.module,
                     result.refusal);
    else if (result.failure)
        findings_add(report, FINDING_PROBLEM, "import", findings_load_remedy(report),
                     "%s fails at `import %s`: %s", title, result.module, result.failure);
}

static void package_try(DoctorReport *report, const char *package, TextList callers)
{
    Arena *arena = report->context->arena;
    TextList modules = {0};
    FOR_EACH (Text, module, callers)
        if (text_equal(name_top_level(arena, *module), package))
            LIST_PUSH(arena, &modules, *module);
    ImportResult result = modules_import(report->context, modules);
    if (result.refusal)
        findings_add(report, FINDING_PROBLEM, "jit",
                     text_format(arena,
                                 "prebuild it where there is a compiler, starting with `qpkg new "
                                 "--from-jit -- python -c \"import %s\"`",
                                 result.module),
                     "`import %s` tries to compile: %s", result.module, result.refusal);
}

void imports_find_compiling(DoctorReport *report, TextList checked)
{
    Arena *arena = report->context->arena;
    TextList callers;
    Error err;
    if (!doctor_script_find(report->context, checked, &callers, &err)) {
        findings_add(report, FINDING_WARNING, "jit", "mend that, and run `qpkg doctor` again",
                     "could not look for packages that compile: %s", err.causes[0]);
        return;
    }
    FOR_EACH (Text, module, callers) {
        const char *package = name_top_level(arena, *module);
        if (!text_list_has(checked, package))
            package_try(report, package, callers);
        text_list_add_once(arena, &checked, package);
    }
}
