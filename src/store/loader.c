#include "store/loader.h"

#include "base/path.h"
#include "store/recover.h"

#include <string.h>

#define LOADER_PACKAGE "qpkg_loader"
#define POINTER_FILE LOADER_PACKAGE "/store"
#define FIRST_FILE LOADER_PACKAGE "/__init__.py"

/* src/loader, with the files that make Python load the others last. */
extern const NamedFiles loader_files;

/* Those of earlier releases that have other names now. They stay until the loader goes, since a
 * running Python may yet import them. */
#define FORMER_FILES "fingerprint.py hook.py jit.py ties.py view.py"

static const char *site_path(Arena *arena, const Environment *environment, const char *path)
{
    return path_join(arena, environment->site_packages, path);
}

/* The way to the store. Loaders follow it only to one of 0.1. Empty until both folders exist. */
static NamedFile store_pointer(Arena *arena, const Environment *environment)
{
    const char *from = os_real_path(arena, site_path(arena, environment, LOADER_PACKAGE));
    const char *to = os_real_path(arena, environment->store);
    return (NamedFile){POINTER_FILE, bytes_of(from && to ? path_between(arena, from, to) : "")};
}

static bool file_is_current(Arena *arena, const Environment *environment, NamedFile file)
{
    Bytes found = os_file_contents(arena, site_path(arena, environment, file.path), MIB);
    return found.data && bytes_equal(found, file.contents);
}

/* The pointer is written first and removed last, so it marks the loader's folder as qpkg's. */
static bool has_pointer(Arena *arena, const Environment *environment)
{
    return os_is_file(site_path(arena, environment, POINTER_FILE));
}

/* Whether it is there, and some version of qpkg wrote it or nothing is lost with it. */
static bool file_is_own(Arena *arena, const Environment *environment, NamedFile file)
{
    Bytes found = os_file_contents(arena, site_path(arena, environment, file.path), MIB);
    if (found.size == 0)
        return found.data != NULL;
    if (!text_starts_with(file.path, LOADER_PACKAGE "/"))
        return strstr(found.data, LOADER_PACKAGE) != NULL;
    return bytes_equal(found, file.contents) || has_pointer(arena, environment);
}

static bool is_installed(Arena *arena, const Environment *environment)
{
    FOR_EACH (const NamedFile, file, loader_files)
        if (file_is_own(arena, environment, *file))
            return true;
    return has_pointer(arena, environment);
}

/* Where the loader has been installed, such a file may be a damaged one of its own. */
static bool foreign_files_protect(Arena *arena, const Environment *environment, Error *err)
{
    FOR_EACH (const NamedFile, file, loader_files) {
        const char *path = site_path(arena, environment, file->path);
        if (os_look(path).kind == OS_NOTHING || file_is_own(arena, environment, *file))
            continue;
        if (!has_pointer(arena, environment)) {
            error_set(err, ERROR_OTHER, "`%s` is in the way, and qpkg did not write it", path);
            return fail_with_hint(err, "move it away, and run this again");
        }
        if (!recover_keep_copy(arena, path, err))
            return false;
    }
    return true;
}

bool loader_is_current(Arena *arena, const Environment *environment, bool is_needed)
{
    if (!environment->site_packages)
        return true;
    if (!is_needed)
        return !is_installed(arena, environment);
    FOR_EACH (const NamedFile, file, loader_files)
        if (!file_is_current(arena, environment, *file))
            return false;
    return file_is_current(arena, environment, store_pointer(arena, environment));
}

bool loader_is_present(Arena *arena, const Environment *environment)
{
    return !environment->site_packages ||
           (os_is_file(site_path(arena, environment, FIRST_FILE)) &&
            os_is_file(site_path(arena, environment, "qpkg.pth")) &&
            file_is_current(arena, environment, store_pointer(arena, environment)));
}

