/* The kind `wheel`: runs a project's own build, and takes the wheel that it makes. */
#include "builder/kinds/kinds.h"

#include "base/path.h"
#include "builder/kinds/wheel_tools.h"
#include "builder/kinds/wheel_unpack.h"
#include "builder/python_packages.h"
#include "builder/toolchain/parallel.h"
#include "builder/toolchain/setup.h"
#include "format/build_system.h"

#include <string.h>

extern const NamedFiles wheel_backend_file;

#define COMPILER_ERRORS "*:*error:* *):*error* nvcc*fatal* *undefined*reference* *ld:* /bin/sh:*"

typedef struct {
    const BuildJob *job;
    BuildSystem system;
    WheelTools tools;
    TextList requirements; /* that `packages` has */
    PythonPackages packages;
    const char *cmake_folder; /* a cell's pinned CMake and Ninja, or NULL */
    size_t job_count;
    Buffer printed;
} ProjectBuild;

/* ---- What the build needs ---- */

static bool system_read(const BuildJob *job, BuildSystem *system, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = job_source_folder(job), *path = path_join(arena, folder, "pyproject.toml");
    Bytes text = bytes_of("");
    if (!os_is_file(path) && !os_is_file(path_join(arena, folder, "setup.py"))) {
        error_set(err, ERROR_OTHER, "its sources have neither `setup.py` nor `pyproject.toml`");
        return fail_with_hint(err, "name the project's folder in `source.path`, or its sdist in "
                                   "`source.sha256`; `qpkg build FILE.whl` takes a finished wheel");
    }
    if (os_is_file(path) && !os_read_file(arena, path, 16 * MIB, &text, err))
        return false;
    return build_system_parse(arena, text_replace(arena, bytes_skip_bom(text).data, "\r\n", "\n"),
                              system, err) ||
           fail_while(err, "could not read its `pyproject.toml`");
}

/* The job's torch stands in for any that a project asks for, as under `--no-build-isolation`. */
static bool requirements_add(ProjectBuild *build, TextList more, Error *err)
{
    Arena *arena = build->job->arena;
    size_t before = build->requirements.count;
    FOR_EACH (Text, text, more) {
        PipRequirement requirement;
        if (!pip_requirement_parse(arena, *text, &requirement, err))
            return fail_while(err, "could not read what its build requires");
        if (!text_equal(requirement.name, "torch")) {
            text_list_add_once(arena, &build->requirements, *text);
        } else if (!build->job->recipe.uses_torch) {
            error_set(err, ERROR_OTHER, "its build requires torch, and the recipe does not say so");
            return fail_with_hint(err, "add `\"wheel\": {\"torch\": true}`");
        }
    }
    return (build->packages.python && build->requirements.count == before) ||
           python_packages_get(build->job, build->requirements, &build->packages, err);
}

static bool packages_get(ProjectBuild *build, Error *err)
{
    const BuildJob *job = build->job;
    Arena *arena = job->arena;
    TextList wanted = {0};
    text_list_add_all(arena, &wanted, build->system.requirements);
    text_list_add_all(arena, &wanted, job->recipe.build_requires);
    /* Without it, torch compiles one file at a time. */
    if (job->recipe.uses_torch && !job->cell && !os_find_program(arena, "ninja"))
        LIST_PUSH(arena, &wanted, "ninja");
    /* These torches import `packaging` from `pkg_resources`. */
    if (job->recipe.uses_torch && numbers_compare(job->host->torch, "2.3") < 0)
        LIST_PUSH(arena, &wanted, "setuptools<70");
    return (!job->cell || setup_cmake(job, &build->cmake_folder, err)) &&
           requirements_add(build, wanted, err);
}

/* ---- The backend ---- */

