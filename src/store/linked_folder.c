#include "store/linked_folder.h"

#include "base/path.h"
#include "format/view.h"
#include "store/folder_writer.h"
#include "store/inventory.h"
#include "store/pinned_folders.h"

#include <string.h>

/* In a folder of `beam/` or `current/`: the package folder that it is a copy of. */
#define ORIGIN_NAME ".qpkg-origin"

typedef struct {
    const char *folder; /* relative to the store */
    const char *prefix; /* of the package's paths that it holds */
    const char *origin; /* NULL where the folder's name says that */
    bool is_application;
} LinkedFolder;

typedef LIST(LinkedFolder) LinkedFolders;

typedef struct {
    PackageFile file;
    const char *source;
} LinkedFile;

typedef LIST(LinkedFile) LinkedFiles;

static const char *origin_read(Arena *arena, const Environment *environment, const char *folder)
{
    const char *path = text_format(arena, "%s/%s/" ORIGIN_NAME, environment->store, folder);
    return os_file_contents(arena, path, KIB).data;
}

static bool is_library_folder(const char *folder)
{
    return text_starts_with(folder, LIBRARIES_FOLDER);
}

/* Either of its folders tells, so that damage to one does not cost the other. */
static bool has_library(Arena *arena, const Environment *environment, const Build *build)
{
    const char *origin =
        origin_read(arena, environment, path_join(arena, LIBRARIES_FOLDER, build->name));
    return (origin && text_starts_with(origin, view_package_folder(arena, build))) ||
           os_is_folder(path_join(arena, store_package_path(arena, environment, build), "lib"));
}

static LinkedFolder library_folder(Arena *arena, Builds builds, const Build *build)
{
    return (LinkedFolder){path_join(arena, LIBRARIES_FOLDER, build->name), "",
                          .origin = view_folder_in_use(arena, builds, build)};
}

static LinkedFolders linked_folders_of(Arena *arena, const Environment *environment, Builds builds,
                                       const Build *build)
{
    LinkedFolders linked_folders = {0};
    const char *in_use = view_folder_in_use(arena, builds, build);
    if (build->borrows.count)
        LIST_PUSH(arena, &linked_folders, (LinkedFolder){in_use, .prefix = ""});
    if (has_library(arena, environment, build))
        LIST_PUSH(arena, &linked_folders, library_folder(arena, builds, build));
    FOR_EACH (Text, name, build->provides.applications) {
        const char *folder = path_join(arena, APPLICATIONS_FOLDER, *name);
        LIST_PUSH(arena, &linked_folders,
                  (LinkedFolder){folder, text_format(arena, "%s/", folder), in_use, true});
    }
    return linked_folders;
}

static bool linked_folder_is_current(Arena *arena, const Environment *environment,
                                     const LinkedFolder *linked)
{
    const char *path = path_join(arena, environment->store, linked->folder);
    if (is_library_folder(linked->folder) && !os_is_file(path_join(arena, path, INVENTORY_NAME)))
        return false;
    return linked->origin
               ? text_equal(origin_read(arena, environment, linked->folder), linked->origin)
               : os_is_folder(path);
}

const char *linked_folders_public_path(Arena *arena, const Environment *environment, Builds builds,
                                       const Build *build)
{
    LinkedFolder library = library_folder(arena, builds, build);
    return path_join(arena, environment->store,
                     linked_folder_is_current(arena, environment, &library) ? library.folder
                                                                            : library.origin);
}

bool linked_folders_lack_library(Arena *arena, const Environment *environment, Builds builds,
                                 const Build *build)
{
    LinkedFolder library = library_folder(arena, builds, build);
    return has_library(arena, environment, build) &&
           !linked_folder_is_current(arena, environment, &library);
}

/* A user's copy of such a folder names an origin too, but one that has no folder of that name. */
static bool is_own_folder(Arena *arena, const Environment *environment, Builds installed,
                          const char *folder)
{
    const char *store = environment->store, *origin = origin_read(arena, environment, folder);
    if (is_library_folder(folder))
        return inventory_is_own(arena, path_join(arena, store, folder)) ||
               (origin && text_equal(view_name_in_folder(
                                         arena, view_without_lenders(arena, path_name(origin))),
                                     path_name(folder)));
    FOR_EACH (BuildRef, build, installed)
        if (text_list_has((*build)->provides.applications, path_name(folder)))
            return true;
    return origin && os_is_folder(text_format(arena, "%s/%s/%s", store, origin, folder));
}

