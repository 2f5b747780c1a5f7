/* What torch would say about itself, read from its files: importing it takes seconds. */
#include "probe/facts.h"

#include "base/path.h"
#include "os/machine.h"
#include "os/os.h"
#include "probe/probe.h"
#include "probe/venv.h"

#include <string.h>

/* An editable install may keep its sources in one place and what was built in site-packages. */
static TextList torch_folders(Arena *arena, const Environment *environment)
{
    TextList folders = {0};
    const char *package = probe_find_package(arena, environment, "torch");
    if (!package)
        return folders;
    LIST_PUSH(arena, &folders, package);
    FOR_EACH (Text, folder, environment->import_path) {
        const char *built = path_join(arena, *folder, "torch");
        if (os_is_folder(built) && !os_is_file(path_join(arena, built, "__init__.py")))
            LIST_PUSH(arena, &folders, built);
    }
    return folders;
}

static void add_folder(Arena *arena, TextList *folders, const char *folder)
{
    if (os_is_folder(folder))
        text_list_add_once(arena, folders, folder);
}

TextList torch_library_folders(Arena *arena, const Environment *environment)
{
    TextList folders = {0}, packages = torch_folders(arena, environment);
    FOR_EACH (Text, package, packages)
        add_folder(arena, &folders, path_join(arena, *package, "lib"));
    /* NVIDIA's wheels: `nvidia/cudnn/lib`, `nvidia/cu13/lib`. */
    FOR_EACH (Text, site, environment->import_path) {
        const char *nvidia = path_join(arena, *site, "nvidia");
        TextList parts = os_folder_names(arena, nvidia);
        FOR_EACH (Text, part, parts)
            add_folder(arena, &folders, text_format(arena, "%s/%s/lib", nvidia, *part));
    }
    const char *prefix = environment->prefix;
    if (prefix && prefix_is_conda(arena, prefix))
        add_folder(arena, &folders, os_conda_libraries(arena, prefix));
    return folders;
}

/* The value of `name = 'x'` or `name: Optional[str] = 'x'`, without quotes. NULL for `None`. */
static const char *assigned_value(Arena *arena, TextList lines, const char *name)
{
    const char *value = NULL;
    FOR_EACH (Text, line, lines) {
        const char *equals = strchr(*line, '=');
        if (!equals || !text_starts_with(*line, name) || !strchr(" :=", (*line)[strlen(name)]))
            continue;
        const char *start = equals + 1 + strspn(equals + 1, " '\"");
        value = text_slice(arena, start, strcspn(start, " '\"#"));
    }
    return text_equal(value, "None") || text_equal(value, "") ? NULL : value;
}

static bool read_version_file(Arena *arena, const char *path, Host *host, Error *err)
{
    Bytes contents;
    if (!os_read_file(arena, path, MIB, &contents, err))
        return false;
    TextList lines = text_split(arena, contents.data, '\n');
    host->torch = assigned_value(arena, lines, "__version__");
    host->torch_debug =
        text_equal(assigned_value(arena, lines, "debug"), "True") ? FLAG_TRUE : FLAG_FALSE;
    if (assigned_value(arena, lines, "hip"))
        host->torch_rocm = FLAG_TRUE;
    else
        host->torch_cuda = assigned_value(arena, lines, "cuda");
    return host->torch || fail(err, "`%s` does not set `__version__`", path);
}

/* libc10 is small, and its checks take a std::string. libtorch_cpu would mislead: old-ABI wheels
 * leak new-ABI symbols from it. */
static Flag read_cxx11_abi(Arena *arena, const Library *program, TextList folders)
{
    Library c10;
    Error ignored;
    if (program->binary.format != BINARY_ELF ||
        !library_find(arena, program, folders, "libc10.so", &c10) ||
        !library_read(arena, c10.path, BINARY_WITH_SYMBOLS, &c10, &ignored))
        return FLAG_UNKNOWN;
    FOR_EACH (Text, symbol, c10.binary.exports) {
        if (!text_starts_with(*symbol, "_ZN3c106detail14torchCheckFail"))
            continue;
        if (strstr(*symbol, "__cxx11"))
            return FLAG_TRUE;
        if (text_ends_with(*symbol, "Ss"))
            return FLAG_FALSE;
    }
    return FLAG_UNKNOWN;
}

bool torch_probe(Arena *arena, const Environment *environment, const Library *program, Host *host,
                 Error *err)
{
    TextList packages = torch_folders(arena, environment), libraries = {0};
    FOR_EACH (Text, package, packages) {
        const char *path = path_join(arena, *package, "version.py");
        if (!host->torch && os_is_file(path) && !read_version_file(arena, path, host, err)) {
            error_hint(err, "install torch again");
            return fail_while(err, "could not tell which torch `%s` has", environment->label);
        }
        add_folder(arena, &libraries, path_join(arena, *package, "lib"));
    }
    if (host->torch)
        host->torch_cxx11_abi = read_cxx11_abi(arena, program, libraries);
    return true;
}
