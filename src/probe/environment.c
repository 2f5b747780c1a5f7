/* Which environment is meant, and whether it may be changed. */
#include "probe/probe.h"

#include "base/path.h"
#include "format/view.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/python.h"
#include "probe/venv.h"

#include <string.h>

/* What follows `folder/` in `path`, or NULL. */
static const char *part_below(const char *path, const char *folder)
{
    bool below = folder && text_starts_with(path, folder) && path[strlen(folder)] == '/';
    return below ? path + strlen(folder) + 1 : NULL;
}

static const char *label_for(Arena *arena, const char *path)
{
    const char *from_here = part_below(path, os_absolute_path(arena, "."));
    const char *from_home = part_below(path, os_home_folder(arena));
    return from_here ? from_here : from_home ? path_join(arena, "~", from_home) : path;
}

static const char *own_store(Arena *arena, const char *prefix)
{
    return path_join(arena, prefix, "var/qpkg");
}

/* Where qpkg 0.1 put the store under a prefix that several Pythons share. A debug Python has the
 * site-packages of its release build, and so its store. So has a free-threaded one on Windows. */
static const char *shared_store(Arena *arena, const char *prefix, PythonAbi abi)
{
    abi.debug = false;
    if (text_equal(os_python_standard_library(arena, prefix, "3.13"),
                   os_python_standard_library(arena, prefix, "3.13t")))
        abi.free_threaded = false;
    return text_format(arena, "%s-%s", own_store(arena, prefix), python_abi_tag(arena, abi));
}

static void site_take(Arena *arena, const char *site_packages, Environment *environment)
{
    environment->site_packages = site_packages;
    environment->store = path_join(arena, site_packages, SITE_STORE_NAME);
    environment->view = path_join(arena, site_packages, SITE_VIEW_NAME);
}

static Environment of_python(Arena *arena, const Python *python)
{
    bool shared = python->kind == PYTHON_INSTALLATION;
    const char *library = python->kind == PYTHON_VENV ? NULL : python->standard_library;
    Environment environment = {
        .label = label_for(arena, shared ? python->program : python->prefix),
        .prefix = python->prefix,
        .former_store = shared ? shared_store(arena, python->prefix, python->abi)
                               : own_store(arena, python->prefix),
        .python = python->program,
        .python_abi = python_abi_tag(arena, python->abi),
        .import_path = python->import_path,
        .owner_marker = library ? path_join(arena, library, "EXTERNALLY-MANAGED") : NULL,
        .has_user_site = python->user_site != NULL,
        .skips_site = python->skips_site,
        .path_override = python->path_override,
    };
    site_take(arena, python->site_packages, &environment);
    return environment;
}

static bool take_user_site(Arena *arena, const Python *python, Environment *environment, Error *err)
{
    if (!python->user_site) {
        error_set(err, ERROR_USAGE, "`%s` does not see packages installed with `--user`",
                  environment->label);
        return fail_with_hint(err, python->kind == PYTHON_VENV
                                       ? "leave out `--user` to install into this venv"
                                       : "unset PYTHONNOUSERSITE, and see that HOME is set");
    }
    const char *prefix = os_python_user_prefix(arena, python->user_base, python->user_site);
    environment->label = label_for(arena, prefix);
    environment->prefix = prefix;
    environment->former_store = shared_store(arena, prefix, python->abi);
    site_take(arena, python->user_site, environment);
    /* `--user` writes only to the user's own folders, under names that no system package has. */
    environment->owner_marker = NULL;
    environment->has_user_site = false;
    return true;
}

/* Under `uv run --with`, packages go into the venv that the temporary one lies over. They are still
 * picked for what the temporary one imports, which may have a torch of its own. */
static bool take_lasting_venv(Arena *arena, Environment *environment, Error *err)
{
    const char *program = venv_lasting_python(arena, environment->python);
    Python lasting;
    environment->is_temporary = !program;
    if (!program)
        return true;
    if (!python_describe(arena, program, &lasting, err))
        return false;
    lasting.program = environment->python;
    lasting.import_path = environment->import_path;
    *environment = of_python(arena, &lasting);
    return true;
}

