/* Finds an installed Python package without importing it. */
#include "probe/package.h"

#include "base/path.h"
#include "model/name.h"
#include "os/os.h"
#include "probe/probe.h"
#include "probe/python_ask.h"

#include <string.h>

static bool is_module_file(Arena *arena, const char *file, const char *name)
{
    return text_starts_with(file, name) &&
           text_matches_any(arena, file + strlen(name), ".py .pyc .so .*.so .pyd .*.pyd");
}

/* As `__editable__.torch-2.6.0.pth` and `_torch_editable.pth`, but not `torchvision`'s. */
static bool is_editable_hook(Arena *arena, const char *file, const char *name)
{
    if (!text_ends_with(file, ".pth") || !strstr(file, "editable"))
        return false;
    const char *lower = text_lower(arena, file),
               *sought = text_replace_characters(text_lower(arena, name), ".", '_');
    for (const char *at = lower; (at = strstr(at, sought)); at++)
        if (at > lower && strchr("._", at[-1]) && strchr("._-", at[strlen(sought)]))
            return true;
    return false;
}

/* A folder without `__init__.py` does not count: uninstalling often leaves one behind. */
const char *package_find_in(Arena *arena, ImportFolder *folder, const char *name)
{
    const char *package = path_join(arena, folder->path, text_replace(arena, name, ".", "/"));
    if (os_is_file(path_join(arena, package, "__init__.py")))
        return package;
    if (folder->names.count == 0)
        folder->names = os_folder_names(arena, folder->path);
    const char *parent = path_parent(arena, package), *last = path_name(package);
    TextList files = strchr(name, '.') ? os_folder_names(arena, parent) : folder->names;
    FOR_EACH (Text, file, files)
        if (is_module_file(arena, *file, last))
            return path_join(arena, parent, *file);
    return NULL;
}

/* `inner` is NULL, or a module within `name` that will do in its place. */
static const char *find_on_path(Arena *arena, const Environment *environment, const char *name,
                                const char *inner)
{
    bool editable = false;
    FOR_EACH (Text, path, environment->import_path) {
        ImportFolder folder = {.path = *path};
        const char *found = package_find_in(arena, &folder, name);
        if (!found && inner)
            found = package_find_in(arena, &folder, inner);
        if (found)
            return found;
        FOR_EACH (Text, file, folder.names)
            editable = editable || is_editable_hook(arena, *file, name);
    }
    return editable ? python_ask_for_package(arena, environment->python, name) : NULL;
}

const char *probe_find_package(Arena *arena, const Environment *environment, const char *name)
{
    return find_on_path(arena, environment, name, NULL);
}

bool probe_has_package_of(Arena *arena, const Environment *environment, const char *module)
{
    return find_on_path(arena, environment, name_top_level(arena, module), module) != NULL;
}
