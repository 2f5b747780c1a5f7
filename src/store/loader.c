#include "store/loader.h"

#include "base/embedded.h"
#include "base/path.h"
#include "os/os.h"

#define LOADER_PACKAGE "qpkg_loader"
#define FIRST_FILE LOADER_PACKAGE "/__init__.py"

/* src/loader, with the files that make Python load the others last. */
extern const EmbeddedFiles loader_files;

static const char *site_path(Arena *arena, const Environment *environment, const char *path)
{
    return path_join(arena, environment->site_packages, path);
}

/* Relative, so that the environment can be moved. Empty until both folders exist. */
static EmbeddedFile store_pointer(Arena *arena, const Environment *environment)
{
    const char *from = os_real_path(arena, site_path(arena, environment, LOADER_PACKAGE));
    const char *to = os_real_path(arena, environment->store);
    return (EmbeddedFile){LOADER_PACKAGE "/store",
                          bytes_of(from && to ? path_between(arena, from, to) : "")};
}

static bool file_is_current(Arena *arena, const Environment *environment, EmbeddedFile file)
{
    Bytes found;
    Error ignored;
    return os_read_file(arena, site_path(arena, environment, file.path), MIB, &found, &ignored) &&
           bytes_equal(found, file.contents);
}

bool loader_suits(Arena *arena, const Environment *environment, bool is_needed)
{
    if (!environment->site_packages)
        return true;
    if (!is_needed)
        return !os_is_folder(site_path(arena, environment, LOADER_PACKAGE));
    FOR_EACH (const EmbeddedFile, file, loader_files)
        if (!file_is_current(arena, environment, *file))
            return false;
    return file_is_current(arena, environment, store_pointer(arena, environment));
}

/* Those of them that lie in `folder`, and are not current. */
static bool files_install(Arena *arena, const Environment *environment, const char *folder,
                          Error *err)
{
    LIST(OsReplacement) outdated = {0};
    for (size_t i = 0; i <= loader_files.count; i++) {
        EmbeddedFile file = i ? loader_files.items[i - 1] : store_pointer(arena, environment);
        if (text_equal(path_parent(arena, file.path), folder) &&
            !file_is_current(arena, environment, file))
            LIST_PUSH(arena, &outdated,
                      (OsReplacement){site_path(arena, environment, file.path), file.contents});
    }
    return os_replace_files(outdated.items, outdated.count, err);
}

Bytes loader_first_source(void)
{
    FOR_EACH (const EmbeddedFile, file, loader_files)
        if (text_equal(file->path, FIRST_FILE))
            return file->contents;
    return bytes_of("");
}

bool loader_install(Arena *arena, const Environment *environment, Bytecode *bytecode, Error *err)
{
    if (loader_suits(arena, environment, true))
        return true;
    bytecode_begin(bytecode, environment);
    if (!os_make_lasting_folders(site_path(arena, environment, LOADER_PACKAGE), err) ||
        !files_install(arena, environment, LOADER_PACKAGE, err))
        return false;
    /* Before the loader is whole, so that the rerun of a killed install writes this too. */
    bytecode_install(bytecode, site_path(arena, environment, FIRST_FILE));
    return files_install(arena, environment, ".", err);
}

bool loader_remove(Arena *arena, const Environment *environment, Error *err)
{
    if (!environment->site_packages)
        return true;
    bool ok = true;
    for (size_t i = loader_files.count; ok && i-- > 0;)
        ok = os_remove(site_path(arena, environment, loader_files.items[i].path), err);
    return ok && os_remove(site_path(arena, environment, LOADER_PACKAGE), err);
}
