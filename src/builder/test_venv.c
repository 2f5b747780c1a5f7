#include "builder/test_venv.h"

#include "base/path.h"
#include "builder/python_packages.h"
#include "format/manifest.h"
#include "store/store.h"
#include "wrap/crypto.h"

extern const NamedFiles guard_files;

static bool files_copy(Arena *arena, const BuildResult *result, const char *folder, Error *err)
{
    FOR_EACH (const PackageFile, file, result->manifest.files) {
        const char *from = path_join(arena, result->folder, file->path);
        const char *to = path_join(arena, folder, file->path);
        if (!os_copy_file_with_folders(arena, from, to, err) ||
            (file->is_executable && !os_make_executable(to, err)))
            return false;
    }
    return true;
}

static bool build_commit(Store *store, void *state, Error *err)
{
    Generation goal = {.number = 1};
    LIST_PUSH(store->arena, &goal.builds, state);
    return store_commit(store, &goal, err);
}

/* By its name, its `.pth` file runs last. */
static bool guard_install(const BuildJob *job, const Build *build, const Environment *venv,
                          Error *err)
{
    Arena *arena = job->arena;
    const char *settings = text_format(
        arena, "%s\n%s/python\n%s", path_join(arena, job->recipe_folder, job->recipe.test),
        store_package_path(arena, venv, build), text_join(arena, build->provides.modules, "\n"));
    NamedFile files[] = {{"qpkg-guard.txt", bytes_of(settings)},
                         {"watching.pth", bytes_of("import qpkg_guard; qpkg_guard.start()\n")}};
    return os_create_files(arena, venv->site_packages, guard_files, err) &&
           os_create_files(arena, venv->site_packages, (NamedFiles){files, COUNT_OF(files), 0},
                           err);
}

/* There is no archive yet, so the manifest's digest names the package's folder. */
static bool package_install(const BuildJob *job, const BuildResult *result, const Environment *venv,
                            Error *err)
{
    Arena *arena = job->arena;
    Bytes manifest = manifest_print(arena, &result->manifest);
    Build build = result->manifest.build;
    build.hashes = (ArchiveHashes){manifest.size, .digest = crypto_digest(arena, manifest)};
    const char *folder = store_package_path(arena, venv, &build);
    if (!files_copy(arena, result, folder, err) ||
        !os_create_file_with_folders(arena, path_join(arena, folder, MANIFEST_NAME), manifest, err))
        return false;
    Store store = store_make(arena, venv, job->events);
    bool ok = store_change(&store, build_commit, &build, err);
    store_release(&store);
    return ok && guard_install(job, &build, venv, err);
}

bool test_venv_make(const BuildJob *job, const BuildResult *result, const Environment *below,
                    Environment *venv, Error *err)
{
    return (python_packages_overlay(job, below, path_join(job->arena, job->work, "tested"), venv,
                                    err) &&
            package_install(job, result, venv, err)) ||
           fail_while(err, "could not install it for its test");
}

TextList test_venv_refusals(Arena *arena, const Environment *venv)
{
    Bytes text = os_file_contents(arena, path_join(arena, venv->site_packages, "qpkg-refusals.txt"),
                                  64 * MIB);
    TextList lines = text_split(arena, text.data ? text.data : "", '\n'), reasons = {0};
    FOR_EACH (Text, line, lines)
        text_list_add_once(arena, &reasons, *line);
    return reasons;
}
