/* A Windows venv holds no link to its Python, but a small program that starts it. */
#include "probe/python.h"

#include "base/path.h"
#include "os/os.h"

/* python.org puts the free-threaded build in the same folder as the regular one. */
static bool has_two_builds(Arena *arena, const char *home)
{
    TextList names;
    Error ignored;
    size_t runtimes = 0;
    if (os_list_folder(arena, home, &names, &ignored))
        FOR_EACH (Text, name, names)
            runtimes += text_matches(*name, "python31*.dll") && !text_ends_with(*name, "_d.dll");
    return runtimes > 1;
}

const char *python_behind_launcher(Arena *arena, const char *program)
{
    const char *home = python_venv_setting(arena, program, "home");
    const char *made_by = python_venv_setting(arena, program, "executable");
    const char *name = text_lower(arena, path_name(program));
    if (!home)
        return NULL;
    home = os_absolute_path(arena, home);
    made_by = made_by ? os_absolute_path(arena, made_by) : NULL;
    if (made_by && text_equal(name, "python.exe") && text_equal(path_parent(arena, made_by), home))
        return made_by;
    return has_two_builds(arena, home) ? NULL : path_join(arena, home, name);
}