static TextList variables_list(const ProjectBuild *build)
{
    Arena *arena = build->job->arena;
    const Recipe *recipe = &build->job->recipe;
    PythonPackages programs = {0};
    TextList variables = {0};
    text_list_add_all(arena, &programs.program_folders, build->tools.program_folders);
    text_list_add_all(arena, &programs.program_folders, build->packages.program_folders);
    if (build->cmake_folder)
        LIST_PUSH(arena, &programs.program_folders, build->cmake_folder);
    TEXT_LIST_ADD(arena, &variables, python_packages_path(build->job, &programs),
                  "PYTHONHASHSEED=0", text_format(arena, "MAX_JOBS=%zu", build->job_count),
                  text_format(arena, "CMAKE_BUILD_PARALLEL_LEVEL=%zu", build->job_count));
    text_list_add_all(arena, &variables, build->tools.variables);
    text_list_add_all(arena, &variables, recipe->wheel.variables);
    text_list_add_all(arena, &variables,
                      recipe->uses_cuda ? recipe->wheel.cuda_variables
                                        : recipe->wheel.cpu_variables);
    return variables;
}

/* A compiler's message lies far above the traceback that ends the output. */
static void failure_describe(const BuildJob *job, const OsOutcome *outcome, Error *err)
{
    enum { FIRST_ERRORS = 6, LAST_LINES = 6, WIDTH = 300 };
    Arena *arena = job->arena;
    TextList lines =
        text_split(arena, text_format(arena, "%s\n%s", outcome->output, outcome->errors), '\n');
    size_t errors = 0;
    error_set(err, ERROR_OTHER,
              "the project's build failed with exit code %d; `-v` shows more of what it printed",
              outcome->exit_code);
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        bool is_error = text_matches_any(arena, line, COMPILER_ERRORS) && errors++ < FIRST_ERRORS;
        if (is_error || i + LAST_LINES >= lines.count)
            error_detail(err, "%.*s", WIDTH, line);
    }
}

static void output_report(ProjectBuild *build, const char *text)
{
    TextList lines = text_split(build->job->arena, text, '\n');
    buffer_format(&build->printed, "%s\n", text);
    FOR_EACH (Text, line, lines)
        event_emit(build->job->events, EVENT_STEP, "%s", *line);
}

static bool fail_as_backend_says(const ProjectBuild *build, const OsOutcome *outcome, Error *err)
{
    if (outcome->exit_code)
        failure_describe(build->job, outcome, err);
    if (!strstr(err->details, "No module named"))
        return false;
    if (!build->job->recipe.uses_torch && strstr(err->details, "No module named 'torch'"))
        return fail_with_hint(err, "add `\"wheel\": {\"torch\": true}`, and build with a torch");
    return fail_with_hint(err, "name the PyPI packages that it needs in `build_requires`");
}

static bool hook_call(ProjectBuild *build, const char *hook, TextList *lines, Error *err)
{
    const BuildJob *job = build->job;
    Arena *arena = job->arena;
    const char *folder = path_join(arena, job->work, "backend");
    const char *answer = path_join(arena, folder, hook);
    OsCommand command = {.folder = job_source_folder(job), .variables = variables_list(build)};
    OsOutcome outcome = {.output = "", .errors = ""};
    Bytes text;
    TEXT_LIST_ADD(arena, &command.arguments, build->packages.python,
                  path_join(arena, folder, wheel_backend_file.items[0].path), hook,
                  build->system.backend, path_join(arena, job->work, "built"), answer);
    text_list_add_prefixed(arena, &command.arguments, "path=", build->system.backend_path);
    text_list_add_prefixed(arena, &command.arguments, "setting=", job->recipe.wheel.settings);
    bool ok = job_run(job, &command, "the project's build", &outcome, err);
    output_report(build, outcome.output);
    output_report(build, outcome.errors);
    if (!ok)
        return fail_as_backend_says(build, &outcome, err);
    if (!os_read_file(arena, answer, MIB, &text, err))
        return fail_while(err, "the project's build ended before it had made a wheel");
    *lines = text_split(arena, text.data, '\n');
    return true;
}

