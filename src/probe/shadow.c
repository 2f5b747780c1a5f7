#include "probe/shadow.h"

#include "base/path.h"
#include "format/view.h"
#include "model/name.h"
#include "os/os.h"
#include "probe/package.h"
#include "probe/path_file.h"

#include <string.h>

#define RECORD_LIMIT (64 * MIB)

static const char *distribution_named(Arena *arena, const char *dist_info)
{
    return text_slice(arena, dist_info, strcspn(dist_info, "-"));
}

/* The distribution in `site` that installed the file, or NULL. */
static const char *distribution_owning(Arena *arena, const char *site, const char *file)
{
    const char *entry = text_format(arena, "\n%s,", path_between(arena, site, file));
    TextList names = os_folder_names(arena, site);
    FOR_EACH (Text, name, names) {
        if (!text_ends_with(*name, ".dist-info"))
            continue;
        const char *path = text_format(arena, "%s/%s/RECORD", site, *name);
        const char *record = os_file_contents(arena, path, RECORD_LIMIT).data;
        if (record && (text_starts_with(record, entry + 1) || strstr(record, entry)))
            return distribution_named(arena, *name);
    }
    return NULL;
}

/* Those of Python's path that come before the folders that the view names, or will name. */
static TextList folders_ahead(Arena *arena, const Environment *environment)
{
    TextList path = environment->import_path;
    size_t after_site = 0;
    for (size_t i = 0; i < path.count; i++) {
        if (path_is_within(path.items[i], environment->store))
            return (TextList){path.items, .count = i};
        if (text_equal(path.items[i], environment->site_packages))
            after_site = i + 1;
    }
    /* A site-packages that did not exist had no place on the path, and none is before these. */
    if (after_site == 0) {
        TextList chosen = pythonpath_folders(arena);
        while (after_site < path.count && text_list_has(chosen, path.items[after_site]))
            after_site++;
    }
    for (; after_site < path.count; after_site++) {
        const char *name =
            path_file_naming(arena, environment->site_packages, path.items[after_site]);
        if (!name || strcmp(name, SITE_VIEW_NAME) > 0)
            break;
    }
    return (TextList){path.items, .count = after_site};
}

static bool is_in_a_store(const char *folder)
{
    return strstr(folder, "/" SITE_STORE_NAME "/" PACKAGES_FOLDER "/") != NULL;
}

/* The loader ranks other environments' packages as their site-packages lie on the path. */
static TextList layers_rank(Arena *arena, const Environment *environment, TextList ahead)
{
    TextList ranked = {0};
    FOR_EACH (Text, folder, ahead) {
        if (!is_in_a_store(*folder))
            LIST_PUSH(arena, &ranked, *folder);
        if (!text_list_has(ranked, environment->site_packages))
            path_file_read(arena, *folder, SITE_VIEW_NAME, &ranked);
    }
    return ranked;
}

/* An editable install owns no module, but the `.pth` file that names its folder. */
static Shadow shadow_describe(Arena *arena, const char *site, const char *folder,
                              const char *module, const char *found)
{
    const char *file = os_is_folder(found) ? path_join(arena, found, "__init__.py") : found;
    const char *owner = distribution_owning(arena, folder, file);
    const char *path_file = owner ? NULL : path_file_naming(arena, site, folder);
    if (path_file)
        owner = distribution_owning(arena, site, path_join(arena, site, path_file));
    return (Shadow){module,
                    file,
                    folder,
                    owner,
                    path_file ? site : folder,
                    text_list_has(pythonpath_folders(arena), folder),
                    is_in_a_store(folder)};
}

/* A module's file outranks a namespace package of its name, wherever on the path it lies. */
static void namespace_shadows_add(Arena *arena, const Environment *environment, TextList modules,
                                  Shadows *shadows)
{
    FOR_EACH (Text, module, modules) {
        for (const char *dot = *module; (dot = strchr(dot + 1, '.'));) {
            const char *name = text_slice(arena, *module, (size_t)(dot - *module));
            const char *found = NULL;
            ImportFolder folder = {0};
            for (size_t i = 0; !found && i < environment->import_path.count; i++) {
                folder = (ImportFolder){.path = environment->import_path.items[i]};
                found = package_find_in(arena, &folder, name);
            }
            if (found && os_is_file(found))
                LIST_PUSH(arena, shadows,
                          shadow_describe(arena, environment->site_packages, folder.path, *module,
                                          found));
        }
    }
}

Shadows shadows_find(Arena *arena, const Environment *environment, TextList modules)
{
    Shadows shadows = {0};
    TextList ahead = layers_rank(arena, environment, folders_ahead(arena, environment));
    FOR_EACH (Text, path, ahead) {
        ImportFolder folder = {.path = *path};
        FOR_EACH (Text, module, modules) {
            const char *found = package_find_in(arena, &folder, *module);
            if (found && !LIST_FIND(shadows, Shadow, name, *module))
                LIST_PUSH(
                    arena, &shadows,
                    shadow_describe(arena, environment->site_packages, *path, *module, found));
        }
    }
    namespace_shadows_add(arena, environment, modules, &shadows);
    return shadows;
}

Shadows shadows_find_metadata(Arena *arena, const Environment *environment, TextList packages)
{
    Shadows shadows = {0};
    TextList ahead = folders_ahead(arena, environment);
    FOR_EACH (Text, folder, ahead) {
        TextList entries = is_in_a_store(*folder) ? (TextList){0} : os_folder_names(arena, *folder);
        FOR_EACH (Text, entry, entries) {
            if (!text_ends_with(*entry, ".dist-info"))
                continue;
            const char *package = name_fold(arena, distribution_named(arena, *entry));
            if (text_list_has(packages, package) && !LIST_FIND(shadows, Shadow, name, package))
                LIST_PUSH(arena, &shadows,
                          (Shadow){package, path_join(arena, *folder, *entry), *folder, package,
                                   *folder, text_list_has(pythonpath_folders(arena), *folder),
                                   .is_from_qpkg = false});
        }
    }
    return shadows;
}
