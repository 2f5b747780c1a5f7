#include "store/assembly.h"

#include "base/path.h"
#include "format/view.h"
#include "store/stage.h"

#include <string.h>

/* In an application's folder: the package folder that it is a copy of. */
#define ORIGIN_NAME ".qpkg-origin"

typedef struct {
    const char *folder; /* relative to the store */
    const char *prefix; /* of the package's paths that it holds */
    const char *origin; /* NULL where the folder's name says that */
} Assembly;

typedef LIST(Assembly) Assemblies;

typedef struct {
    PackageFile file;
    const char *source;
} Part;

typedef LIST(Part) Parts;

static Assemblies assemblies_of(Arena *arena, Builds builds, const Build *build)
{
    Assemblies assemblies = {0};
    const char *in_use = view_folder_in_use(arena, builds, build);
    if (build->borrows.count)
        LIST_PUSH(arena, &assemblies, (Assembly){in_use, "", NULL});
    FOR_EACH (Text, name, build->provides.applications) {
        const char *folder = path_join(arena, APPLICATIONS_FOLDER, *name);
        LIST_PUSH(arena, &assemblies,
                  (Assembly){folder, text_format(arena, "%s/", folder), in_use});
    }
    return assemblies;
}

static bool assembly_suits(Arena *arena, const Environment *environment, const Assembly *assembly)
{
    const char *folder = path_join(arena, environment->store, assembly->folder);
    Bytes origin;
    Error ignored;
    if (!assembly->origin)
        return os_is_folder(folder);
    return os_read_file(arena, path_join(arena, folder, ORIGIN_NAME), KIB, &origin, &ignored) &&
           text_equal(origin.data, assembly->origin);
}

TextList assemblies_left_over(Arena *arena, const Environment *environment, Builds builds)
{
    TextList names = {0}, left = {0};
    Error ignored;
    os_list_folder(arena, path_join(arena, environment->store, APPLICATIONS_FOLDER), &names,
                   &ignored);
    FOR_EACH (Text, name, names) {
        const char *folder = path_join(arena, APPLICATIONS_FOLDER, *name);
        bool is_provided = false;
        FOR_EACH (BuildRef, build, builds)
            is_provided = is_provided || text_list_has((*build)->provides.applications, *name);
        if (!is_provided)
            LIST_PUSH(arena, &left, folder);
    }
    return left;
}

bool assemblies_suit(Arena *arena, const Environment *environment, Builds builds)
{
    FOR_EACH (BuildRef, build, builds) {
        Assemblies assemblies = assemblies_of(arena, builds, *build);
        FOR_EACH (const Assembly, assembly, assemblies)
            if (!assembly_suits(arena, environment, assembly))
                return false;
    }
    return assemblies_left_over(arena, environment, builds).count == 0;
}

static const Part *part_find(Parts parts, const char *path)
{
    FOR_EACH (const Part, part, parts)
        if (text_equal(part->file.path, path))
            return part;
    return NULL;
}

static bool files_list(Arena *arena, const Environment *environment, const Build *build,
                       Parts *parts, Error *err)
{
    const char *folder = store_package_path(arena, environment, build);
    Manifest manifest;
    *parts = (Parts){0};
    if (!store_read_manifest(arena, environment, build, &manifest, err))
        return false;
    FOR_EACH (const PackageFile, file, manifest.files)
        LIST_PUSH(arena, parts, (Part){*file, path_join(arena, folder, file->path)});
    return true;
}

/* All that a package lends comes along, since its libraries may need each other. */
static bool loan_add(Arena *arena, const Build *lender, Parts files, const char *folder,
                     Parts *parts, Error *err)
{
    FOR_EACH (const Part, file, files) {
        if (!package_file_is_lent(file->file.path))
            continue;
        Part part = *file;
        part.file.path = path_join(arena, folder, path_name(file->file.path));
        const Part *earlier = part_find(*parts, part.file.path);
        if (earlier && !text_equal(earlier->file.digest, part.file.digest))
            return fail(err, "it has another `%s` than %s lends it", part.file.path,
                        build_title(arena, lender));
        if (!earlier)
            LIST_PUSH(arena, parts, part);
    }
    return true;
}

