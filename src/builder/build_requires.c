#include "builder/build_requires.h"

#include "base/path.h"
#include "builder/python_packages.h"
#include "builder/sources/project.h"

static bool folder_copy(const BuildJob *job, const char *from, const char *to, Error *err)
{
    Arena *arena = job->arena;
    WildcardFilter filter = {arena, .root = from};
    TextList paths = {0};
    if (!project_list(&filter, "", NULL, &paths, err))
        return false;
    FOR_EACH (Text, path, paths) {
        const char *copy = path_join(arena, to, *path);
        if (!os_is_file(copy) &&
            !os_copy_file_with_folders(arena, path_join(arena, from, *path), copy, err))
            return false;
    }
    return true;
}

/* NULL unless the sources lack it and a package has it. */
static const char *folder_find(const BuildJob *job, const PythonPackages *packages,
                               const char *folder)
{
    Arena *arena = job->arena;
    if (!path_inside(arena, folder) ||
        os_is_folder(path_join(arena, job_source_folder(job), folder)))
        return NULL;
    FOR_EACH (Text, site, packages->environment.import_path)
        if (os_is_folder(path_join(arena, *site, folder)))
            return path_join(arena, *site, folder);
    return NULL;
}

/* Headers are copied to the job's folder, whose path compilers keep out of what they write. */
static bool folders_take(const BuildJob *job, const PythonPackages *packages, TextList *include,
                         Error *err)
{
    Arena *arena = job->arena;
    TextList taken = {0};
    FOR_EACH (Text, folder, *include) {
        const char *found = folder_find(job, packages, *folder);
        const char *copy = text_format(arena, "%s/required/%s", job->work, *folder);
        if (found && !folder_copy(job, found, copy, err))
            return false;
        LIST_PUSH(arena, &taken, found ? copy : *folder);
    }
    *include = taken;
    return true;
}

static void cmake_prepare(BuildJob *job, const PythonPackages *packages)
{
    Arena *arena = job->arena;
    Environment *environment = ARENA_NEW(arena, Environment);
    const char *own = job->cell ? NULL : os_variable(arena, "CMAKE_PREFIX_PATH");
    TextList prefixes = {0};
    *environment = *job->environment;
    environment->python = packages->python;
    job->environment = environment;
    text_list_add_all(arena, &prefixes, packages->environment.import_path);
    if (own)
        LIST_PUSH(arena, &prefixes, own);
    TEXT_LIST_ADD(arena, &job->variables, python_packages_path(job, packages),
                  text_format(arena, "CMAKE_PREFIX_PATH=%s", job_folders_join(job, prefixes)));
}

bool build_requires_apply(BuildJob *job, Error *err)
{
    PythonPackages packages;
    if (job->recipe.kind == RECIPE_WHEEL || !job->recipe.build_requires.count)
        return true;
    if (!python_packages_get(job, job->recipe.build_requires, &packages, err))
        return fail_while(err, "could not get its `build_requires`");
    if (job->recipe.kind == RECIPE_CMAKE)
        cmake_prepare(job, &packages);
    FOR_EACH (RecipeLibrary, library, job->recipe.libraries)
        if (!folders_take(job, &packages, &library->include, err))
            return false;
    FOR_EACH (RecipeExtension, extension, job->recipe.extensions)
        if (!folders_take(job, &packages, &extension->include, err))
            return false;
    return true;
}
