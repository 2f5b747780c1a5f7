#include "probe/path_file.h"

#include "base/path.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/venv.h"

#include <string.h>

TextList pythonpath_folders(Arena *arena)
{
    TextList folders = {0}, named = os_variable_folders(arena, "PYTHONPATH");
    FOR_EACH (Text, folder, named)
        text_list_add_once(arena, &folders, os_absolute_path(arena, *folder));
    return folders;
}

bool path_file_read(Arena *arena, const char *site, const char *name, TextList *folders)
{
    TextList lines = settings_file_lines(arena, path_join(arena, site, name));
    FOR_EACH (Text, line, lines) {
        if (text_starts_with(*line, "import ") || text_starts_with(*line, "import\t")) {
            if (strstr(*line, "addsitedir") || strstr(*line, "sys.path"))
                return false;
        } else if (**line != '#') {
            if (!text_is_printable(*line))
                return false; /* in the locale's encoding */
            const char *folder = path_is_rooted(*line) ? *line : path_join(arena, site, *line);
            if (os_look(folder).kind != OS_NOTHING)
                text_list_add_once(arena, folders, os_absolute_path(arena, folder));
        }
    }
    return true;
}

bool path_file_is_run(const char *name)
{
    return *name != '.' && text_ends_with(name, ".pth");
}

const char *path_file_naming(Arena *arena, const char *site, const char *folder)
{
    TextList names = os_folder_names(arena, site), folders = {0};
    FOR_EACH (Text, name, names) {
        if (!path_file_is_run(*name))
            continue;
        path_file_read(arena, site, *name, &folders);
        if (text_list_has(folders, folder))
            return *name;
    }
    return NULL;
}
