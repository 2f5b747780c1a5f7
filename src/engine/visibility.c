#include "engine/visibility.h"

#include "base/path.h"
#include "format/view.h"
#include "model/library_pin.h"
#include "probe/path_file.h"
#include "probe/shadow.h"
#include "probe/venv.h"
#include "store/loader.h"
#include "wrap/json.h"

#include <string.h>

/* What was only brought along by another package, or serves Elixir too, needs no Python. */
static void python_absence_check(const Context *context, const Generation *installed,
                                 Obstacles *found)
{
    Arena *arena = context->arena;
    const Environment *environment = context->environment;
    const char *place = environment->mix_project
                            ? "goes into the Mix project"
                            : text_format(arena, "%s has none to import it", environment->label);
    const char *remedy = prefix_is_conda(arena, environment->prefix)
                             ? "run `conda install python` there and install it again, or name a "
                               "Python with `--python PATH`"
                             : "install it for a Python, named with `--python PATH`";
    FOR_EACH (BuildRef, each, installed->builds) {
        const Build *build = *each;
        if (build->provides.modules.count && !build->provides.applications.count &&
            wishes_find(installed->wishes, build->name))
            LIST_PUSH(arena, found,
                      (Obstacle){text_format(arena, "%s is for Python, and %s", build->name, place),
                                 remedy, .may_be_meant = true});
    }
}

static Obstacle site_skipped(Arena *arena, const Environment *environment)
{
    const char *file = environment->path_override;
    return (Obstacle){text_format(arena,
                                  "%s does not import `site`, and so sees none of qpkg's packages",
                                  environment->label),
                      file ? text_format(arena, "add the line `import site` to `%s`", file)
                           : "start it without `-S`",
                      .may_be_meant = false};
}

static Obstacle venv_temporary(Arena *arena, const Environment *environment)
{
    return (Obstacle){
        text_format(arena,
                    "%s is a temporary environment of uv's, and no other sees what is installed "
                    "into it",
                    environment->label),
        "to keep packages, make a venv with `uv venv`, and name it with `--python .venv`",
        .may_be_meant = true};
}

/* A bare `pip` may be another Python's, and a venv of uv's has none. Neither tool uninstalls from
 * outside the venv. */
static const char *shadow_removal(Arena *arena, const Environment *environment,
                                  const Shadow *shadow)
{
    bool is_venv = prefix_is_venv(arena, environment->prefix);
    /* Under `uv run --with`, the environment's program is a temporary venv's. */
    const char *lasting = is_venv ? prefix_python(arena, environment->prefix) : NULL;
    const char *python = lasting ? lasting : environment->python;
    if (!shadow->distribution)
        return "rename or remove that copy";
    if (!text_equal(shadow->site, environment->site_packages) &&
        (shadow->is_on_pythonpath || is_venv))
        return text_format(arena, "take `%s` out of the environment that it lies in",
                           shadow->distribution);
    return text_format(arena,
                       venv_setting(arena, python, "uv") ? "run `uv pip uninstall --python %s %s`"
                                                         : "run `%s -m pip uninstall %s`",
                       os_quote_word(arena, python), os_quote_word(arena, shadow->distribution));
}

static const char *shadow_remedy(Arena *arena, const Environment *environment, const Shadow *shadow)
{
    if (shadow->is_from_qpkg)
        return "upgrade or remove that copy, which qpkg installed into another environment";
    const char *removal = shadow_removal(arena, environment, shadow);
    return shadow->is_on_pythonpath
               ? text_format(arena, "take `%s` out of PYTHONPATH, or %s", shadow->folder, removal)
               : removal;
}

static void shadows_check(const Context *context, Builds builds, TextList modules, Obstacles *found)
{
    Arena *arena = context->arena;
    Shadows shadows = shadows_find(arena, context->environment, modules);
    FOR_EACH (const Shadow, shadow, shadows) {
        FOR_EACH (BuildRef, build, builds) {
            const char *same_build = view_folder_in_use(arena, builds, *build);
            if (!text_list_has((*build)->provides.modules, shadow->name) ||
                strstr(shadow->folder, same_build))
                continue;
            const char *cause =
                text_format(arena, "`import %s` finds `%s`, and not qpkg's %s %s", shadow->name,
                            shadow->file, (*build)->name, (*build)->version.text);
            LIST_PUSH(arena, found,
                      (Obstacle){cause, shadow_remedy(arena, context->environment, shadow),
                                 shadow->is_from_qpkg, *build});
        }
    }
}

