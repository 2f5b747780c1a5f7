/* Works out what Python's own start-up would, without the 10 ms or more that it takes. */
#include "probe/python.h"

#include "base/path.h"
#include "model/version.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/library.h"

#include <string.h>

static TextList file_lines(Arena *arena, const char *path)
{
    Bytes contents;
    Error ignored;
    if (!os_read_file(arena, path, MIB, &contents, &ignored))
        return (TextList){0};
    return text_split(arena, bytes_skip_bom(contents).data, '\n');
}

/* Python knows its venv by where it was started from, not by where a link leads. */
TextList python_venv_lines(Arena *arena, const char *program)
{
    return file_lines(arena, path_join(arena, os_python_prefix(arena, program), "pyvenv.cfg"));
}

const char *python_venv_setting(Arena *arena, const char *program, const char *key)
{
    TextList lines = python_venv_lines(arena, program);
    const char *value = NULL;
    FOR_EACH (Text, line, lines) {
        size_t length = strcspn(*line, "=");
        const char *name = text_trim(arena, text_slice(arena, *line, length));
        if ((*line)[length] && (*line)[length + 1] && text_equal(text_lower(arena, name), key))
            value = text_trim(arena, *line + length + 1);
    }
    return value;
}

bool python_prefix_is_venv(Arena *arena, const char *prefix)
{
    return os_is_file(path_join(arena, prefix, "pyvenv.cfg"));
}

bool python_prefix_is_conda(Arena *arena, const char *prefix)
{
    return os_is_folder(path_join(arena, prefix, "conda-meta"));
}

PythonKind python_kind_at(Arena *arena, const char *prefix, bool venv)
{
    return venv                                              ? PYTHON_VENV
           : prefix && python_prefix_is_conda(arena, prefix) ? PYTHON_CONDA
                                                             : PYTHON_INSTALLATION;
}

/* From text such as `python3.11`, `libpython3.13t.so.1.0` or `3.12.1.final.0`. */
static bool take_version(const char *text, const char *before, PythonAbi *abi)
{
    if (!text || !text_starts_with(text, before))
        return false;
    text += strlen(before);
    int64_t major = numbers_part(text, 0), minor = numbers_part(text, 1);
    if (major < 2 || major > 9 || minor < 1 || minor > 99)
        return false;
    *abi = (PythonAbi){.major = (int)major, .minor = (int)minor};
    return true;
}

/* From `python311.dll` or `python314t_d.dll`, but not from the stable ABI's `python3.dll`. */
static bool take_dll_version(Arena *arena, const char *name, PythonAbi *abi)
{
    name = text_lower(arena, name);
    if (!text_matches(name, "python*.dll"))
        return false;
    const char *digits = name + strlen("python");
    return take_version(text_format(arena, "%c.%s", digits[0], digits + 1), "", abi);
}

/* A venv's settings come last: they go stale when the Python behind its link is upgraded. */
static bool read_version(Arena *arena, const char *program, const Library *runtime, PythonAbi *abi)
{
    const char *name = path_name(runtime->path);
    bool is_copy = python_prefix_is_venv(arena, os_python_prefix(arena, runtime->path));
    return take_version(name, "libpython", abi) || take_version(name, "python", abi) ||
           take_dll_version(arena, name, abi) ||
           (is_copy &&
            (take_version(python_venv_setting(arena, program, "version"), "", abi) ||
             take_version(python_venv_setting(arena, program, "version_info"), "", abi)));
}

/* The binary that holds the interpreter: libpython, its DLL, or the program itself. */
static bool find_runtime(Arena *arena, const char *program, Library *runtime)
{
    Library started;
    Error ignored;
    if (!library_read_program(arena, program, &started, &ignored))
        return false;
    *runtime = started;
    PythonAbi abi;
    FOR_EACH (Text, name, started.binary.needed)
        if ((text_starts_with(path_name(*name), "libpython") ||
             take_dll_version(arena, *name, &abi)) &&
            !library_find(arena, &started, (TextList){0}, *name, runtime))
            return false;
    return library_read(arena, runtime->path, BINARY_WITH_SYMBOLS, runtime, &ignored) &&
           text_list_has(runtime->binary.exports, "Py_Initialize");
}

