/* Spares an interpreter that had to be asked from being asked again. Only which folders it looks in
 * is remembered; what they hold, `.pth` files included, is read anew each time. */
#include "probe/python.h"

#include "base/date.h"
#include "base/path.h"
#include "os/os.h"
#include "probe/driver_cache.h"
#include "probe/home.h"

#include <inttypes.h>

/* The key does not cover a change to the standard library's own start-up code. */
#define LAYOUT_SECONDS SECONDS_PER_DAY

static const struct {
    const char *key;
    size_t offset;
} folders[] = {
    {"prefix", offsetof(Python, prefix)},
    {"site_packages", offsetof(Python, site_packages)},
    {"user_base", offsetof(Python, user_base)},
    {"user_site", offsetof(Python, user_site)},
    {"standard_library", offsetof(Python, standard_library)},
};

static Text *folder_at(Python *python, size_t index)
{
    return (Text *)((char *)python + folders[index].offset);
}

static const char *layout_key(Arena *arena, const char *program, PythonAbi abi)
{
    static const char *const variables[] = {
        "HOME",       "PYTHONUSERBASE",   "PYTHONNOUSERSITE",          "PYTHONPLATLIBDIR",
        "PYTHONHOME", "PYTHONEXECUTABLE", "DEB_PYTHON_INSTALL_LAYOUT", "RPM_BUILD_ROOT",
        "APPDATA"};
    const char *real = os_real_path(arena, program);
    OsEntry file = os_look(real ? real : program);
    Buffer key = {.arena = arena};
    buffer_format(&key, "python 1\n%s\n%s\n%s %" PRId64 " %" PRIu64, program, real ? real : "",
                  python_abi_tag(arena, abi), file.modified, file.size);
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = os_variable(arena, variables[i]);
        buffer_format(&key, "\n%s", value ? value : "");
    }
    buffer_format(&key, "\n%s", text_join(arena, python_venv_lines(arena, program), "\n"));
    return buffer_text(&key);
}

bool python_recall(Arena *arena, const char *program, Python *python)
{
    *python = (Python){.program = program};
    if (!python_read_abi(arena, program, &python->abi))
        return false;
    const Json *layout =
        memo_recall(arena, home_find(arena).cache, layout_key(arena, program, python->abi));
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        *folder_at(python, i) = memo_text(layout, folders[i].key);
    python->sites = memo_texts(arena, layout, "sites");
    if (!python->prefix || !python->site_packages || !python->sites.count)
        return false;
    python->kind = python_kind_at(arena, python->prefix, json_get(layout, "venv") != NULL);
    return python_read_import_path(arena, python);
}

void python_remember(Arena *arena, const char *program, Python python)
{
    PythonAbi abi;
    const char *told = text_join(arena, python.import_path, "\n");
    if (!text_equal(program, python.program) || !python_read_abi(arena, program, &abi) ||
        !python_read_import_path(arena, &python) ||
        !text_equal(told, text_join(arena, python.import_path, "\n")))
        return;
    Json *layout = json_new(arena, JSON_OBJECT);
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        json_set(arena, layout, folders[i].key, json_text(arena, *folder_at(&python, i)));
    json_set(arena, layout, "sites", json_texts(arena, python.sites));
    json_set(arena, layout, "venv", python.kind == PYTHON_VENV ? json_flag(arena, true) : NULL);
    memo_keep(arena, home_find(arena).cache, layout_key(arena, program, abi), layout,
              LAYOUT_SECONDS);
}