static bool backend_run(ProjectBuild *build, const char **wheel, Error *err)
{
    const BuildJob *job = build->job;
    const char *out = path_join(job->arena, job->work, "built");
    TextList further, names;
    if (!os_create_files(job->arena, path_join(job->arena, job->work, "backend"),
                         wheel_backend_file, err) ||
        !os_make_folders(out, err) ||
        !hook_call(build, "get_requires_for_build_wheel", &further, err) ||
        !requirements_add(build, further, err) || !hook_call(build, "build_wheel", &names, err))
        return false;
    *wheel = path_join(job->arena, out, names.count ? path_name(names.items[0]) : "");
    return os_is_file(*wheel) || fail(err, "the project's build made no wheel");
}

/* ---- The wheel ---- */

/* A project may add a local version of its own, such as its commit. */
static bool identity_check(const Build *build, const WheelMetadata *metadata, Error *err)
{
    Version made = metadata->version;
    made.local = build->version.local ? made.local : NULL;
    if (text_equal(build->name, metadata->name) && version_compare(&build->version, &made) == 0)
        return true;
    error_set(err, ERROR_OTHER, "the project builds %s %s, and the recipe says %s %s",
              metadata->name, metadata->version.text, build->name, build->version.text);
    return fail_with_hint(err, "give the recipe the project's `name` and `version`");
}

/* The platform is that of the job, and the Python is that of the tags unless torch ties it. */
static bool tags_require(const BuildJob *job, const UnpackedWheel *wheel, Requirements *needs,
                         Error *err)
{
    bool is_pure = !requirement_text(wheel->tags, "os");
    bool has_python =
        requirement_text(*needs, "python_abi") || requirement_text(*needs, "python_abi3");
    if (is_pure && job->recipe.uses_torch) {
        error_set(err, ERROR_OTHER, "the project's build compiled nothing");
        return fail_with_hint(err, "many projects compile only when a variable tells them to: "
                                   "set it in `wheel.variables`");
    }
    FOR_EACH (const Requirement, tag, wheel->tags)
        if (!has_python && text_starts_with(tag->key, "python"))
            requirement_set(job->arena, needs, *tag);
    return true;
}

static bool wheel_take(const BuildJob *job, const char *path, const char *folder,
                       Manifest *manifest, Error *err)
{
    Provides *provides = &manifest->build.provides;
    UnpackedWheel wheel;
    if (!wheel_unpack(job, path, &wheel, err))
        return fail_while(err, "could not read `%s`, which the project built", path_name(path));
    if (provides->modules.count == 0)
        provides->modules = wheel_modules(job->arena, &wheel);
    manifest->license = manifest->license ? manifest->license : wheel.metadata.license;
    manifest->keywords = manifest->keywords.count ? manifest->keywords : wheel.metadata.keywords;
    return identity_check(&manifest->build, &wheel.metadata, err) &&
           tags_require(job, &wheel, &manifest->build.needs, err) &&
           wheel_move_in(job, &wheel, folder, err);
}

static bool project_build(const BuildJob *job, const char *folder, Manifest *manifest, Error *err)
{
    ProjectBuild build = {job, .printed = {.arena = job->arena}};
    const char *wheel = NULL;
    if (!job->environment->python) {
        error_set(err, ERROR_OTHER, "there is no Python to run the project's build");
        return fail_with_hint(err, "name one with `--python`");
    }
    if (!system_read(job, &build.system, err) || !parallel_job_count(job, &build.job_count, err) ||
        !wheel_tools_make(job, &build.tools, manifest, err) || !packages_get(&build, err))
        return false;
    Error failure;
    bool is_built = backend_run(&build, &wheel, &failure);
    /* A filter ends the build at a flag that is refused, and that flag is the cause to report. */
    if (!wheel_tools_require_cpu(job, buffer_text(&build.printed), manifest, err))
        return false;
    if (!is_built)
        *err = failure;
    return is_built && wheel_take(job, wheel, folder, manifest, err);
}

const Kind kind_wheel = {.compile = project_build, .reads_variables = true};
