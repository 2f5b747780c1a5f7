/* Which Pythons can load an extension module. */
#include "audit/state.h"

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
} Evidence;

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

static void read_file_name(Arena *arena, const char *name, Evidence *evidence)
{
    const char *unix_tag = strstr(name, ".cpython-"), *windows_tag = strstr(name, ".cp");
    if (unix_tag)
        evidence->abi = abi_from(arena, unix_tag + strlen(".cpython-"), false);
    else if (windows_tag && text_ends_with(name, ".pyd"))
        evidence->abi = abi_from(arena, windows_tag + strlen(".cp"), strstr(name, "_d.cp"));
    else if (text_ends_with(name, ".abi3.so"))
        evidence->abi3_source = name;
    evidence->abi_source = evidence->abi ? name : NULL;
}

static bool read_library(Arena *arena, const char *library, Evidence *evidence, Error *err)
{
    const char *name = text_lower(arena, library);
    if (strstr(name, "torch_python."))
        evidence->torch_python = library;
    if (!text_matches(name, "python3*.dll"))
        return true;
    const char *abi = abi_from(arena, name + strlen("python"), text_ends_with(name, "_d.dll"));
    if (!abi) {
        evidence->abi3_source = library;
        evidence->debug = text_ends_with(name, "_d.dll") ? library : evidence->debug;
        return true;
    }
    if (evidence->abi && !text_equal(abi, evidence->abi)) {
        error_set(err, ERROR_OTHER, "it needs `%s`, but `%s` says that it is for %s", library,
                  evidence->abi_source, evidence->abi);
        return fail_with_hint(err, "link it with the Python that it is named for");
    }
    evidence->abi = abi;
    evidence->abi_source = library;
    return true;
}

static void read_symbols(const Audit *audit, const AuditedFile *file, Evidence *evidence)
{
    FOR_EACH (const BinaryImport, import, file->binary.imports) {
        const char *name = import->name;
        if (import->weak || !audit_is_python_symbol(name) || audit_package_exports(audit, name))
            continue;
        evidence->symbol = name;
        if (text_equal(name, "_Py_NegativeRefcount") || text_ends_with(name, "RefTotal"))
            evidence->debug = name;
        if (text_equal(name, "_Py_MergeZeroLocalRefcount") || text_equal(name, "_Py_DecRefShared"))
            evidence->free_threaded = name;
    }
}

static bool fail_for_python(const char *source, const char *kind, const char *required, Error *err)
{
    error_set(err, ERROR_OTHER, "`%s` shows that it is for %s, and the build is for %s", source,
              kind, required);
    return fail_with_hint(err,
                          "compile it against the headers of the Python that the build is for");
}

static bool check_abi(Audit *audit, const Evidence *evidence, Error *err)
{
    const char *abi3 = requirement_text(audit->declared, "python_abi3");
    const char *required = requirement_text(*audit->needs, "python_abi");
    const char *tie = evidence->abi ? evidence->abi_source : evidence->torch_python;
    if (tie && abi3 && !required)
        return fail_for_python(tie, evidence->abi ? evidence->abi : "one Python alone",
                               text_format(audit->arena, "every Python from %s", abi3), err);
    if (evidence->abi && required && !text_equal(evidence->abi, required))
        return fail_for_python(tie, evidence->abi, required, err);
    if (evidence->abi)
        audit_set_text(audit, "python_abi", evidence->abi);
    const char *use = evidence->symbol ? evidence->symbol : evidence->abi3_source;
    use = use ? use : evidence->torch_python;
    if (!use || abi3 || required || evidence->abi)
        return true;
    error_set(err, ERROR_OTHER, "`%s` shows that it calls Python, and nothing says which Python",
              use);
    return fail_with_hint(err, evidence->abi3_source
                                   ? "require `python_abi3`, with the version in Py_LIMITED_API"
                                   : "require `python_abi`, or name the file with Python's suffix");
}

static bool check_flags(const Audit *audit, const Evidence *evidence, Error *err)
{
    const char *required = requirement_text(*audit->needs, "python_abi");
    PythonAbi abi = {0};
    if (!python_abi_parse(required, &abi))
        required = "the limited API";
    if (evidence->debug && !abi.debug)
        return fail_for_python(evidence->debug, "a debug Python", required, err);
    if (evidence->free_threaded && !abi.free_threaded)
        return fail_for_python(evidence->free_threaded, "a free-threaded Python", required, err);
    if (evidence->abi3_source && abi.free_threaded)
        return fail_for_python(evidence->abi3_source, "a Python with the GIL", required, err);
    return true;
}

bool audit_python(Audit *audit, const AuditedFile *file, Error *err)
{
    Evidence evidence = {0};
    read_file_name(audit->arena, path_name(file->path), &evidence);
    FOR_EACH (Text, library, file->binary.needed)
        if (!read_library(audit->arena, *library, &evidence, err))
            return false;
    read_symbols(audit, file, &evidence);
    return check_abi(audit, &evidence, err) && check_flags(audit, &evidence, err);
}
