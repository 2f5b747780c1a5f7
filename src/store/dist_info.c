#include "store/dist_info.h"

#include "base/path.h"
#include "format/distribution.h"
#include "format/view.h"
#include "wrap/crypto.h"

/* From the package's folder. */
static const char *relative_path(Arena *arena, const Build *build)
{
    return path_join(arena, "python", distribution_folder(arena, build));
}

static const char *package_path(Arena *arena, const Environment *environment, Builds builds,
                                const Build *build)
{
    return path_join(arena, environment->store, view_folder_in_use(arena, builds, build));
}

static bool is_present(Arena *arena, const Environment *environment, Builds builds,
                       const Build *build)
{
    return os_is_folder(path_join(arena, package_path(arena, environment, builds, build),
                                  relative_path(arena, build)));
}

bool dist_infos_are_present(Arena *arena, const Environment *environment, Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        if (environment_is_in_site(environment) && !is_present(arena, environment, builds, *build))
            return false;
    return true;
}

/* None where the archive has files of its own in that place. */
static NamedFiles files_wanted(Arena *arena, const Manifest *manifest)
{
    const char *folder = text_lower(arena, relative_path(arena, &manifest->build));
    FOR_EACH (const PackageFile, file, manifest->files) {
        const char *path = text_lower(arena, file->path);
        if (path_is_within(path, folder) || path_is_within(folder, path))
            return (NamedFiles){0};
    }
    return distribution_installed_files(arena, manifest);
}

static TextList faults_find(Arena *arena, const char *package, const Build *build, NamedFiles files)
{
    TextList faults = {0};
    FOR_EACH (const NamedFile, file, files) {
        PackageFile expected = {path_join(arena, relative_path(arena, build), file->path),
                                .digest = crypto_digest(arena, file->contents)};
        const char *fault = store_file_fault(arena, package, &expected);
        if (fault)
            LIST_PUSH(arena, &faults, fault);
    }
    return faults;
}

TextList dist_info_check(Arena *arena, const Environment *environment, Builds builds,
                         const Build *build)
{
    Manifest manifest;
    Error ignored;
    if (!environment_is_in_site(environment) ||
        !store_read_manifest(arena, environment, build, &manifest, &ignored))
        return (TextList){0};
    return faults_find(arena, package_path(arena, environment, builds, build), build,
                       files_wanted(arena, &manifest));
}

/* A package with no `python/` gets that folder in the same step. */
static bool files_put(const Store *store, const char *place, NamedFiles files, Error *err)
{
    Arena *arena = store->arena;
    const char *prepared = workspace_path(&store->workspace, os_unique_digits(arena));
    const char *folder = path_join(arena, prepared, path_name(place));
    const char *python = path_parent(arena, place);
    FOR_EACH (NamedFile, file, files)
        file->path = path_join(arena, folder, file->path);
    if (!os_make_folders(folder, err) || !os_replace_files(files.items, files.count, err))
        return false;
    if (os_is_folder(python))
        return workspace_put_folder(&store->workspace, folder, place, err) &&
               os_flush_folder(python, err);
    return os_flush_folder(prepared, err) &&
           workspace_put_folder(&store->workspace, prepared, python, err) &&
           os_flush_folder(path_parent(arena, python), err);
}

static bool dist_info_install(const Store *store, Builds builds, const Build *build, Error *err)
{
    Arena *arena = store->arena;
    const char *package = package_path(arena, store->environment, builds, build);
    Manifest manifest;
    if (is_present(arena, store->environment, builds, build) &&
        !text_list_has(store->rechecked, build->name))
        return true;
    if (!store_read_manifest(arena, store->environment, build, &manifest, err))
        return false;
    NamedFiles files = files_wanted(arena, &manifest);
    return faults_find(arena, package, build, files).count == 0 ||
           files_put(store, path_join(arena, package, relative_path(arena, build)), files, err);
}

bool dist_infos_install(const Store *store, Builds builds, Error *err)
{
    FOR_EACH (BuildRef, build, builds)
        if (environment_is_in_site(store->environment) &&
            !dist_info_install(store, builds, *build, err))
            return fail_while(err, "could not install %s", build_title(store->arena, *build));
    return true;
}
