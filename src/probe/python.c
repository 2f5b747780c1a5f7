#include "probe/python.h"

#include "base/path.h"
#include "format/view.h"
#include "model/version.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/library.h"
#include "probe/path_file.h"
#include "probe/python_ask.h"
#include "probe/venv.h"

#include <string.h>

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
    bool is_copy = prefix_is_venv(arena, os_python_prefix(arena, runtime->path));
    return take_version(name, "libpython", abi) || take_version(name, "python", abi) ||
           take_dll_version(arena, name, abi) ||
           (is_copy && (take_version(venv_setting(arena, program, "version"), "", abi) ||
                        take_version(venv_setting(arena, program, "version_info"), "", abi)));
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

/* The `._pth` file that takes over Python's path, and turns `site` off unless it says `import
 * site`. NULL when there is none. `runtime` is NULL when it is not known. */
static const char *find_path_override(Arena *arena, const char *program, const char *runtime)
{
    const char *binaries[] = {runtime, program, os_real_path(arena, program)};
    for (size_t i = 0; i < COUNT_OF(binaries); i++) {
        const char *binary = binaries[i];
        if (binary && text_matches_any(arena, text_lower(arena, binary), "*.exe *.dll"))
            binary = text_slice(arena, binary, strlen(binary) - strlen(".exe"));
        const char *file = binary ? text_format(arena, "%s._pth", binary) : NULL;
        if (file && os_is_file(file))
            return file;
    }
    return NULL;
}

/* The flags are taken from symbols, since `python3.13` may name any kind of build. */
static bool read_abi(Arena *arena, const char *program, const Library *runtime, PythonAbi *abi)
{
    if (!read_version(arena, program, runtime, abi))
        return false;
    abi->debug = text_list_has(runtime->binary.exports, "_Py_NegativeRefcount");
    abi->free_threaded = text_list_has(runtime->binary.exports, "_Py_MergeZeroLocalRefcount");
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
        /* A damaged view may keep Python from starting, and has to be mended without it. */
        if (path_file_is_run(*name) && !path_file_read(arena, site, *name, import_path) &&
            !text_equal(*name, SITE_VIEW_NAME))
            return false;
    }
    return true;
}

static bool python_read_import_path(Arena *arena, const char *version, Python *python)
{
    TextList sites = os_python_sites(arena, python->prefix, version);
    python->import_path = pythonpath_folders(arena);
    if (python->user_site && !add_site(arena, python->user_site, &python->import_path))
        return false;
    FOR_EACH (Text, site, sites)
        if (!add_site(arena, *site, &python->import_path))
            return false;
    return true;
}

/* Debian, Fedora and Nix each patch where their Python looks, so a venv that sees the system's
 * packages is left to be asked. */
static bool read_kind(Arena *arena, Python *python)
{
    if (prefix_is_venv(arena, python->prefix)) {
        python->kind = PYTHON_VENV;
        const char *shares = venv_setting(arena, python->program, "include-system-site-packages");
        return shares && !text_equal(text_lower(arena, shares), "true");
    }
    python->kind = PYTHON_CONDA;
    const char *real = os_real_path(arena, python->program);
    return real && prefix_is_conda(arena, python->prefix) &&
           text_equal(os_python_prefix(arena, real), os_real_path(arena, python->prefix));
}

/* False wherever the files leave any doubt. */
static bool python_read(Arena *arena, const char *program, Python *python)
{
    *python = (Python){.program = program, .prefix = os_python_prefix(arena, program)};
    Library runtime;
    if (os_variable(arena, "PYTHONHOME") || !read_kind(arena, python) ||
        !find_runtime(arena, program, &runtime) ||
        find_path_override(arena, program, runtime.path) ||
        !read_abi(arena, program, &runtime, &python->abi))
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
    return os_is_folder(python->site_packages) && python_read_import_path(arena, version, python);
}

bool python_describe(Arena *arena, const char *program, Python *python, Error *err)
{
    if (!python_read(arena, program, python) && !python_ask(arena, program, python, err))
        return false;
    if (python->skips_site) {
        Library runtime;
        bool is_known = find_runtime(arena, python->program, &runtime);
        python->path_override =
            find_path_override(arena, python->program, is_known ? runtime.path : NULL);
    }
    if (python->abi.major > 3 || (python->abi.major == 3 && python->abi.minor >= 8))
        return true;
    error_set(err, ERROR_OTHER, "`%s` is Python %d.%d, and qpkg needs 3.8 or later",
              python->program, python->abi.major, python->abi.minor);
    return fail_with_hint(err, "choose a newer one with `--python PATH`");
}

const char *python_abi_tag(Arena *arena, PythonAbi abi)
{
    return text_format(arena, "cp%d%d%s%s", abi.major, abi.minor, abi.free_threaded ? "t" : "",
                       abi.debug ? "d" : "");
}
