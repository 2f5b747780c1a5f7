#include "scaffold/project.h"

#include "base/path.h"
#include "builder/sources/download.h"
#include "format/reader.h"
#include "model/name.h"
#include "scaffold/layout.h"
#include "scaffold/project_facts.h"

#include <string.h>

/* A recipe has the name of the wheel that it builds. NAME is then only its folder's. */
static bool name_choose(Scaffold *scaffold, ProjectFacts *facts, Error *err)
{
    if (!facts->name && !scaffold->name) {
        error_set(err, ERROR_USAGE, "only running its build would tell its name");
        return fail_with_hint(err, "give it: `qpkg new NAME --from-project PATH`");
    }
    if (!name_parse(scaffold->arena, facts->name ? facts->name : scaffold->name, &facts->name, err))
        return false;
    scaffold->name = scaffold->name ? scaffold->name : facts->name;
    if (!text_equal(scaffold->name, facts->name))
        event_emit(scaffold->events, EVENT_NOTE, "the package has the project's own name, %s",
                   facts->name);
    return true;
}

static const char *version_choose(const Scaffold *scaffold, const ProjectFacts *facts)
{
    Version version;
    Error unreadable;
    if (facts->version && version_parse(scaffold->arena, facts->version, &version, &unreadable))
        return version.text;
    event_emit(scaffold->events, EVENT_WARNING,
               "only running its build would tell its version, so put that in the recipe");
    return "0";
}

static Json *wheel_key_make(Arena *arena, const ProjectFacts *facts)
{
    Json *wheel = json_new(arena, JSON_OBJECT);
    json_set(arena, wheel, "torch", json_flag(arena, true));
    if (facts->uses_cuda)
        json_set(arena, wheel, "cuda",
                 facts->builds_without_cuda ? json_text(arena, "optional")
                                            : json_flag(arena, true));
    return facts->uses_torch ? wheel : NULL;
}

static void recipe_add(Scaffold *scaffold, const ProjectFacts *facts, Json *source)
{
    Arena *arena = scaffold->arena;
    Json *root = document_new(arena);
    bool has_summary = facts->summary && *facts->summary && !text_equal(facts->summary, "UNKNOWN");
    json_set(arena, root, "name", json_text(arena, facts->name));
    json_set(arena, root, "version", json_text(arena, version_choose(scaffold, facts)));
    json_set(arena, root, "summary",
             json_text(arena, has_summary ? facts->summary
                                          : text_format(arena, "Prebuilt %s", facts->name)));
    json_set(arena, root, "license", json_text(arena, facts->license));
    json_set(arena, root, "kind", json_text(arena, "wheel"));
    json_set(arena, root, "source", source);
    json_set(arena, root, "wheel", wheel_key_make(arena, facts));
    LIST_PUSH(arena, &scaffold->files, (NamedFile){RECIPE_NAME, layout_print(arena, root)});
    if (facts->switches.count)
        event_emit(scaffold->events, EVENT_NOTE,
                   "its `setup.py` reads %s; set any that it needs in `wheel.variables`",
                   text_join(arena, facts->switches, ", "));
}

static bool folder_describe(Scaffold *scaffold, const char *folder, const char *recipes, Error *err)
{
    Arena *arena = scaffold->arena;
    const char *real = os_real_path(arena, folder), *parent = os_real_path(arena, recipes);
    const char *here = os_real_path(arena, ".");
    Json *source = json_new(arena, JSON_OBJECT);
    ProjectFacts facts;
    if (real && os_is_file(real)) {
        error_set(err, ERROR_OTHER, "it is a file");
        return fail_with_hint(
            err,
            "name the project's folder; unpack an sdist first, and give a wheel to `qpkg build`");
    }
    if (!real || !here || !os_is_folder(real)) {
        error_set(err, ERROR_OTHER, "there is no such folder");
        return fail_with_hint(err, "name a project's folder, or a PyPI release as NAME==VERSION");
    }
    if (!project_facts_read(arena, real, &facts, err) || !name_choose(scaffold, &facts, err))
        return false;
    parent = parent ? parent : path_join(arena, here, recipes);
    json_set(arena, source, "path",
             json_text(arena, path_between(arena, path_join(arena, parent, scaffold->name), real)));
    recipe_add(scaffold, &facts, source);
    return true;
}

static bool release_describe(Scaffold *scaffold, const char *spec, const BuildJob *job, Error *err)
{
    Arena *arena = scaffold->arena;
    Json *source = json_new(arena, JSON_OBJECT);
    ProjectFacts facts;
    PypiSdist sdist;
    if (!download_sdist(job, spec, &sdist, err) ||
        !project_facts_read(arena, sdist.folder, &facts, err))
        return false;
    facts.name = sdist.name;
    facts.version = sdist.version;
    if (!name_choose(scaffold, &facts, err))
        return false;
    json_set(arena, source, "pypi",
             json_text(arena, text_format(arena, "%s==%s", sdist.name, sdist.version)));
    json_set(arena, source, "sha256", json_text(arena, sdist.sha256));
    recipe_add(scaffold, &facts, source);
    return true;
}

static bool release_fetch(Scaffold *scaffold, const char *spec, BuildJob job, Error *err)
{
    const char *work;
    if (!os_make_unique_folder(job.arena, os_temporary_folder(job.arena), &work, err))
        return false;
    job.work = os_absolute_path(job.arena, work);
    bool ok = release_describe(scaffold, spec, &job, err);
    os_discard(work);
    return ok;
}

bool project_recipe_make(Scaffold *scaffold, const char *project, BuildJob job, const char *recipes,
                         Error *err)
{
    bool is_path =
        project[0] == '.' || strpbrk(project, "/\\") || project_is_in(scaffold->arena, project);
    return (is_path ? folder_describe(scaffold, project, recipes, err)
                    : release_fetch(scaffold, project, job, err)) ||
           fail_while(err, "could not write a recipe for `%s`", project);
}
