#include "builder/python_packages.h"

#include "base/path.h"
#include "builder/sources/index_settings.h"
#include "probe/probe.h"
#include "probe/venv.h"
#include "registry/cache_clean.h"
#include "wrap/crypto.h"
#include "wrap/url.h"

#include <string.h>

#define NO_PIP "No module named pip"

/* pip, unlike uv, counts what lies below the venv as installed, and removes nothing there. An
 * environment with no pip of its own uses the wheel that `ensurepip` would install. */
static const char pip_script[] =
    "import glob, os, runpy, sys, sysconfig\n"
    "bundled = os.path.join(sysconfig.get_path('stdlib'), 'ensurepip', '_bundled')\n"
    "for folder in filter(None, [bundled, sysconfig.get_config_var('WHEEL_PKG_DIR')]):\n"
    "    sys.path += glob.glob(os.path.join(glob.escape(folder), 'pip-*.whl'))[:1]\n"
    "runpy.run_module('pip', run_name='__main__', alter_sys=True)\n";

/* ---- A venv over another environment ---- */

/* Python reads `.pth` files in the order of their names, so this one follows qpkg's view. The paths
 * are in hex, since each Python decodes that file in its own way. */
static bool below_link(Arena *arena, const Environment *below, const char *site, Error *err)
{
    Buffer text = {.arena = arena};
    FOR_EACH (Text, folder, below->import_path)
        buffer_format(&text, "import os, site; site.addsitedir(os.fsdecode(bytes.fromhex('%s')))\n",
                      hex_encode(arena, *folder, strlen(*folder)));
    return os_create_file_with_folders(arena, path_join(arena, site, "underlying.pth"),
                                       buffer_bytes(&text), err);
}

static bool overlay_open(Arena *arena, const Environment *below, const char *folder,
                         Environment *overlay, Error *err)
{
    EnvironmentChoice choice = {.python = prefix_python(arena, folder)};
    if (!choice.python)
        return fail(err, "there is no Python in `%s`", folder);
    if (!probe_environment(arena, &choice, overlay, err))
        return false;
    overlay->import_path = (TextList){0};
    LIST_PUSH(arena, &overlay->import_path, overlay->site_packages);
    text_list_add_all(arena, &overlay->import_path, below->import_path);
    return true;
}

bool python_packages_overlay(const BuildJob *job, const Environment *below, const char *folder,
                             Environment *overlay, Error *err)
{
    OsCommand command = {
        .arguments = TEXT_LIST(below->python, "-B", "-S", "-m", "venv", "--without-pip", folder)};
    job_pass_variables(job->arena, &command.variables, "LD_LIBRARY_PATH");
    return job_run(job, &command, "making a venv", NULL, err) &&
           overlay_open(job->arena, below, folder, overlay, err) &&
           below_link(job->arena, below, overlay->site_packages, err);
}

/* ---- Installing into it ---- */

/* pip splits a list at spaces. */
static const char *locations_join(Arena *arena, TextList locations)
{
    TextList urls = {0};
    FOR_EACH (Text, one, locations)
        LIST_PUSH(arena, &urls,
                  strstr(*one, ":/") && (*one)[1] != ':'
                      ? *one
                      : text_format(arena, "file://%s%s", **one == '/' ? "" : "/",
                                    url_escape(arena, *one, "/:")));
    return text_join(arena, urls, " ");
}

/* The venv's pip would miss uv's variables, and the file in the user's environment. Passwords stay
 * off the command line, which other users can read. */
static TextList pip_variables(const BuildJob *job, const Environment *overlay)
{
    Arena *arena = job->arena;
    IndexSettings settings = index_settings_find(arena, job->user_prefix);
    TextList variables = {0}, indexes = settings.indexes;
    job_blank_secrets(job, &variables);
    TEXT_LIST_ADD(
        arena, &variables, "PYTHONPATH=", "PYTHONDONTWRITEBYTECODE=1", "PIP_USER=0",
        "PIP_UPGRADE=0", "PIP_IGNORE_INSTALLED=0", "PIP_FORCE_REINSTALL=0", "PIP_DRY_RUN=0",
        text_format(arena, "PIP_NO_INDEX=%d", !indexes.count),
        text_format(arena, "PIP_FIND_LINKS=%s", locations_join(arena, settings.find_links)));
    if (indexes.count)
        TEXT_LIST_ADD(arena, &variables,
                      text_format(arena, "PIP_INDEX_URL=%s",
                                  locations_join(arena, TEXT_LIST(indexes.items[0]))),
                      text_format(arena, "PIP_EXTRA_INDEX_URL=%s",
                                  locations_join(arena, text_list_from(indexes, 1))));
    if (settings.ca_file)
        LIST_PUSH(arena, &variables, text_format(arena, "PIP_CERT=%s", settings.ca_file));
    if (settings.names_python)
        LIST_PUSH(arena, &variables, text_format(arena, "PIP_PYTHON=%s", overlay->python));
    return variables;
}