static bool loans_add(Arena *arena, const Environment *environment, Builds builds,
                      const Build *build, Parts *parts, Error *err)
{
    Builds lenders = builds_needed_by(arena, builds, build);
    FOR_EACH (BuildRef, lender, lenders) {
        Parts files;
        if (!files_list(arena, environment, *lender, &files, err))
            return false;
        FOR_EACH (Text, path, build->borrows)
            if (!loan_add(arena, *lender, files, path_parent(arena, *path), parts, err))
                return false;
    }
    FOR_EACH (Text, path, build->borrows)
        if (!part_find(*parts, *path))
            return fail(err, "it needs `%s`, and no package that it depends on has that in `lib/`",
                        path_name(*path));
    return true;
}

/* With paths from the assembly's folder. */
static bool parts_list(Arena *arena, const Environment *environment, Builds builds,
                       const Build *build, const Assembly *assembly, Parts *parts, Error *err)
{
    Parts all;
    *parts = (Parts){0};
    if (!files_list(arena, environment, build, &all, err))
        return false;
    if (build->borrows.count && !loans_add(arena, environment, builds, build, &all, err))
        return fail_with_hint(err, "send its publisher this message");
    FOR_EACH (Part, part, all) {
        if (text_starts_with(part->file.path, assembly->prefix)) {
            part->file.path += strlen(assembly->prefix);
            LIST_PUSH(arena, parts, *part);
        }
    }
    return true;
}

TextList assemblies_check(Arena *arena, const Environment *environment, Builds builds,
                          const Build *build)
{
    Assemblies assemblies = assemblies_of(arena, builds, build);
    TextList faults = {0};
    FOR_EACH (const Assembly, assembly, assemblies) {
        Parts parts;
        Error err;
        if (!parts_list(arena, environment, builds, build, assembly, &parts, &err))
            LIST_PUSH(arena, &faults, text_copy(arena, err.causes[0]));
        FOR_EACH (Part, part, parts) {
            part->file.path = path_join(arena, assembly->folder, part->file.path);
            const char *fault = store_file_fault(arena, environment->store, &part->file);
            if (fault)
                LIST_PUSH(arena, &faults, fault);
        }
    }
    return faults;
}

/* An application gets copies, since Mix tells a change by a file's time. */
static bool assembly_make(Arena *arena, const Assembly *assembly, Parts parts, const char *folder,
                          Error *err)
{
    TextList folders = {0};
    FOR_EACH (const Part, part, parts) {
        const char *path = path_join(arena, folder, part->file.path);
        if (!stage_make_folders(arena, path_parent(arena, path), &folders, err))
            return false;
        if ((assembly->origin || !os_share_file(part->source, path)) &&
            !os_copy_file(part->source, path, err))
            return false;
    }
    bool ok = stage_make_folders(arena, folder, &folders, err) &&
              (!assembly->origin || os_create_file(path_join(arena, folder, ORIGIN_NAME),
                                                   bytes_of(assembly->origin), OS_SHARED, err));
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

static bool is_renewed(const Store *store, Builds builds, const Build *build)
{
    Builds lenders =
        build->borrows.count ? builds_needed_by(store->arena, builds, build) : (Builds){0};
    FOR_EACH (BuildRef, lender, lenders)
        if (text_list_has(store->renewed, (*lender)->name))
            return true;
    return text_list_has(store->renewed, build->name);
}

bool assemblies_stage(const Store *store, Builds builds, const char *staging, TextList *made,
                      Error *err)
{
    Arena *arena = store->arena;
    FOR_EACH (BuildRef, build, builds) {
        Assemblies assemblies = assemblies_of(arena, builds, *build);
        FOR_EACH (const Assembly, assembly, assemblies) {
            Parts parts;
            if (!is_renewed(store, builds, *build) &&
                assembly_suits(arena, store->environment, assembly))
                continue;
            if (assembly->origin &&
                os_is_folder(path_join(arena, store->environment->store, assembly->folder)))
                next_second_await();
            if (!parts_list(arena, store->environment, builds, *build, assembly, &parts, err) ||
                !assembly_make(arena, assembly, parts, path_join(arena, staging, assembly->folder),
                               err))
                return fail_while(err, "could not install %s", build_title(arena, *build));
            LIST_PUSH(arena, made, assembly->folder);
        }
    }
    return made->count == 0 || os_flush_folder(staging, err);
}
