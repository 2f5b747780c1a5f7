#include "builder/toolchain/setup.h"

#include <string.h>

#include "base/path.h"
#include "os/machine.h"
#include "probe/probe.h"

extern const EmbeddedFiles setup_files;

#define NETWORK_HINT "a cell's first build needs to reach PyPI and conda-forge"
#define PACKAGE_HINT "on Debian and Ubuntu, run as root: apt-get install %s"

/* From install-toolchains: the system lacks something, and an error and a hint say what. */
enum { EXIT_SYSTEM_LACKS = 3 };

/* One folder of the cache. `.pins` in it says what it holds, and is written last. */
typedef struct Part Part;
struct Part {
    const BuildJob *job;
    const char *name; /* from the cache's top */
    TextList pins;
    bool (*make)(const Part *part, const char *folder, Error *err);
    const char *installer; /* a Python that has uv and rattler */
    const char *python;    /* that a venv is made from */
    TextList packages;     /* for a venv */
    const char *index;
};

/* NULL for a user with no home. */
static const char *cache_top(const BuildJob *job)
{
    const char *chosen = os_variable(job->arena, "QPKG_CI_CACHE");
    return chosen ? os_absolute_path(job->arena, chosen)
           : job->cache
               ? os_absolute_path(job->arena, path_join(job->arena, job->cache, "building"))
               : NULL;
}

const char *setup_program(const BuildJob *job, const Toolchain *toolchain, const char *name)
{
    Arena *arena = job->arena;
    const char *folder = os_variable(arena, "QPKG_TOOLCHAINS"), *top = cache_top(job);
    if (!folder && !top)
        return NULL;
    return os_find_program(arena, text_format(arena, "%s/%s/bin/%s",
                                              folder ? folder : path_join(arena, top, "toolchains"),
                                              toolchain->name, name));
}

static const char *python_in(Arena *arena, const char *prefix)
{
    TextList programs = os_python_programs(arena, prefix);
    FOR_EACH (Text, program, programs)
        if (os_is_file(*program))
            return *program;
    return NULL;
}

/* Lies beside a folder from before the old one is removed until the new one is whole. */
static const char *mark_of(Arena *arena, const char *folder)
{
    return text_format(arena, "%s.qpkg-unfinished", folder);
}

static bool part_is_made(const Part *part, const char *folder)
{
    Arena *arena = part->job->arena;
    Bytes note;
    Error absent;
    return !os_is_file(mark_of(arena, folder)) &&
           os_read_file(arena, path_join(arena, folder, ".pins"), MIB, &note, &absent) &&
           text_equal(text_trim(arena, note.data), text_join(arena, part->pins, " ")) &&
           (text_starts_with(part->name, "toolchains/") || python_in(arena, folder));
}

/* QPKG_CI_CACHE may name a folder that has others' files too. */
static bool ownership_check(Arena *arena, const char *folder, Error *err)
{
    const char *real = os_real_path(arena, folder);
    TextList names;
    if (!real)
        return true;
    const char *parent = os_real_path(arena, path_parent(arena, folder));
    if (text_equal(real, path_join(arena, parent, path_name(folder))) &&
        (os_is_file(path_join(arena, folder, ".pins")) || os_is_file(mark_of(arena, folder)) ||
         (os_list_folder(arena, folder, &names, err) && names.count == 0)))
        return true;
    error_set(err, ERROR_OTHER, "something is there that qpkg did not put there");
    return fail_with_hint(err, "move it away, or set QPKG_CI_CACHE to a folder for qpkg alone; "
                               "compilers of your own go under QPKG_TOOLCHAINS");
}

static bool part_make(const Part *part, const char *folder, Error *err)
{
    Arena *arena = part->job->arena;
    const char *pins = text_format(arena, "%s\n", text_join(arena, part->pins, " "));
    const char *mark = mark_of(arena, folder);
    if (part_is_made(part, folder))
        return true;
    if (!ownership_check(arena, folder, err))
        return false;
    event_emit(part->job->events, EVENT_NOTE, "setting up `%s` with %s", folder,
               step_words_shown(arena, part->pins));
    return (os_is_file(mark) || step_write_file(arena, mark, bytes_of(""), err)) &&
           os_remove(folder, err) && part->make(part, folder, err) &&
           os_replace_file(path_join(arena, folder, ".pins"), bytes_of(pins), err) &&
           os_remove(mark, err);
}

