#include "builder/toolchain/setup.h"

#include "base/path.h"
#include "os/machine.h"
#include "probe/probe.h"
#include "probe/venv.h"
#include "registry/cache_clean.h"

#include <string.h>

extern const NamedFiles setup_files;

#define NETWORK_HINT "a cell's first build needs to reach PyPI and conda-forge"
#define PACKAGE_HINT "on Debian and Ubuntu, run as root: apt-get install %s"

/* From install-toolchains: the system lacks something, and an error and a hint say what. */
enum { EXIT_SYSTEM_LACKS = 3 };

/* One folder of the cache. `.pins` in it says what it holds, and is written last. */
typedef struct CachedFolder CachedFolder;
struct CachedFolder {
    const BuildJob *job;
    const char *name; /* from the cache's top */
    TextList pins;
    bool (*make)(const CachedFolder *cached, const char *folder, Error *err);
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

static bool cached_is_made(const CachedFolder *cached, const char *folder)
{
    Arena *arena = cached->job->arena;
    Bytes note;
    Error absent;
    return !os_is_file(cache_unfinished_mark(arena, folder)) &&
           os_read_file(arena, path_join(arena, folder, ".pins"), MIB, &note, &absent) &&
           text_equal(text_trim(arena, note.data), text_join(arena, cached->pins, " ")) &&
           (text_starts_with(cached->name, "toolchains/") || prefix_python(arena, folder));
}

/* QPKG_CI_CACHE may name a folder that has others' files too. */
static bool ownership_check(Arena *arena, const char *folder, Error *err)
{
    TextList names;
    if (os_look(folder).kind == OS_NOTHING)
        return true;
    if (!os_is_link(arena, folder) &&
        (os_is_file(path_join(arena, folder, ".pins")) ||
         os_is_file(cache_unfinished_mark(arena, folder)) ||
         (os_list_folder(arena, folder, &names, err) && names.count == 0)))
        return true;
    error_set(err, ERROR_OTHER, "something is there that qpkg did not put there");
    return fail_with_hint(err, "move it away, or set QPKG_CI_CACHE to a folder for qpkg alone; "
                               "compilers of your own go under QPKG_TOOLCHAINS");
}

static bool cached_make(const CachedFolder *cached, const char *folder, Error *err)
{
    Arena *arena = cached->job->arena;
    const char *pins = text_format(arena, "%s\n", text_join(arena, cached->pins, " "));
    const char *mark = cache_unfinished_mark(arena, folder);
    if (cached_is_made(cached, folder))
        return true;
    if (!ownership_check(arena, folder, err))
        return false;
    event_emit(cached->job->events, EVENT_NOTE, "setting up `%s` with %s", folder,
               job_words_shown(arena, cached->pins));
    return (os_is_file(mark) || os_create_file_with_folders(arena, mark, bytes_of(""), err)) &&
           os_remove(folder, err) && cached->make(cached, folder, err) &&
           os_replace_file(path_join(arena, folder, ".pins"), bytes_of(pins), err) &&
           os_remove(mark, err);
}

static bool cached_get(const CachedFolder *cached, const char **folder, Error *err)
{
    Arena *arena = cached->job->arena;
    const char *top = cache_top(cached->job);
    OsLock lock;
    if (!top)
        return fail(err, "there is no home to keep toolchains in; set QPKG_HOME");
    *folder = path_join(arena, top, cached->name);
    if (cached_is_made(cached, *folder))
        return true;
    if (!os_make_folders(top, err) ||
        !os_lock(path_join(arena, top, ".qpkg-lock"), cached->job->events, &lock, err))
        return false;
    bool ok = cached_make(cached, *folder, err);
    os_unlock(&lock);
    return ok || fail_while(err, "could not set up `%s`", *folder);
}

static bool python_get(const CachedFolder *cached, const char **python, Error *err)
{
    const char *folder;
    if (!cached_get(cached, &folder, err))
        return false;
    *python = prefix_python(cached->job->arena, folder);
    return *python || fail(err, "there is no Python in `%s`", folder);
}

/* It runs in the cache, away from any project's settings for installers. */
static bool installer_try(const CachedFolder *cached, TextList arguments, OsOutcome *outcome,
                          Error *err)
{
    Arena *arena = cached->job->arena;
    OsCommand command = {arguments, .folder = cache_top(cached->job)};
    TEXT_LIST_ADD(arena, &command.variables, text_format(arena, "QPKG_CI_CACHE=%s", command.folder),
                  text_format(arena, "UV_CACHE_DIR=%s/uv", command.folder),
                  "UV_PYTHON_DOWNLOADS=never");
    job_pass_variables(arena, &command.variables, "UV_CACHE_DIR");
    return job_run_unisolated(cached->job, &command, "the installer", outcome, err);
}

static bool installer_run(const CachedFolder *cached, TextList arguments, Error *err)
{
    OsOutcome outcome;
    return installer_try(cached, arguments, &outcome, err) || fail_with_hint(err, NETWORK_HINT);
}

/* One of the scripts that qpkg carries, with the job's matrix beside it. */
static bool script_get(const BuildJob *job, const char *name, const char **path, Error *err)
{
    Arena *arena = job->arena;
    const char *folder = path_join(arena, job->work, "setup");
    *path = path_join(arena, folder, name);
    return os_is_folder(folder) ||
           (os_create_files(arena, folder, setup_files, err) &&
            os_create_file_with_folders(arena, path_join(arena, folder, "matrix.json"),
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

static bool toolchain_make(const CachedFolder *cached, const char *folder, Error *err)
{
    Arena *arena = cached->job->arena;
    const char *script, *bash = os_find_program(arena, "bash");
    OsOutcome outcome = {0};
    if (!bash)
        return fail_for_program("there is no `bash` on PATH", "bash", err);
    if (!script_get(cached->job, "install-toolchains", &script, err))
        return false;
    if (installer_try(cached, TEXT_LIST(bash, script, path_name(folder)), &outcome, err))
        return true;
    return outcome.exit_code == EXIT_SYSTEM_LACKS ? fail_as_script_says(arena, outcome.errors, err)
                                                  : fail_with_hint(err, NETWORK_HINT);
}

static bool installers_make(const CachedFolder *cached, const char *folder, Error *err)
{
    Arena *arena = cached->job->arena;
    TextList names = os_python_names(arena);
    const char *python = NULL;
    OsOutcome outcome;
    FOR_EACH (Text, name, names)
        python = python ? python : os_find_program(arena, *name);
    if (!python)
        return fail_for_program("there is no Python on PATH to run the installers", "python3-venv",
                                err);
    if (!installer_try(cached, TEXT_LIST(python, "-m", "venv", folder), &outcome, err))
        return fail_with_hint(err, PACKAGE_HINT, "python3-venv");
    if (!(python = prefix_python(arena, folder)))
        return fail(err, "there is no Python in `%s`", folder);
    TextList install = TEXT_LIST(python, "-m", "pip", "install", "--quiet", "--");
    text_list_add_all(arena, &install, cached->pins);
    return installer_run(cached, install, err);
}

static bool conda_make(const CachedFolder *cached, const char *folder, Error *err)
{
    const char *script;
    if (!script_get(cached->job, "conda_create.py", &script, err))
        return false;
    TextList arguments = TEXT_LIST(cached->installer, script, "conda", folder);
    text_list_add_all(cached->job->arena, &arguments, cached->pins);
    return installer_run(cached, arguments, err);
}

static bool venv_make(const CachedFolder *cached, const char *folder, Error *err)
{
    Arena *arena = cached->job->arena;
    TextList create = TEXT_LIST(cached->installer, "-m", "uv", "venv", "--quiet", "--python",
                                cached->python ? cached->python : cached->installer, folder);
    TextList install =
        TEXT_LIST(cached->installer, "-m", "uv", "pip", "install", "--quiet", "--python", folder);
    if (cached->index)
        TEXT_LIST_ADD(arena, &install, "--default-index", cached->index);
    TEXT_LIST_ADD(arena, &install, "--");
    text_list_add_all(arena, &install, cached->packages);
    return installer_run(cached, create, err) && installer_run(cached, install, err);
}

static bool installer_get(const BuildJob *job, const char **python, Error *err)
{
    CachedFolder cached = {job, "cells/installers", job->matrix->installers,
                           .make = installers_make};
    return python_get(&cached, python, err);
}

bool setup_cmake(const BuildJob *job, const char **folder, Error *err)
{
    CachedFolder cached = {job, "cells/cmake", job->matrix->cmake, .make = venv_make,
                           .packages = job->matrix->cmake};
    const char *python;
    if (cached.pins.count == 0 || job->matrix->installers.count == 0)
        return fail(err, "the matrix lacks `cmake` or `installers`");
    if (!installer_get(job, &cached.installer, err) || !python_get(&cached, &python, err))
        return false;
    *folder = path_parent(job->arena, python);
    return true;
}

static bool torch_get(const BuildJob *job, const char **program, Error *err)
{
    Arena *arena = job->arena;
    const CellTorch *pinned = job->cell->torch;
    CachedFolder python = {job, text_format(arena, "cells/python%s", pinned->python),
                           .make = conda_make};
    CachedFolder torch = {
        job, text_format(arena, "cells/torch%s-%s", pinned->version, pinned->python_abi),
        .make = venv_make, .index = pinned->index};
    TEXT_LIST_ADD(arena, &python.pins, pinned->python_pin);
    TEXT_LIST_ADD(arena, &torch.packages, text_format(arena, "torch==%s", pinned->version));
    TEXT_LIST_ADD(arena, &torch.pins, torch.packages.items[0], pinned->python_pin);
    if (pinned->index)
        TEXT_LIST_ADD(arena, &torch.pins, pinned->index);
    if (!installer_get(job, &python.installer, err))
        return false;
    torch.installer = python.installer;
    return python_get(&python, &torch.python, err) && python_get(&torch, program, err);
}

/* They come last, so that those of torch's own choice are taken where it has them. */
static bool libraries_add(const BuildJob *job, Environment *environment, Error *err)
{
    Arena *arena = job->arena;
    const Toolchain *cuda = job->cell->cuda;
    if (!cuda || cuda->libraries.count == 0)
        return true;
    CachedFolder cached = {job, text_format(arena, "cells/%s-libraries", cuda->name),
                           cuda->libraries, .make = venv_make, .packages = cuda->libraries};
    EnvironmentChoice choice = {0};
    Environment other;
    if (!installer_get(job, &cached.installer, err) || !python_get(&cached, &choice.python, err) ||
        !probe_environment(arena, &choice, &other, err))
        return false;
    LIST_PUSH(arena, &environment->import_path, other.site_packages);
    return true;
}

static bool environment_enter(BuildJob *job, Error *err)
{
    Environment *environment = ARENA_NEW(job->arena, Environment);
    Host *host = ARENA_NEW(job->arena, Host);
    EnvironmentChoice choice = {0};
    if (!torch_get(job, &choice.python, err) ||
        !probe_environment(job->arena, &choice, environment, err) ||
        !probe_host(job->arena, environment, job->cache, host, err) ||
        !libraries_add(job, environment, err))
        return false;
    job->environment = environment;
    job->host = host;
    return true;
}

/* The pinned compilers run on x86-64 Linux. */
static bool toolchain_is_fetched(const BuildJob *job, const Toolchain *toolchain)
{
    return toolchain && toolchain->pins.count && !os_variable(job->arena, "QPKG_TOOLCHAINS") &&
           text_equal(job->host->os, "linux") && text_equal(job->host->arch, "x86_64");
}

/* In a cell with no torch, nvcc runs the system's compiler, unless the matrix names another. */
static bool host_compiler_check(const BuildJob *job, Error *err)
{
    const Toolchain *cuda = job->cell->cuda;
    if (job->cell->torch || !toolchain_is_fetched(job, cuda) || os_find_program(job->arena, "g++"))
        return true;
    FOR_EACH (Text, flag, cuda->flags)
        if (text_starts_with(*flag, "-ccbin") || text_starts_with(*flag, "--compiler-bindir"))
            return true;
    return fail_for_program("there is no `g++` on PATH, and nvcc needs it", "g++", err);
}

static bool toolchain_get(const BuildJob *job, const Toolchain *toolchain, Error *err)
{
    const char *folder;
    if (!toolchain_is_fetched(job, toolchain))
        return true;
    CachedFolder cached = {job, path_join(job->arena, "toolchains", toolchain->name),
                           toolchain->pins, .make = toolchain_make};
    return cached_get(&cached, &folder, err);
}

bool setup_cell(BuildJob *job, Error *err)
{
    const Cell *cell = job->cell;
    const char *os = cell_is_cross(cell) ? "linux" : cell->os;
    const char *arch = cell_is_cross(cell) ? "x86_64" : cell->arch;
    if (cell->torch && (!text_equal(os, job->host->os) || !text_equal(arch, job->host->arch))) {
        error_set(err, ERROR_USAGE, "the cell `%s` can only be built on %s %s", cell->id, arch, os);
        return fail_with_hint(err, "`qpkg matrix` names the system of each cell, as `os`");
    }
    /* nvcc asks the most of the system, so a build that must fail does so before any download. */
    return host_compiler_check(job, err) && toolchain_get(job, cell->cuda, err) &&
           toolchain_get(job, cell->compiler, err) && (!cell->torch || environment_enter(job, err));
}
