#include "probe/venv.h"

#include "base/path.h"
#include "os/machine.h"
#include "os/os.h"

#include <string.h>

TextList settings_file_lines(Arena *arena, const char *path)
{
    Bytes contents = os_file_contents(arena, path, MIB);
    return contents.data ? text_split(arena, bytes_skip_bom(contents).data, '\n') : (TextList){0};
}

/* Python knows its venv by where it was started from, not by where a link leads. */
const char *venv_setting(Arena *arena, const char *program, const char *key)
{
    TextList lines = settings_file_lines(
        arena, path_join(arena, os_python_prefix(arena, program), "pyvenv.cfg"));
    const char *value = NULL;
    FOR_EACH (Text, line, lines) {
        size_t length = strcspn(*line, "=");
        const char *name = text_trim(arena, text_slice(arena, *line, length));
        if ((*line)[length] && (*line)[length + 1] && text_equal(text_lower(arena, name), key))
            value = text_trim(arena, *line + length + 1);
    }
    return value;
}

bool prefix_is_venv(Arena *arena, const char *prefix)
{
    return os_is_file(path_join(arena, prefix, "pyvenv.cfg"));
}

/* uv keeps the venvs of `uv run` in `builds-vN` of its cache, and those of `uvx` in `archive-vN`.
 */
bool venv_is_temporary(Arena *arena, const char *program)
{
    if (!venv_setting(arena, program, "uv"))
        return false;
    const char *prefix = os_real_path(arena, os_python_prefix(arena, program));
    const char *bucket = path_parent(arena, prefix ? prefix : program);
    return text_matches_any(arena, path_name(bucket), "builds-v* archive-v*") &&
           os_is_file(path_join(arena, path_parent(arena, bucket), "CACHEDIR.TAG"));
}

const char *venv_lasting_python(Arena *arena, const char *program)
{
    const char *base = venv_setting(arena, program, "extends-environment");
    const char *python = base && prefix_is_venv(arena, base) ? prefix_python(arena, base) : NULL;
    return python && !venv_is_temporary(arena, python) ? python : NULL;
}

bool prefix_is_conda(Arena *arena, const char *prefix)
{
    return os_is_folder(path_join(arena, prefix, "conda-meta"));
}

const char *prefix_python(Arena *arena, const char *prefix)
{
    TextList programs = os_python_programs(arena, os_absolute_path(arena, prefix));
    FOR_EACH (Text, program, programs)
        if (os_is_file(*program))
            return *program;
    return NULL;
}

/* python.org puts the free-threaded build in the same folder as the regular one. */
static bool has_two_builds(Arena *arena, const char *home)
{
    TextList names = os_folder_names(arena, home);
    size_t runtimes = 0;
    FOR_EACH (Text, name, names)
        runtimes += text_matches(*name, "python31*.dll") && !text_ends_with(*name, "_d.dll");
    return runtimes > 1;
}

const char *venv_launcher_target(Arena *arena, const char *program)
{
    const char *home = venv_setting(arena, program, "home");
    const char *made_by = venv_setting(arena, program, "executable");
    const char *name = text_lower(arena, path_name(program));
    if (!home)
        return NULL;
    home = os_absolute_path(arena, home);
    made_by = made_by ? os_absolute_path(arena, made_by) : NULL;
    if (made_by && text_equal(name, "python.exe") && text_equal(path_parent(arena, made_by), home))
        return made_by;
    return has_two_builds(arena, home) ? NULL : path_join(arena, home, name);
}
