/* Reads the store, which needs no lock. */
#include "store/store.h"

#include "base/path.h"
#include "format/distribution.h"
#include "format/manifest.h"
#include "format/view.h"
#include "wrap/crypto.h"

bool store_has_moved(const Environment *environment)
{
    return environment->successor && os_is_file(environment->successor->view);
}

bool store_read(Arena *arena, const Environment *environment, Generation *current, Error *err)
{
    const char *path = environment->view;
    Bytes bytes;
    *current = (Generation){0};
    /* The history is begun after the first view, so it is looked for first. */
    bool has_history = os_is_file(path_join(arena, environment->store, HISTORY_NAME));
    if (!os_read_file(arena, path, VIEW_SIZE_LIMIT, &bytes, err)) {
        if (err->kind != ERROR_NO_FILE || !has_history)
            return err->kind == ERROR_NO_FILE;
        error_set(err, ERROR_DAMAGED, "it is missing");
    } else if (view_parse(arena, bytes, current, err)) {
        return true;
    }
    if (store_has_moved(environment))
        return store_read(arena, environment->successor, current, err);
    error_hint(err, "run `qpkg doctor --repair`");
    return fail_while(err, "could not read `%s`", path);
}

const char *store_package_path(Arena *arena, const Environment *environment, const Build *build)
{
    return path_join(arena, environment->store, view_package_folder(arena, build));
}

/* It lists the files that the store keeps as the archive has them. */
static bool manifest_read(Arena *arena, const char *folder, Manifest *manifest, Error *err)
{
    Bytes bytes;
    if (!os_read_file(arena, path_join(arena, folder, MANIFEST_NAME), MANIFEST_SIZE_LIMIT, &bytes,
                      err) ||
        !manifest_parse(arena, bytes, manifest, err))
        return false;
    size_t kept = 0;
    FOR_EACH (const PackageFile, file, manifest->files)
        if (!distribution_is_installer_file(arena, file->path))
            manifest->files.items[kept++] = *file;
    manifest->files.count = kept;
    return true;
}

bool store_has_build(Arena *arena, const Environment *environment, const Build *build)
{
    return os_is_file(
        path_join(arena, store_package_path(arena, environment, build), MANIFEST_NAME));
}

bool store_read_manifest(Arena *arena, const Environment *environment, const Build *build,
                         Manifest *manifest, Error *err)
{
    return manifest_read(arena, store_package_path(arena, environment, build), manifest, err);
}

bool store_is_package_folder(Arena *arena, const char *path)
{
    const char *name = view_name_in_folder(arena, path_name(path));
    Manifest manifest;
    Error ignored;
    return name && manifest_read(arena, path, &manifest, &ignored) &&
           text_equal(manifest.build.name, name);
}

const char *store_file_fault(Arena *arena, const char *folder, const PackageFile *file)
{
    Bytes contents;
    Error err;
    const char *path = path_join(arena, folder, file->path);
    if (!os_map_file(path, &contents, &err))
        return text_format(arena, "`%s` %s", file->path,
                           err.kind == ERROR_NO_FILE ? "is missing" : "cannot be read");
    bool is_sound = text_equal(crypto_digest(arena, contents), file->digest);
    os_unmap_file(contents);
    if (is_sound && file->is_executable && os_lacks_run_bit(path))
        return text_format(arena, "`%s` has lost its run bit", file->path);
    return is_sound ? NULL : text_format(arena, "`%s` has changed", file->path);
}

TextList store_check(Arena *arena, const Environment *environment, const Build *build,
                     Manifest *manifest)
{
    const char *folder = store_package_path(arena, environment, build);
    TextList faults = {0};
    Error err;
    if (!manifest_read(arena, folder, manifest, &err)) {
        LIST_PUSH(arena, &faults, text_copy(arena, err.causes[0]));
        return faults;
    }
    FOR_EACH (const PackageFile, file, manifest->files) {
        const char *fault = store_file_fault(arena, folder, file);
        if (fault)
            LIST_PUSH(arena, &faults, fault);
    }
    return faults;
}