static TextList left_over_find(Arena *arena, const Environment *environment, Builds installed,
                               Builds builds)
{
    TextList parents = TEXT_LIST(APPLICATIONS_FOLDER, LIBRARIES_FOLDER), wanted = {0}, left = {0};
    FOR_EACH (BuildRef, build, builds) {
        LinkedFolders linked_folders = linked_folders_of(arena, environment, builds, *build);
        FOR_EACH (const LinkedFolder, linked, linked_folders)
            LIST_PUSH(arena, &wanted, linked->folder);
    }
    FOR_EACH (Text, parent, parents) {
        TextList names = os_folder_names(arena, path_join(arena, environment->store, *parent));
        FOR_EACH (Text, name, names) {
            const char *folder = path_join(arena, *parent, *name);
            if (!text_list_has(wanted, folder) &&
                is_own_folder(arena, environment, installed, folder))
                LIST_PUSH(arena, &left, folder);
        }
    }
    return left;
}

bool linked_folders_left_over(const Store *store, Builds builds, TextList *folders, Error *err)
{
    Arena *arena = store->arena;
    *folders = left_over_find(arena, store->environment, store->current.builds, builds);
    FOR_EACH (Text, folder, *folders)
        if (is_library_folder(*folder) &&
            !inventory_check(arena, store_path(store, *folder), TEXT_LIST(ORIGIN_NAME), err))
            return false;
    return true;
}

/* qpkg 0.1 made no folder in `current/`, and its environments are not damaged for that. */
static bool is_expected(Arena *arena, const Environment *environment, const LinkedFolder *linked)
{
    return !is_library_folder(linked->folder) ||
           os_is_file(path_join(arena, environment->store, PINNED_FOLDERS_NAME));
}

bool linked_folders_are_current(Arena *arena, const Environment *environment, Builds builds)
{
    FOR_EACH (BuildRef, build, builds) {
        LinkedFolders linked_folders = linked_folders_of(arena, environment, builds, *build);
        FOR_EACH (const LinkedFolder, linked, linked_folders)
            if (is_expected(arena, environment, linked) &&
                !linked_folder_is_current(arena, environment, linked))
                return false;
    }
    return left_over_find(arena, environment, builds, builds).count == 0;
}

static const LinkedFile *file_find(LinkedFiles files, const char *path)
{
    FOR_EACH (const LinkedFile, entry, files)
        if (text_equal(entry->file.path, path))
            return entry;
    return NULL;
}

static bool package_files_list(Arena *arena, const Environment *environment, const Build *build,
                               LinkedFiles *files, Error *err)
{
    const char *folder = store_package_path(arena, environment, build);
    Manifest manifest;
    *files = (LinkedFiles){0};
    if (!store_read_manifest(arena, environment, build, &manifest, err))
        return false;
    FOR_EACH (const PackageFile, file, manifest.files)
        LIST_PUSH(arena, files, (LinkedFile){*file, path_join(arena, folder, file->path)});
    return true;
}

/* All that a package lends comes along, since its libraries may need each other. */
static bool lent_files_add(Arena *arena, const Build *lender, LinkedFiles lent, const char *folder,
                           LinkedFiles *files, Error *err)
{
    FOR_EACH (const LinkedFile, file, lent) {
        if (!package_file_is_lent(file->file.path))
            continue;
        LinkedFile entry = *file;
        entry.file.path = path_join(arena, folder, path_name(file->file.path));
        const LinkedFile *earlier = file_find(*files, entry.file.path);
        if (earlier && !text_equal(earlier->file.digest, entry.file.digest))
            return fail(err, "it has another `%s` than %s lends it", entry.file.path,
                        build_title(arena, lender));
        if (!earlier)
            LIST_PUSH(arena, files, entry);
    }
    return true;
}

