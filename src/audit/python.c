/* Which Pythons can load an extension module. */
#include "audit/checks.h"

#include "base/path.h"
#include "model/host.h"

#include <string.h>

/* What one binary shows. Each is NULL when it shows nothing of the kind. */
typedef struct {
    const char *symbol;                /* any of Python's */
    const char *debug, *free_threaded; /* a symbol that only such a Python has */
    const char *abi, *abi_source;      /* `cp311d`, and the name that says so */
    const char *abi3_source;           /* the name that says it is for the limited API */
    const char *torch_python;          /* that library serves one Python only */
} PythonUsage;

bool audit_is_python_symbol(const char *name)
{
    name += name[0] == '_';
    return text_starts_with(name, "Py") && (name[2] == '_' || (name[2] >= 'A' && name[2] <= 'Z'));
}

/* From `311d-x86_64-linux-gnu.so` or `313t_d.dll`. NULL when it does not start with a version. */
static const char *abi_from(Arena *arena, const char *text, bool debug)
{
    size_t digits = strspn(text, DIGITS), flags = strspn(text + digits, "td");
    if (digits < 2 || digits > 3)
        return NULL;
    return text_format(arena, "cp%.*s%s", (int)(digits + flags), text, debug ? "d" : "");
}

static void file_name_read(Arena *arena, const char *name, PythonUsage *usage)
{
    const char *unix_tag = strstr(name, ".cpython-"), *windows_tag = strstr(name, ".cp");
    if (unix_tag)
        usage->abi = abi_from(arena, unix_tag + strlen(".cpython-"), false);
    else if (windows_tag && text_ends_with(name, ".pyd"))
        usage->abi = abi_from(arena, windows_tag + strlen(".cp"), strstr(name, "_d.cp"));
    else if (text_ends_with(name, ".abi3.so"))
        usage->abi3_source = name;
    usage->abi_source = usage->abi ? name : NULL;
}

static bool library_read(Arena *arena, const char *library, PythonUsage *usage, Error *err)
{
    const char *name = text_lower(arena, library);
    if (strstr(name, "torch_python."))
        usage->torch_python = library;
    if (!text_matches(name, "python3*.dll"))
        return true;
    const char *abi = abi_from(arena, name + strlen("python"), text_ends_with(name, "_d.dll"));
    if (!abi) {
        usage->abi3_source = library;
        usage->debug = text_ends_with(name, "_d.dll") ? library : usage->debug;
        return true;
    }
    if (usage->abi && !text_equal(abi, usage->abi)) {
        error_set(err, ERROR_OTHER, "it needs `%s`, but `%s` says that it is for %s", library,
                  usage->abi_source, usage->abi);
        return fail_with_hint(err, "link it with the Python that it is named for");
    }
    usage->abi = abi;
    usage->abi_source = library;
    return true;
}

const char *audit_python_abi(Arena *arena, const AuditedFile *file)
{
    PythonUsage usage = {0};
    Error ignored;
    file_name_read(arena, path_name(file->path), &usage);
    FOR_EACH (Text, library, file->binary.needed)
        library_read(arena, *library, &usage, &ignored);
    return usage.abi;
}

static void symbols_read(const Audit *audit, const AuditedFile *file, PythonUsage *usage)
{
    FOR_EACH (const BinaryImport, import, file->binary.imports) {
        const char *name = import->name;
        if (import->weak || !audit_is_python_symbol(name) ||
            text_list_has_sorted(audit->exports, name))
            continue;
        usage->symbol = name;
        if (text_equal(name, "_Py_NegativeRefcount") || text_ends_with(name, "RefTotal"))
            usage->debug = name;
        if (text_equal(name, "_Py_MergeZeroLocalRefcount") || text_equal(name, "_Py_DecRefShared"))
            usage->free_threaded = name;
    }
}

static bool fail_for_python(const char *source, const char *kind, const char *required, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` shows that it is for %s, and the build is for %s", source,
              kind, required);
    return fail_with_hint(err,
                          "compile it against the headers of the Python that the build is for");
}

static bool abi_check(Audit *audit, const PythonUsage *usage, Error *err)
{
    const char *abi3 = requirement_text(audit->declared, "python_abi3");
    const char *required = requirement_text(audit->needs, "python_abi");
    const char *tie = usage->abi ? usage->abi_source : usage->torch_python;
    if (tie && abi3 && !required)
        return fail_for_python(tie, usage->abi ? usage->abi : "one Python alone",
                               text_format(audit->arena, "every Python from %s", abi3), err);
    if (usage->abi && required && !text_equal(usage->abi, required))
        return fail_for_python(tie, usage->abi, required, err);
    if (usage->abi)
        audit_set_text(audit, "python_abi", usage->abi);
    const char *use = usage->symbol ? usage->symbol : usage->abi3_source;
    use = use ? use : usage->torch_python;
    if (!use || abi3 || required || usage->abi)
        return true;
    error_set(err, ERROR_OTHER, "`%s` shows that it calls Python, and nothing says which Python",
              use);
    return fail_with_hint(err, usage->abi3_source
                                   ? "require `python_abi3`, with the version in Py_LIMITED_API"
                                   : "require `python_abi`, or name the file with Python's suffix");
}

static bool flags_check(const Audit *audit, const PythonUsage *usage, Error *err)
{
    const char *required = requirement_text(audit->needs, "python_abi");
    PythonAbi abi = {0};
    if (!python_abi_parse(required, &abi))
        required = "the limited API";
    if (usage->debug && !abi.debug)
        return fail_for_python(usage->debug, "a debug Python", required, err);
    if (usage->free_threaded && !abi.free_threaded)
        return fail_for_python(usage->free_threaded, "a free-threaded Python", required, err);
    if (usage->abi3_source && abi.free_threaded)
        return fail_for_python(usage->abi3_source, "a Python with the GIL", required, err);
    return true;
}

bool audit_python(Audit *audit, const AuditedFile *file, Error *err)
{
    PythonUsage usage = {0};
    file_name_read(audit->arena, path_name(file->path), &usage);
    FOR_EACH (Text, library, file->binary.needed)
        if (!library_read(audit->arena, *library, &usage, err))
            return false;
    symbols_read(audit, file, &usage);
    return abi_check(audit, &usage, err) && flags_check(audit, &usage, err);
}
