/* Where Python's files lie. A venv has its programs in `Scripts`; conda and python.org have them in
 * the prefix itself. */
#include "os/machine.h"

#include "base/path.h"
#include "os/os.h"

/* python.org's installer leaves only its launcher on PATH, unless it is told otherwise. */
TextList os_python_names(Arena *arena)
{
    return text_split(arena, "python python3 py", ' ');
}

TextList os_python_programs(Arena *arena, const char *prefix)
{
    TextList programs =
        text_split(arena, "Scripts/python.exe python.exe Scripts/python_d.exe python_d.exe", ' ');
    FOR_EACH (Text, program, programs)
        *program = path_join(arena, prefix, *program);
    return programs;
}

const char *os_python_prefix(Arena *arena, const char *program)
{
    const char *folder = path_parent(arena, program);
    bool is_scripts = text_equal(text_lower(arena, path_name(folder)), "scripts");
    return is_scripts ? path_parent(arena, folder) : folder;
}

const char *os_python_standard_library(Arena *arena, const char *prefix, const char *version)
{
    (void)version;
    return path_join(arena, prefix, "Lib");
}

TextList os_python_sites(Arena *arena, const char *prefix, const char *version)
{
    (void)version;
    TextList sites = {0};
    TEXT_LIST_ADD(arena, &sites, prefix, path_join(arena, prefix, "Lib/site-packages"));
    return sites;
}

const char *os_python_user_base(Arena *arena)
{
    const char *base = os_variable(arena, "PYTHONUSERBASE");
    const char *roaming = os_variable(arena, "APPDATA"), *home = os_home_folder(arena);
    if (!base && !roaming && !home)
        return NULL;
    return os_absolute_path(arena,
                            base ? base : path_join(arena, roaming ? roaming : home, "Python"));
}

const char *os_python_user_site(Arena *arena, const char *base, const char *version)
{
    const char *digits = text_join(arena, text_split(arena, version, '.'), "");
    return path_join(arena, base, text_format(arena, "Python%s/site-packages", digits));
}

/* A 32-bit and a 64-bit Python share the base, and have a folder each in it. */
const char *os_python_user_prefix(Arena *arena, const char *base, const char *site)
{
    (void)base;
    return path_parent(arena, site);
}

const char *os_conda_libraries(Arena *arena, const char *prefix)
{
    return path_join(arena, prefix, "Library/bin");
}

const char *os_torch_extensions(Arena *arena)
{
    const char *local = os_user_folder(arena, OS_STATE);
    return local ? path_join(arena, local, "torch_extensions/torch_extensions/Cache") : NULL;
}