static bool borrowed_files_add(Arena *arena, const Environment *environment, Builds builds,
                               const Build *build, LinkedFiles *files, Error *err)
{
    Builds lenders = builds_needed_by(arena, builds, build);
    FOR_EACH (BuildRef, lender, lenders) {
        LinkedFiles lent;
        if (!package_files_list(arena, environment, *lender, &lent, err))
            return false;
        FOR_EACH (Text, path, build->borrows)
            if (!lent_files_add(arena, *lender, lent, path_parent(arena, *path), files, err))
                return false;
    }
    FOR_EACH (Text, path, build->borrows)
        if (!file_find(*files, *path))
            return fail(err, "it needs `%s`, and no package that it depends on has that in `lib/`",
                        path_name(*path));
    return true;
}

/* With paths from the linked folder. */
static bool linked_files_list(Arena *arena, const Environment *environment, Builds builds,
                              const Build *build, const LinkedFolder *linked, LinkedFiles *files,
                              Error *err)
{
    LinkedFiles all;
    *files = (LinkedFiles){0};
    if (!package_files_list(arena, environment, build, &all, err))
        return false;
    if (build->borrows.count && !borrowed_files_add(arena, environment, builds, build, &all, err))
        return fail_with_hint(err, "send its publisher this message");
    FOR_EACH (LinkedFile, entry, all) {
        if (text_starts_with(entry->file.path, linked->prefix)) {
            entry->file.path += strlen(linked->prefix);
            LIST_PUSH(arena, files, *entry);
        }
    }
    return true;
}

static void linked_folder_check(Arena *arena, const Environment *environment, Builds builds,
                                const Build *build, const LinkedFolder *linked, TextList *faults)
{
    LinkedFiles files;
    Error err;
    if (!linked_files_list(arena, environment, builds, build, linked, &files, &err))
        LIST_PUSH(arena, faults, text_copy(arena, err.causes[0]));
    FOR_EACH (LinkedFile, entry, files) {
        entry->file.path = path_join(arena, linked->folder, entry->file.path);
        const char *fault = store_file_fault(arena, environment->store, &entry->file);
        if (fault)
            LIST_PUSH(arena, faults, fault);
    }
    if (faults->count == 0 && !linked_folder_is_current(arena, environment, linked))
        LIST_PUSH(arena, faults,
                  text_format(arena, "`%s` lacks qpkg's record of what it holds", linked->folder));
}

TextList linked_folders_check(Arena *arena, const Environment *environment, Builds builds,
                              const Build *build)
{
    LinkedFolders linked_folders = linked_folders_of(arena, environment, builds, build);
    TextList faults = {0};
    FOR_EACH (const LinkedFolder, linked, linked_folders)
        if (is_expected(arena, environment, linked))
            linked_folder_check(arena, environment, builds, build, linked, &faults);
    return faults;
}

static TextList paths_of(Arena *arena, LinkedFiles files)
{
    TextList paths = {0};
    LIST_PUSH(arena, &paths, ORIGIN_NAME);
    FOR_EACH (const LinkedFile, entry, files)
        LIST_PUSH(arena, &paths, entry->file.path);
    return paths;
}

/* Mix and make tell a change by a file's time, and a hard link would bring an old one back. */
static bool must_copy(Arena *arena, const LinkedFolder *linked, const char *path)
{
    if (!is_library_folder(linked->folder))
        return linked->is_application;
    return text_matches_any(arena, path, "include/* *.h *.hh *.hpp *.hxx *.cuh *.a *.lib");
}

static bool file_copy(const LinkedFile *entry, const char *path, Error *err)
{
    return os_copy_file(entry->source, path, err) &&
           (!entry->file.is_executable || os_make_executable(path, err));
}