static bool part_get(const Part *part, const char **folder, Error *err)
{
    Arena *arena = part->job->arena;
    const char *top = cache_top(part->job);
    OsLock lock;
    if (!top)
        return fail(err, "there is no home to keep toolchains in; set QPKG_HOME");
    *folder = path_join(arena, top, part->name);
    if (part_is_made(part, *folder))
        return true;
    if (!os_make_folders(top, err) ||
        !os_lock(path_join(arena, top, ".qpkg-lock"), part->job->events, &lock, err))
        return false;
    bool ok = part_make(part, *folder, err);
    os_unlock(&lock);
    return ok || fail_while(err, "could not set up `%s`", *folder);
}

static bool python_get(const Part *part, const char **python, Error *err)
{
    const char *folder;
    if (!part_get(part, &folder, err))
        return false;
    *python = python_in(part->job->arena, folder);
    return *python || fail(err, "there is no Python in `%s`", folder);
}

/* It runs in the cache, away from any project's settings for installers. */
static bool installer_try(const Part *part, TextList arguments, OsOutcome *outcome, Error *err)
{
    Arena *arena = part->job->arena;
    OsCommand command = {arguments, .folder = cache_top(part->job)};
    STEP_ADD(arena, &command.variables, text_format(arena, "QPKG_CI_CACHE=%s", command.folder),
             text_format(arena, "UV_CACHE_DIR=%s/uv", command.folder), "UV_PYTHON_DOWNLOADS=never");
    step_pass_variables(arena, &command.variables, "UV_CACHE_DIR");
    return step_run_outside(part->job, &command, "the installer", outcome, err);
}

static bool installer_run(const Part *part, TextList arguments, Error *err)
{
    OsOutcome outcome;
    return installer_try(part, arguments, &outcome, err) || fail_with_hint(err, NETWORK_HINT);
}

/* One of the scripts that qpkg carries, with the job's matrix beside it. */
static bool script_get(const BuildJob *job, const char *name, const char **path, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = path_join(arena, job->work, "setup");
    *path = path_join(arena, folder, name);
    return os_is_folder(folder) || (step_write_embedded(arena, folder, setup_files, err) &&
                                    step_write_file(arena, path_join(arena, folder, "matrix.json"),
                                                    job->matrix->text, err));
}

static bool fail_for_program(const char *message, const char *package, Error *err)
{
    error_set(err, ERROR_OTHER, "%s", message);
    return fail_with_hint(err, PACKAGE_HINT, package);
}

static bool fail_as_script_says(Arena *arena, const char *said, Error *err)
{
    TextList lines = text_split(arena, said, '\n');
    FOR_EACH (Text, line, lines)
        if (text_starts_with(*line, "error: "))
            error_set(err, ERROR_OTHER, "%s", *line + strlen("error: "));
        else if (text_starts_with(*line, "hint: "))
            error_hint(err, "%s", *line + strlen("hint: "));
    return false;
}

static bool toolchain_make(const Part *part, const char *folder, Error *err)
{
    Arena *arena = part->job->arena;
    const char *script, *bash = os_find_program(arena, "bash");
    TextList arguments = {0};
    OsOutcome outcome = {0};
    if (!bash)
        return fail_for_program("there is no `bash` on PATH", "bash", err);
    if (!script_get(part->job, "install-toolchains", &script, err))
        return false;
    STEP_ADD(arena, &arguments, bash, script, path_name(folder));
    if (installer_try(part, arguments, &outcome, err))
        return true;
    return outcome.exit_code == EXIT_SYSTEM_LACKS ? fail_as_script_says(arena, outcome.errors, err)
                                                  : fail_with_hint(err, NETWORK_HINT);
}

static bool installers_make(const Part *part, const char *folder, Error *err)
{
    Arena *arena = part->job->arena;
    TextList names = os_python_names(arena), create = {0}, install = {0};
    const char *python = NULL;
    OsOutcome outcome;
    FOR_EACH (Text, name, names)
        python = python ? python : os_find_program(arena, *name);
    if (!python)
        return fail_for_program("there is no Python on PATH to run the installers", "python3-venv",
                                err);
    STEP_ADD(arena, &create, python, "-m", "venv", folder);
    if (!installer_try(part, create, &outcome, err))
        return fail_with_hint(err, PACKAGE_HINT, "python3-venv");
    if (!(python = python_in(arena, folder)))
        return fail(err, "there is no Python in `%s`", folder);
    STEP_ADD(arena, &install, python, "-m", "pip", "install", "--quiet", "--");
    step_add_words(arena, &install, "", part->pins);
    return installer_run(part, install, err);
}