/* pip may take only `torch`, unless that is NULL. */
static bool pip_run(const BuildJob *job, const Environment *overlay, TextList requirements,
                    const char *torch, OsOutcome *outcome, Error *err)
{
    Arena *arena = job->arena;
    const char *pins = path_join(arena, overlay->prefix, "torch.txt");
    OsCommand command = {.folder = overlay->prefix, .variables = pip_variables(job, overlay)};
    TEXT_LIST_ADD(arena, &command.arguments, overlay->python, "-c", pip_script, "install",
                  "--no-input", "--disable-pip-version-check", "--no-warn-script-location",
                  "--no-warn-conflicts", "--progress-bar=off", "--target=", "--prefix",
                  overlay->prefix, "--constraint", pins, "--");
    text_list_add_all(arena, &command.arguments, requirements);
    *outcome = (OsOutcome){0};
    return os_replace_file(pins, bytes_of(torch ? text_format(arena, "torch==%s\n", torch) : ""),
                           err) &&
           job_run_unisolated(job, &command, "pip", outcome, err);
}

static bool is_torch_conflict(const OsOutcome *outcome)
{
    return outcome->output && strstr(outcome->output, "(constraint) torch==");
}

/* A cell has the first release of a torch, and builds for all of that minor version. So a package
 * may ask for a later one of those, and pip is shown the metadata of such a release meanwhile. */
static bool pip_run_for_minor(const BuildJob *job, const Environment *overlay,
                              TextList requirements, OsOutcome *outcome, Error *err)
{
    Arena *arena = job->arena;
    const char *torch = job->host->torch;
    const char *late =
        text_format(arena, "%d.%d.999", (int)numbers_part(torch, 0), (int)numbers_part(torch, 1));
    const char *folder = text_format(arena, "%s/torch-%s.dist-info", overlay->site_packages, late);
    const char *metadata =
        text_format(arena, "Metadata-Version: 2.1\nName: torch\nVersion: %s\n", late);
    Error later;
    if (!os_create_file_with_folders(arena, path_join(arena, folder, "METADATA"),
                                     bytes_of(metadata), err))
        return false;
    if (!pip_run(job, overlay, requirements, late, outcome, &later)) {
        *err = is_torch_conflict(outcome) ? *err : later;
        return false;
    }
    event_emit(job->events, EVENT_NOTE,
               "they ask for a later release of torch than the cell's %s, and get the cell's",
               torch);
    return os_remove(folder, err);
}

static bool fail_for_torch(const BuildJob *job, Error *err)
{
    error_wrap(err, "they need another torch than this build's %s", job->host->torch);
    return fail_with_hint(err, "name releases that take this torch, or leave out its `cells`");
}

static bool fail_as_pip_says(const BuildJob *job, const OsOutcome *outcome, Error *err)
{
    if (is_torch_conflict(outcome))
        return fail_for_torch(job, err);
    if (strstr(err->details, NO_PIP))
        return fail_with_hint(err, "install pip for this Python; on Debian and Ubuntu, run as "
                                   "root: apt-get install python3-venv");
    return fail_with_hint(err, "pip fetches them with your settings: see `pip config list`");
}

static bool packages_install(const BuildJob *job, const Environment *overlay, TextList requirements,
                             Error *err)
{
    Arena *arena = job->arena;
    const char *torch = job->host->torch;
    /* A wheel's version may lack the local part that torch itself tells. */
    const char *release = torch ? text_slice(arena, torch, strcspn(torch, "+")) : NULL;
    OsOutcome outcome;
    bool ok = pip_run(job, overlay, requirements, release, &outcome, err);
    if (!ok && is_torch_conflict(&outcome) && torch && job->cell && job->cell->torch)
        ok = pip_run_for_minor(job, overlay, requirements, &outcome, err);
    if (!ok)
        return fail_as_pip_says(job, &outcome, err);
    if (!torch || !os_is_folder(path_join(arena, overlay->site_packages, "torch")))
        return true;
    error_set(err, ERROR_OTHER, "pip did not take that torch, and fetched a second");
    return fail_for_torch(job, err);
}