static bool linked_folder_make(const Store *store, const LinkedFolder *linked, LinkedFiles files,
                               const char *folder, Error *err)
{
    Arena *arena = store->arena;
    TextList folders = {0};
    FOR_EACH (const LinkedFile, entry, files) {
        const char *path = path_join(arena, folder, entry->file.path);
        if (!folders_make_noted(arena, path_parent(arena, path), &folders, err))
            return false;
        if ((must_copy(arena, linked, entry->file.path) ||
             !package_cache_share_file(store->cache, entry->source, path)) &&
            !file_copy(entry, path, err))
            return false;
    }
    bool ok = folders_make_noted(arena, folder, &folders, err) &&
              (!linked->origin || os_create_file(path_join(arena, folder, ORIGIN_NAME),
                                                 bytes_of(linked->origin), OS_SHARED, err));
    if (is_library_folder(linked->folder))
        ok = ok &&
             inventory_write(arena, folder, path_name(linked->folder), paths_of(arena, files), err);
    FOR_EACH (Text, path, folders)
        ok = ok && os_flush_folder(*path, err);
    return ok;
}

/* Mix counts whole seconds, and misses a change made in the one in which it last compiled. */
static void next_second_await(void)
{
    int64_t start = os_now();
    for (int waits = 0; waits < 50 && os_now() == start; waits++)
        os_sleep(20);
}

static bool is_rechecked(const Store *store, Builds builds, const Build *build)
{
    Builds lenders =
        build->borrows.count ? builds_needed_by(store->arena, builds, build) : (Builds){0};
    FOR_EACH (BuildRef, lender, lenders)
        if (text_list_has(store->rechecked, (*lender)->name))
            return true;
    return text_list_has(store->rechecked, build->name);
}

static bool must_make(const Store *store, Builds builds, const Build *build,
                      const LinkedFolder *linked)
{
    TextList faults = {0};
    if (!linked_folder_is_current(store->arena, store->environment, linked))
        return true;
    if (is_rechecked(store, builds, build))
        linked_folder_check(store->arena, store->environment, builds, build, linked, &faults);
    return faults.count > 0;
}

static bool fail_in_the_way(const char *path, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` is in the way, and qpkg did not make it", path);
    return fail_with_hint(err, "move it away, and run this again");
}

static bool place_prepare(const Store *store, const LinkedFolder *linked, LinkedFiles files,
                          Error *err)
{
    Arena *arena = store->arena;
    const char *place = store_path(store, linked->folder);
    if (is_library_folder(linked->folder) && os_is_link(arena, store_path(store, LIBRARIES_FOLDER)))
        return fail_in_the_way(store_path(store, LIBRARIES_FOLDER), err);
    if (!linked->origin || os_look(place).kind == OS_NOTHING)
        return os_make_lasting_folders(path_parent(arena, place), err);
    if (!origin_read(arena, store->environment, linked->folder) &&
        !is_own_folder(arena, store->environment, store->current.builds, linked->folder))
        return fail_in_the_way(place, err);
    if (!linked->is_application)
        return inventory_check(arena, place, paths_of(arena, files), err);
    next_second_await();
    return true;
}

/* Before an installed package gets its first folder in `current/`. */
static bool old_folders_pin(const Store *store, TextList made, Error *err)
{
    Builds installed = store->current.builds;
    TextList linked = {0};
    bool makes_library = false;
    FOR_EACH (Text, folder, made) {
        if (!is_library_folder(*folder))
            continue;
        const Build *build = builds_find(installed, path_name(*folder));
        if (build && !os_is_folder(store_path(store, *folder)))
            LIST_PUSH(store->arena, &linked, view_folder_in_use(store->arena, installed, build));
        makes_library = true;
    }
    return !makes_library || pinned_folders_record(store, linked, err);
}

bool linked_folders_stage(const Store *store, Builds builds, TextList *made, Error *err)
{
    Arena *arena = store->arena;
    FOR_EACH (BuildRef, build, builds) {
        LinkedFolders linked_folders = linked_folders_of(arena, store->environment, builds, *build);
        FOR_EACH (const LinkedFolder, linked, linked_folders) {
            const char *folder = workspace_path(&store->workspace, linked->folder);
            LinkedFiles files;
            if (!must_make(store, builds, *build, linked))
                continue;
            if (!linked_files_list(arena, store->environment, builds, *build, linked, &files,
                                   err) ||
                !place_prepare(store, linked, files, err) ||
                !linked_folder_make(store, linked, files, folder, err))
                return fail_while(err, "could not install %s", build_title(arena, *build));
            LIST_PUSH(arena, made, linked->folder);
        }
    }
    return old_folders_pin(store, *made, err);
}