static bool conda_make(const Part *part, const char *folder, Error *err)
{
    Arena *arena = part->job->arena;
    TextList arguments = {0};
    const char *script;
    if (!script_get(part->job, "conda_create.py", &script, err))
        return false;
    STEP_ADD(arena, &arguments, part->installer, script, "conda", folder);
    step_add_words(arena, &arguments, "", part->pins);
    return installer_run(part, arguments, err);
}

static bool venv_make(const Part *part, const char *folder, Error *err)
{
    Arena *arena = part->job->arena;
    TextList create = {0}, install = {0};
    STEP_ADD(arena, &create, part->installer, "-m", "uv", "venv", "--quiet", "--python",
             part->python ? part->python : part->installer, folder);
    STEP_ADD(arena, &install, part->installer, "-m", "uv", "pip", "install", "--quiet", "--python",
             folder);
    if (part->index)
        STEP_ADD(arena, &install, "--default-index", part->index);
    STEP_ADD(arena, &install, "--");
    step_add_words(arena, &install, "", part->packages);
    return installer_run(part, create, err) && installer_run(part, install, err);
}

static bool installer_get(const BuildJob *job, const char **python, Error *err)
{
    Part part = {job, "cells/installers", job->matrix->installers, .make = installers_make};
    return python_get(&part, python, err);
}

bool setup_cmake(const BuildJob *job, const char **folder, Error *err)
{
    Part part = {job, "cells/cmake", job->matrix->cmake, .make = venv_make,
                 .packages = job->matrix->cmake};
    const char *python;
    if (part.pins.count == 0 || job->matrix->installers.count == 0)
        return fail(err, "the matrix lacks `cmake` or `installers`");
    if (!installer_get(job, &part.installer, err) || !python_get(&part, &python, err))
        return false;
    *folder = path_parent(job->arena, python);
    return true;
}

static bool torch_get(const BuildJob *job, const char **program, Error *err)
{
    Arena *arena = job->arena;
    const CellTorch *pinned = job->cell->torch;
    Part python = {job, text_format(arena, "cells/python%s", pinned->python), .make = conda_make};
    Part torch = {job, text_format(arena, "cells/torch%s-%s", pinned->version, pinned->python_abi),
                  .make = venv_make, .index = pinned->index};
    STEP_ADD(arena, &python.pins, pinned->python_pin);
    STEP_ADD(arena, &torch.packages, text_format(arena, "torch==%s", pinned->version));
    STEP_ADD(arena, &torch.pins, torch.packages.items[0], pinned->python_pin);
    if (pinned->index)
        STEP_ADD(arena, &torch.pins, pinned->index);
    if (!installer_get(job, &python.installer, err))
        return false;
    torch.installer = python.installer;
    return python_get(&python, &torch.python, err) && python_get(&torch, program, err);
}

static bool environment_enter(BuildJob *job, Error *err)
{
    Environment *environment = ARENA_NEW(job->arena, Environment);
    Host *host = ARENA_NEW(job->arena, Host);
    EnvironmentChoice choice = {0};
    if (!torch_get(job, &choice.python, err) ||
        !probe_environment(job->arena, &choice, environment, err) ||
        !probe_host(job->arena, environment, job->cache, host, err))
        return false;
    job->environment = environment;
    job->host = host;
    return true;
}

/* The pinned compilers run on x86-64 Linux. */
static bool toolchain_get(const BuildJob *job, const Toolchain *toolchain, Error *err)
{
    const char *folder;
    if (!toolchain || toolchain->pins.count == 0 || os_variable(job->arena, "QPKG_TOOLCHAINS") ||
        !text_equal(job->host->os, "linux") || !text_equal(job->host->arch, "x86_64"))
        return true;
    Part part = {job, path_join(job->arena, "toolchains", toolchain->name), toolchain->pins,
                 .make = toolchain_make};
    return part_get(&part, &folder, err);
}

bool setup_cell(BuildJob *job, Error *err)
{
    const Cell *cell = job->cell;
    if (cell->torch &&
        (!text_equal(cell->os, job->host->os) || !text_equal(cell->arch, job->host->arch))) {
        error_set(err, ERROR_USAGE, "the cell `%s` can only be built on %s %s", cell->id,
                  cell->arch, cell->os);
        return fail_with_hint(err, "`qpkg matrix` names the system of each cell, as `os`");
    }
    /* nvcc asks the most of the system, so a build that must fail does so before any download. */
    return toolchain_get(job, cell->cuda, err) && toolchain_get(job, cell->compiler, err) &&
           (!cell->torch || environment_enter(job, err));
}