/* ---- The cache ---- */

/* Changes with any package of the environment, since pip has counted on those. */
static const char *folder_name(const BuildJob *job, TextList requirements)
{
    Arena *arena = job->arena;
    const Environment *below = job->environment;
    Buffer key = {.arena = arena};
    buffer_format(&key, "%s\n%s\n%s\n", below->python, os_real_path(arena, below->python),
                  text_join(arena, requirements, "\n"));
    FOR_EACH (Text, folder, below->import_path) {
        TextList names = os_folder_names(arena, *folder);
        buffer_format(&key, "%s\n", *folder);
        FOR_EACH (Text, name, names)
            if (text_ends_with(*name, "-info"))
                buffer_format(&key, "%s\n", *name);
    }
    return text_slice(arena, crypto_digest(arena, buffer_bytes(&key)), 16);
}

static bool is_made(Arena *arena, const char *folder)
{
    return prefix_python(arena, folder) && !os_is_file(cache_unfinished_mark(arena, folder));
}

/* A venv cannot be moved, so it is made in its place, with a mark beside it meanwhile. */
static bool folder_make(const BuildJob *job, const char *folder, TextList requirements, Error *err)
{
    Arena *arena = job->arena;
    const char *mark = cache_unfinished_mark(arena, folder);
    Environment overlay;
    if (is_made(arena, folder))
        return true;
    event_emit(job->events, EVENT_NOTE, "setting up `%s` with %s", folder,
               job_words_shown(arena, requirements));
    if (!os_is_file(mark) && !os_create_file(mark, bytes_of(""), OS_SHARED, err))
        return false;
    if (os_remove(folder, err) &&
        python_packages_overlay(job, job->environment, folder, &overlay, err) &&
        packages_install(job, &overlay, requirements, err))
        return os_remove(mark, err);
    Error ignored;
    if (os_remove(folder, &ignored))
        os_discard(mark);
    return false;
}

static bool folder_get(const BuildJob *job, const char *folder, TextList requirements, Error *err)
{
    Arena *arena = job->arena;
    const char *parent = path_parent(arena, folder);
    OsLock lock;
    if (is_made(arena, folder))
        return true;
    if (!os_make_folders(parent, err) ||
        !os_lock(path_join(arena, parent, CACHE_LOCK_NAME), job->events, &lock, err))
        return false;
    bool ok = folder_make(job, folder, requirements, err);
    os_unlock(&lock);
    return ok;
}

bool python_packages_get(const BuildJob *job, TextList requirements, PythonPackages *packages,
                         Error *err)
{
    Arena *arena = job->arena;
    const Environment *below = job->environment;
    *packages = (PythonPackages){below->python, .environment = *below};
    if (!below->python && requirements.count) {
        error_set(err, ERROR_OTHER, "there is no Python to install %s for",
                  job_words_shown(arena, requirements));
        return fail_with_hint(err, "name one with `--python`");
    }
    if (requirements.count) {
        const char *top = job->cache && os_can_write(job->cache) ? job->cache : job->work;
        const char *folder =
            os_absolute_path(arena, text_format(arena, "%s/" CACHE_VENVS_NAME "/%s", top,
                                                folder_name(job, requirements)));
        if (!folder_get(job, folder, requirements, err) ||
            !overlay_open(arena, below, folder, &packages->environment, err))
            return fail_while(err, "could not install %s", job_words_shown(arena, requirements));
        packages->python = packages->environment.python;
        LIST_PUSH(arena, &packages->program_folders, path_parent(arena, packages->python));
    }
    if (below->python)
        LIST_PUSH(arena, &packages->program_folders, path_parent(arena, below->python));
    return true;
}

const char *python_packages_path(const BuildJob *job, const PythonPackages *packages)
{
    Arena *arena = job->arena;
    const char *path = os_variable(arena, "PATH");
    TextList folders = {0};
    FOR_EACH (Text, variable, job->variables)
        path = text_starts_with(*variable, "PATH=") ? *variable + strlen("PATH=") : path;
    text_list_add_all(arena, &folders, packages->program_folders);
    if (path)
        LIST_PUSH(arena, &folders, path);
    return text_format(arena, "PATH=%s", job_folders_join(job, folders));
}
