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

/* qpkg's, and any that the archive brought. With paths from the package's folder. */
static TextList folders_list(Arena *arena, const char *package)
{
    TextList names = os_folder_names(arena, path_join(arena, package, "python")), folders = {0};
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, "python", *name);
        if (text_ends_with(folder, ".dist-info") && os_is_folder(path_join(arena, package, folder)))
            LIST_PUSH(arena, &folders, folder);
    }
    return folders;
}

static bool has_file(Arena *arena, const char *package, const char *folder, const char *name)
{
    return os_is_file(path_join(arena, package, path_join(arena, folder, name)));
}

static bool is_present(Arena *arena, const Environment *environment, Builds builds,
                       const Build *build)
{
    const char *package = package_path(arena, environment, builds, build);
    TextList folders = folders_list(arena, package);
    bool has_own = false;
    FOR_EACH (Text, folder, folders) {
        if (has_file(arena, package, *folder, "RECORD") ||
            !has_file(arena, package, *folder, "direct_url.json"))
            return false;
        has_own = has_own || distribution_is_folder_of(arena, path_name(*folder), build->name);
    }
    return has_own;
}

bool dist_infos_are_present(Arena *arena, const Environment *environment, Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        if (environment_is_in_site(environment) && !is_present(arena, environment, builds, *build))
            return false;
    return true;
}

/* None where the archive has its own metadata, or other files in that place. */
static NamedFiles files_wanted(Arena *arena, const Manifest *manifest)
{
    const char *folder = text_lower(arena, relative_path(arena, &manifest->build));
    if (distribution_own_metadata(arena, manifest))
        return (NamedFiles){0};
    FOR_EACH (const PackageFile, file, manifest->files) {
        const char *path = text_lower(arena, file->path);
        if (path_is_within(path, folder) || path_is_within(folder, path))
            return (NamedFiles){0};
    }
    NamedFiles files = distribution_files(arena, manifest, true);
    NamedFiles more = distribution_installer_files(arena, &manifest->build);
    FOR_EACH (const NamedFile, file, more)
        LIST_PUSH(arena, &files, *file);
    return files;
}

static TextList faults_find(Arena *arena, const char *package, const char *folder, NamedFiles files)
{
    TextList faults = {0};
    FOR_EACH (const NamedFile, file, files) {
        PackageFile expected = {path_join(arena, folder, file->path),
                                .digest = crypto_digest(arena, file->contents)};
        const char *fault = store_file_fault(arena, package, &expected);
        if (fault)
            LIST_PUSH(arena, &faults, fault);
    }
    return faults;
}

static TextList installer_faults_find(Arena *arena, const char *package, const char *folder,
                                      const Build *build)
{
    TextList faults =
        faults_find(arena, package, folder, distribution_installer_files(arena, build));
    if (has_file(arena, package, folder, "RECORD"))
        LIST_PUSH(arena, &faults, text_format(arena, "`%s/RECORD` lets pip delete it", folder));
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
    const char *package = package_path(arena, environment, builds, build);
    TextList folders = folders_list(arena, package);
    TextList faults =
        faults_find(arena, package, relative_path(arena, build), files_wanted(arena, &manifest));
    for (size_t i = 0; i < folders.count && faults.count == 0; i++)
        faults = installer_faults_find(arena, package, folders.items[i], build);
    return faults;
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

static bool installer_files_put(Arena *arena, const char *place, const Build *build, Error *err)
{
    NamedFiles files = distribution_installer_files(arena, build);
    FOR_EACH (NamedFile, file, files)
        file->path = path_join(arena, place, file->path);
    return os_remove(path_join(arena, place, "RECORD"), err) &&
           os_replace_files(files.items, files.count, err);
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
    const char *own = relative_path(arena, build);
    if (faults_find(arena, package, own, files).count &&
        !files_put(store, path_join(arena, package, own), files, err))
        return false;
    TextList folders = folders_list(arena, package);
    FOR_EACH (Text, folder, folders)
        if (installer_faults_find(arena, package, *folder, build).count &&
            !installer_files_put(arena, path_join(arena, package, *folder), build, err))
            return false;
    return true;
}

bool dist_infos_install(const Store *store, Builds builds, Error *err)
{
    FOR_EACH (BuildRef, build, builds)
        if (environment_is_in_site(store->environment) &&
            !dist_info_install(store, builds, *build, err))
            return fail_while(err, "could not install %s", build_title(store->arena, *build));
    return true;
}