static bool from_program(Arena *arena, const char *program, bool user, Environment *environment,
                         Error *err)
{
    Python python;
    if (!python_describe(arena, program, &python, err))
        return false;
    *environment = of_python(arena, &python);
    if (user)
        return take_user_site(arena, &python, environment, err);
    return !venv_is_temporary(arena, python.program) || take_lasting_venv(arena, environment, err);
}

static bool from_python_folder(Arena *arena, const char *folder, bool user,
                               Environment *environment, Error *err)
{
    const char *program = prefix_python(arena, folder);
    if (program)
        return from_program(arena, program, user, environment, err);
    if (!prefix_is_venv(arena, folder)) {
        error_set(err, ERROR_USAGE, "there is no Python in `%s`", folder);
        return fail_with_hint(err, "`--prefix DIR` takes a folder that has none");
    }
    error_set(err, ERROR_OTHER, "the venv `%s` has lost its Python", folder);
    return fail_with_hint(err, "the Python that it was made from is gone: make the venv again");
}

static bool is_mix_project(Arena *arena, const char *folder)
{
    return os_is_file(path_join(arena, folder, "mix.exs"));
}

static Environment without_python(Arena *arena, const char *prefix)
{
    const char *erl = os_find_program(arena, "erl");
    bool is_mix = is_mix_project(arena, prefix);
    const char *store = is_mix ? path_join(arena, prefix, ".qpkg") : own_store(arena, prefix);
    return (Environment){
        .label = label_for(arena, is_mix ? path_join(arena, prefix, "mix.exs") : prefix),
        .prefix = prefix,
        .store = store,
        .view = path_join(arena, store, VIEW_NAME),
        .erl = erl ? os_absolute_path(arena, erl) : NULL,
        .mix_project = is_mix ? prefix : NULL,
    };
}

static bool from_prefix(Arena *arena, const char *folder, Environment *environment, Error *err)
{
    const char *prefix = os_absolute_path(arena, folder);
    if (os_look(prefix).kind != OS_NOTHING && !os_is_folder(prefix)) {
        error_set(err, ERROR_USAGE, "`%s` is not a folder", folder);
        return fail_with_hint(err, "an interpreter is chosen with `--python PATH`");
    }
    if (prefix_python(arena, prefix) || prefix_is_venv(arena, prefix)) {
        if (!from_python_folder(arena, prefix, false, environment, err))
            return false;
        /* A link to a Python that lives elsewhere, as in ~/.local/bin, does not count. */
        if (prefix_is_venv(arena, prefix) || part_below(environment->former_store, prefix) ||
            part_below(environment->former_store, os_real_path(arena, prefix)))
            return true;
    }
    *environment = without_python(arena, prefix);
    return true;
}

/* An environment of that name here comes first, since `env` is a program too. Any other folder
 * comes after a program on PATH: projects have one called `python`. */
static bool from_named_python(Arena *arena, const char *name, bool user, Environment *environment,
                              Error *err)
{
    bool is_environment = prefix_is_venv(arena, name) || prefix_is_conda(arena, name);
    const char *program = is_environment ? NULL : os_find_program(arena, name);
    if (program)
        return from_program(arena, program, user, environment, err);
    if (os_is_folder(name))
        return from_python_folder(arena, name, user, environment, err);
    error_set(err, ERROR_USAGE,
              os_is_bare_name(name) ? "there is no program `%s` on PATH"
                                    : "there is no program at `%s`",
              name);
    return fail_with_hint(err, "`--python` takes an interpreter or an environment's folder");
}

/* Conda activates its base in every shell, so that says nothing about what the user means. */
static const char *active_conda_prefix(Arena *arena)
{
    const char *prefix = os_variable(arena, "CONDA_PREFIX");
    const char *name = os_variable(arena, "CONDA_DEFAULT_ENV");
    if (!prefix)
        return NULL;
    bool base =
        name ? text_equal(name, "base") : os_is_folder(path_join(arena, prefix, "condabin"));
    return base ? NULL : prefix;
}