TextList loader_paths(Arena *arena, const Environment *environment)
{
    TextList paths = {0};
    if (!environment->site_packages || !has_pointer(arena, environment))
        return paths;
    LIST_PUSH(arena, &paths, site_path(arena, environment, LOADER_PACKAGE));
    LIST_PUSH(arena, &paths, site_path(arena, environment, POINTER_FILE));
    FOR_EACH (const NamedFile, file, loader_files)
        if (file_is_own(arena, environment, *file))
            LIST_PUSH(arena, &paths, site_path(arena, environment, file->path));
    return paths;
}

/* Those of them that lie in `folder`, and are not current. */
static bool files_install(Arena *arena, const Environment *environment, const char *folder,
                          Error *err)
{
    NamedFiles outdated = {0};
    for (size_t i = 0; i <= loader_files.count; i++) {
        NamedFile file = i ? loader_files.items[i - 1] : store_pointer(arena, environment);
        if (text_equal(path_parent(arena, file.path), folder) &&
            !file_is_current(arena, environment, file))
            LIST_PUSH(arena, &outdated,
                      (NamedFile){site_path(arena, environment, file.path), file.contents});
    }
    return os_replace_files(outdated.items, outdated.count, err);
}

static void compile_begin(Store *store)
{
    FOR_EACH (const NamedFile, file, loader_files)
        if (text_equal(file->path, FIRST_FILE) && !store->bytecode.is_begun)
            bytecode_begin(&store->bytecode, store->environment->python, file->contents);
}

void loader_prepare(Store *store)
{
    if (!loader_is_current(store->arena, store->environment, true))
        compile_begin(store);
}

bool loader_install(Store *store, Error *err)
{
    Arena *arena = store->arena;
    const Environment *environment = store->environment;
    /* A change that was killed may have written all of it but the bytecode. */
    bool follows_kill = environment->site_packages && store->workspace.found_others;
    if (loader_is_current(arena, environment, true) && !follows_kill)
        return true;
    compile_begin(store);
    if (!foreign_files_protect(arena, environment, err) ||
        !os_make_lasting_folders(site_path(arena, environment, LOADER_PACKAGE), err) ||
        !files_install(arena, environment, LOADER_PACKAGE, err))
        return false;
    bytecode_install(&store->bytecode, site_path(arena, environment, FIRST_FILE));
    return files_install(arena, environment, ".", err);
}

static bool file_remove(const Store *store, const char *relative, Error *err)
{
    return workspace_take(&store->workspace, site_path(store->arena, store->environment, relative),
                          err);
}

static void bytecode_discard(Arena *arena, const char *folder)
{
    Error ignored;
    os_discard_temporary_files(folder);
    TextList names = os_folder_names(arena, folder);
    FOR_EACH (Text, name, names)
        if (text_ends_with(*name, ".pyc"))
            os_discard(path_join(arena, folder, *name));
    os_remove_empty_folder(folder, &ignored);
}

bool loader_remove(const Store *store, Error *err)
{
    Arena *arena = store->arena;
    const Environment *environment = store->environment;
    if (!environment->site_packages)
        return true;
    for (size_t i = loader_files.count; i-- > 0;)
        if (file_is_own(arena, environment, loader_files.items[i]) &&
            !file_remove(store, loader_files.items[i].path, err))
            return false;
    const char *folder = site_path(arena, environment, LOADER_PACKAGE);
    Error ignored;
    if (has_pointer(arena, environment)) {
        TextList former = text_split(arena, FORMER_FILES, ' ');
        FOR_EACH (Text, name, former)
            if (!file_remove(store, path_join(arena, LOADER_PACKAGE, *name), err))
                return false;
        bytecode_discard(arena, path_join(arena, folder, "__pycache__"));
        if (!file_remove(store, POINTER_FILE, err))
            return false;
    }
    os_discard_temporary_files(folder);
    os_remove_empty_folder(folder, &ignored);
    return true;
}