static bool is_hidden(Obstacles found, const Build *build)
{
    FOR_EACH (const Obstacle, obstacle, found)
        if (obstacle->hidden == build)
            return true;
    return false;
}

/* Finds the editable installs whose modules no folder on the path shows, and stale metadata. A
 * library's kernels need no metadata, and PyPI has an unrelated `deepspeed-kernels`. */
static void metadata_check(const Context *context, Builds builds, Obstacles *found)
{
    Arena *arena = context->arena;
    TextList names = {0};
    FOR_EACH (BuildRef, build, builds)
        if ((*build)->provides.modules.count && !is_hidden(*found, *build) &&
            !library_pin_of(arena, *build).name)
            LIST_PUSH(arena, &names, (*build)->name);
    Shadows shadows = shadows_find_metadata(arena, context->environment, names);
    FOR_EACH (const Shadow, shadow, shadows) {
        const Build *build = builds_find(builds, shadow->name);
        const char *cause = text_format(arena, "Python finds `%s`, and not qpkg's %s %s",
                                        shadow->file, build->name, build->version.text);
        LIST_PUSH(
            arena, found,
            (Obstacle){cause, shadow_remedy(arena, context->environment, shadow), false, build});
    }
}

static Obstacle layer_unrun(Arena *arena, const Environment *environment, const char *folder)
{
    bool is_variable = text_list_has(pythonpath_folders(arena), folder);
    const char *literal = text_trim(arena, json_print_line(arena, json_text(arena, folder)).data);
    return (Obstacle){
        text_format(arena,
                    "qpkg's packages in `%s` do not import, since Python runs no `.pth` file in a "
                    "folder that it finds through %s",
                    folder, is_variable ? "PYTHONPATH" : "another `.pth` file"),
        text_format(arena, "put the line `import site; site.addsitedir(%s)` in `%s/layers.pth`",
                    literal, environment->site_packages),
        .may_be_meant = false};
}

/* Another environment's site-packages that is on the path, though `site` has not run its files.
 * The loader serves its packages all the same, if something else starts it. */
static void layers_check(const Context *context, Obstacles *found)
{
    Arena *arena = context->arena;
    const Environment *environment = context->environment;
    TextList unrun = {0};
    FOR_EACH (Text, folder, environment->import_path) {
        TextList packages = {0};
        path_file_read(arena, *folder, SITE_VIEW_NAME, &packages);
        if (packages.count == 0 || text_equal(*folder, environment->site_packages))
            continue;
        if (text_list_has(environment->import_path, packages.items[0]))
            return;
        LIST_PUSH(arena, &unrun, *folder);
    }
    FOR_EACH (Text, folder, unrun)
        LIST_PUSH(arena, found, layer_unrun(arena, environment, *folder));
}

Obstacles visibility_check(const Context *context, const Generation *installed)
{
    Arena *arena = context->arena;
    const Environment *environment = context->environment;
    Obstacles found = {0};
    TextList modules = {0};
    FOR_EACH (BuildRef, build, installed->builds)
        text_list_add_all(arena, &modules, (*build)->provides.modules);
    if (!environment->python)
        python_absence_check(context, installed, &found);
    else if (installed->builds.count == 0 && !loader_is_present(arena, environment))
        layers_check(context, &found);
    if (modules.count && environment->skips_site)
        LIST_PUSH(arena, &found, site_skipped(arena, environment));
    if (modules.count && environment->is_temporary)
        LIST_PUSH(arena, &found, venv_temporary(arena, environment));
    if (modules.count && environment_is_in_site(environment)) {
        shadows_check(context, installed->builds, modules, &found);
        metadata_check(context, installed->builds, &found);
    }
    return found;
}

void visibility_warn(const Context *context, const Generation *installed)
{
    Obstacles found = visibility_check(context, installed);
    FOR_EACH (const Obstacle, obstacle, found)
        event_emit(&context->events, EVENT_WARNING, "%s; %s", obstacle->cause, obstacle->remedy);
}