/* The flags are taken from symbols, since `python3.13` may name any kind of build. */
bool python_read_abi(Arena *arena, const char *program, PythonAbi *abi)
{
    Library runtime;
    if (!find_runtime(arena, program, &runtime) || !read_version(arena, program, &runtime, abi))
        return false;
    abi->debug = text_list_has(runtime.binary.exports, "_Py_NegativeRefcount");
    abi->free_threaded = text_list_has(runtime.binary.exports, "_Py_MergeZeroLocalRefcount");
    return true;
}

/* False when a line of code in the file may change the path in ways that only running it shows. */
static bool add_path_file(Arena *arena, const char *site, const char *name, TextList *import_path)
{
    TextList lines = file_lines(arena, path_join(arena, site, name));
    FOR_EACH (Text, line, lines) {
        if (text_starts_with(*line, "import ") || text_starts_with(*line, "import\t")) {
            if (strstr(*line, "addsitedir") || strstr(*line, "sys.path"))
                return false;
        } else if (**line != '#') {
            if (!text_is_printable(*line))
                return false; /* in the locale's encoding */
            bool absolute = **line == '/' || **line == '\\' || (*line)[1] == ':';
            const char *folder = absolute ? *line : path_join(arena, site, *line);
            if (os_look(folder).kind != OS_NOTHING)
                text_list_add_once(arena, import_path, os_absolute_path(arena, folder));
        }
    }
    return true;
}

static bool add_site(Arena *arena, const char *site, TextList *import_path)
{
    TextList names;
    Error ignored;
    if (!os_is_folder(site))
        return true;
    if (!os_list_folder(arena, site, &names, &ignored))
        return false;
    text_list_add_once(arena, import_path, site);
    FOR_EACH (Text, name, names) {
        if (text_starts_with(*name, "sitecustomize") || text_starts_with(*name, "usercustomize"))
            return false;
        if (**name != '.' && text_ends_with(*name, ".pth") &&
            !add_path_file(arena, site, *name, import_path))
            return false;
    }
    return true;
}

bool python_read_import_path(Arena *arena, Python *python)
{
    python->import_path = (TextList){0};
    TextList chosen = os_variable_folders(arena, "PYTHONPATH");
    FOR_EACH (Text, folder, chosen)
        text_list_add_once(arena, &python->import_path, os_absolute_path(arena, *folder));
    FOR_EACH (Text, site, python->sites)
        if (!add_site(arena, *site, &python->import_path))
            return false;
    return true;
}

/* Debian, Fedora and Nix each patch where their Python looks, so a venv that sees the system's
 * packages is left to be asked. */
static bool read_kind(Arena *arena, Python *python)
{
    if (python_prefix_is_venv(arena, python->prefix)) {
        python->kind = PYTHON_VENV;
        const char *shares =
            python_venv_setting(arena, python->program, "include-system-site-packages");
        return shares && !text_equal(text_lower(arena, shares), "true");
    }
    python->kind = PYTHON_CONDA;
    const char *real = os_real_path(arena, python->program);
    return real && python_prefix_is_conda(arena, python->prefix) &&
           text_equal(os_python_prefix(arena, real), os_real_path(arena, python->prefix));
}

bool python_read(Arena *arena, const char *program, Python *python)
{
    *python = (Python){.program = program, .prefix = os_python_prefix(arena, program)};
    if (os_variable(arena, "PYTHONHOME") || !read_kind(arena, python) ||
        !python_read_abi(arena, program, &python->abi))
        return false;
    const char *version = text_format(arena, "%d.%d%s", python->abi.major, python->abi.minor,
                                      python->abi.free_threaded ? "t" : "");
    const char *library = os_python_standard_library(arena, python->prefix, version);
    python->site_packages = path_join(arena, library, "site-packages");
    if (python->kind == PYTHON_CONDA) {
        const char *no_user_site = os_variable(arena, "PYTHONNOUSERSITE");
        python->standard_library = library;
        if (!no_user_site || text_equal(no_user_site, "0"))
            python->user_base = os_python_user_base(arena);
        if (python->user_base)
            python->user_site = os_python_user_site(arena, python->user_base, version);
    }
    if (python->user_site)
        LIST_PUSH(arena, &python->sites, python->user_site);
    TextList sites = os_python_sites(arena, python->prefix, version);
    FOR_EACH (Text, site, sites)
        LIST_PUSH(arena, &python->sites, *site);
    return os_is_folder(python->site_packages) && python_read_import_path(arena, python);
}
