/* Finds an installed Python package without importing it. */
#include "probe/probe.h"

#include "base/path.h"
#include "os/os.h"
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
    const char *lower = text_lower(arena, file), *sought = text_lower(arena, name);
    for (const char *at = lower; (at = strstr(at, sought)); at++)
        if (at > lower && strchr("._", at[-1]) && strchr("._-", at[strlen(sought)]))
            return true;
    return false;
}

/* A folder without `__init__.py` does not count: uninstalling often leaves one behind. */
const char *probe_find_package(Arena *arena, const Environment *environment, const char *name)
{
    bool editable = false;
    FOR_EACH (Text, folder, environment->import_path) {
        const char *package = path_join(arena, *folder, name);
        if (os_is_file(path_join(arena, package, "__init__.py")))
            return package;
        TextList files = os_folder_names(arena, *folder);
        FOR_EACH (Text, file, files) {
            if (is_module_file(arena, *file, name))
                return path_join(arena, *folder, *file);
            editable = editable || is_editable_hook(arena, *file, name);
        }
    }
    return editable ? python_ask_for_package(arena, environment->python, name) : NULL;
}