static bool from_variable(Arena *arena, const char *variable, const char *prefix, bool user,
                          Environment *environment, Error *err)
{
    if (prefix_is_venv(arena, prefix) || prefix_python(arena, prefix))
        return from_python_folder(arena, prefix, user, environment, err);
    if (prefix_is_conda(arena, prefix) && !user)
        return from_prefix(arena, prefix, environment, err);
    error_set(err, ERROR_OTHER, "%s names `%s`, where there is no Python", variable, prefix);
    return fail_with_hint(err, "deactivate that environment, or choose one with `--python PATH`");
}

static bool from_defaults(Arena *arena, bool user, Environment *environment, Error *err)
{
    const char *parent = os_variable(arena, "QPKG_PARENT_PYTHON");
    const char *venv = os_variable(arena, "VIRTUAL_ENV"), *conda = active_conda_prefix(arena);
    if (parent)
        return from_program(arena, os_absolute_path(arena, parent), user, environment, err);
    if (!user && is_mix_project(arena, "."))
        return from_prefix(arena, ".", environment, err);
    if (venv || conda)
        return from_variable(arena, venv ? "VIRTUAL_ENV" : "CONDA_PREFIX", venv ? venv : conda,
                             user, environment, err);
    static const char *const folders[] = {".venv", "venv"};
    for (size_t i = 0; i < COUNT_OF(folders) && !user; i++)
        if (prefix_is_venv(arena, folders[i]) || prefix_is_conda(arena, folders[i]))
            return from_prefix(arena, folders[i], environment, err);
    TextList names = os_python_names(arena);
    FOR_EACH (Text, name, names) {
        const char *program = os_find_program(arena, *name);
        if (program)
            return from_program(arena, program, user, environment, err);
    }
    error_set(err, user ? ERROR_USAGE : ERROR_NO_FILE,
              "there is no active environment, no `.venv` here and no Python on PATH");
    return fail_with_hint(err,
                          "choose a Python with `--python PATH`, or a folder with `--prefix DIR`");
}

bool probe_environment(Arena *arena, const EnvironmentChoice *choice, Environment *environment,
                       Error *err)
{
    *environment = (Environment){0};
    if (choice->prefix && (choice->python || choice->user)) {
        error_set(err, ERROR_USAGE, "`--prefix` and `%s` each choose an environment",
                  choice->python ? "--python" : "--user");
        return fail_with_hint(err, "give only one of them");
    }
    if (choice->python)
        return from_named_python(arena, choice->python, choice->user, environment, err);
    if (choice->prefix)
        return from_prefix(arena, choice->prefix, environment, err);
    return from_defaults(arena, choice->user, environment, err);
}

static bool check_writable(const Environment *environment, const char *folder, Error *err)
{
    if (!folder || os_can_write(folder))
        return true;
    error_set(err, ERROR_OTHER, "you may not write to `%s`", folder);
    if (environment->has_user_site)
        return fail_with_hint(err, "add `--user` to install for yourself alone, or use a venv");
    return fail_with_hint(err, "choose an environment of your own with `--python` or `--prefix`");
}

static bool check_unmanaged(const Environment *environment, Error *err)
{
    const char *marker = environment->owner_marker;
    if (!marker || !os_is_file(marker))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is externally managed", environment->python);
    error_detail(err, "%s says that another package manager owns its packages", marker);
    return fail_with_hint(err,
                          "make a venv with `%s -m venv .venv`, or add `--user`; "
                          "`--break-system-packages` installs there all the same",
                          environment->python);
}

bool probe_may_change(const EnvironmentChoice *choice, const Environment *environment, Error *err)
{
    return (choice->break_system_packages || check_unmanaged(environment, err)) &&
           check_writable(environment, environment->site_packages, err) &&
           check_writable(environment, environment->store, err);
}
