/* The oldest C and C++ runtimes that a binary loads on. */
#include "audit/checks.h"

#include "audit/libraries.h"

#include <string.h>

/* The oldest musl whose ABI is today's on every processor. It has no symbol versions to measure. */
#define OLDEST_MUSL "1.2"

/* A requirement such as `glibc`, and the oldest version of it that will do. */
typedef struct {
    const char *key, *version;
} Minimum;

/* The first GLIBCXX version that came with each CXXABI_1.3.N. */
static const char *glibcxx_for_cxxabi(const char *cxxabi)
{
    static const char *const firsts[] = {
        "3.4",    "3.4.4",  "3.4.10", "3.4.11", "3.4.14", "3.4.15", "3.4.17", "3.4.18", "3.4.20",
        "3.4.21", "3.4.22", "3.4.23", "3.4.26", "3.4.29", "3.4.31", "3.4.33", "3.4.35",
    };
    size_t index = (size_t)numbers_part(cxxabi, 2);
    return firsts[index < COUNT_OF(firsts) ? index : COUNT_OF(firsts) - 1];
}

static const char *number_after(const char *text, const char *prefix)
{
    bool numbered =
        text_starts_with(text, prefix) && text_is_made_of(text + strlen(prefix), DIGITS ".");
    return numbered ? text + strlen(prefix) : NULL;
}

/* The key is NULL for a version that says nothing about either library. */
static Minimum minimum_of_version(const char *version)
{
    if (text_equal(version, "GLIBC_ABI_DT_RELR"))
        return (Minimum){"glibc", "2.36"};
    if (text_list_has(
            TEXT_LIST("GLIBC_ABI_DT_X86_64_PLT", "GLIBC_ABI_GNU2_TLS", "GLIBC_ABI_GNU_TLS"),
            version))
        return (Minimum){"glibc", "2.43"};
    const char *number;
    if ((number = number_after(version, "GLIBC_")))
        return (Minimum){"glibc", number};
    if ((number = number_after(version, "GLIBCXX_")))
        return (Minimum){"glibcxx", number};
    if ((number = number_after(version, "CXXABI_")))
        return (Minimum){"glibcxx", glibcxx_for_cxxabi(number)};
    return (Minimum){0};
}

static bool exceeds_declared(const Audit *audit, Minimum minimum)
{
    const char *declared = minimum.key ? requirement_text(audit->declared, minimum.key) : NULL;
    return declared && numbers_compare(minimum.version, declared) > 0;
}

static void minimum_raise(Audit *audit, Minimum minimum)
{
    if (!minimum.key)
        return;
    const char *so_far = requirement_text(audit->needs, minimum.key);
    if (!so_far || numbers_compare(minimum.version, so_far) > 0)
        audit_set_text(audit, minimum.key, minimum.version);
}

static bool declared_check(const Audit *audit, const AuditedFile *file, const char *key, Error *err)
{
    Minimum minimum = {key, requirement_text(audit->needs, key)};
    if (!minimum.version || !exceeds_declared(audit, minimum))
        return true;
    const char *declared = requirement_text(audit->declared, key);
    error_set(err, ERROR_OTHER, "it needs %s %s, and the build promises to run on %s", key,
              minimum.version, declared);
    int shown = 0;
    FOR_EACH (const BinaryImport, import, file->binary.imports) {
        Minimum own = import->version ? minimum_of_version(import->version) : (Minimum){0};
        if (text_equal(own.key, key) && exceeds_declared(audit, own) && shown++ < 8)
            error_detail(err, "it imports %s@%s", import->name, import->version);
    }
    return fail_with_hint(err, "compile it with a toolchain for %s %s", key, declared);
}

static bool symbol_versions_measure(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (const SymbolVersion, version, file->binary.versions_needed) {
        if (audit_library_source(audit, file, version->library) != SOURCE_SYSTEM)
            continue;
        if (text_equal(version->name, "GLIBC_PRIVATE")) {
            error_set(err, ERROR_OTHER,
                      "it uses GLIBC_PRIVATE, which ties it to one build of glibc");
            return fail_with_hint(err,
                                  "link glibc dynamically, and call only its public functions");
        }
        minimum_raise(audit, minimum_of_version(version->name));
    }
    return true;
}

/* For what needs a library but no version of it, so that a host without one is still refused. */
static Minimum minimum_of_library(const Audit *audit, const AuditedFile *file, const char *name)
{
    LibrarySource source = audit_library_source(audit, file, name);
    const char *linker = file->binary.linker, *musl = requirement_text(audit->declared, "musl");
    if (source == SOURCE_MSVC)
        return (Minimum){"msvc_runtime", text_starts_with(linker, "14.") ? linker : "14.0"};
    if (source != SOURCE_SYSTEM)
        return (Minimum){0};
    if (text_equal(name, "libc.so") || text_starts_with(name, "libc.musl-"))
        return (Minimum){"musl", musl ? musl : OLDEST_MUSL};
    if (text_equal(name, "libc.so.6"))
        return (Minimum){"glibc", "2.0"};
    return text_equal(name, "libstdc++.so.6") ? (Minimum){"glibcxx", "3.4"} : (Minimum){0};
}

static bool needs_both_libcs(const Audit *audit)
{
    return requirement_text(audit->needs, "musl") &&
           (requirement_text(audit->needs, "glibc") || requirement_text(audit->declared, "glibc"));
}

static bool file_measure(Audit *audit, const AuditedFile *file, Error *err)
{
    FOR_EACH (Text, name, file->binary.needed)
        minimum_raise(audit, minimum_of_library(audit, file, *name));
    if (file->binary.macos)
        minimum_raise(audit, (Minimum){"macos", file->binary.macos});
    return symbol_versions_measure(audit, file, err);
}

bool audit_runtime_versions(Audit *audit, const AuditedFile *file, Error *err)
{
    /* By itself, so that it is not blamed for what an earlier file needs. */
    Audit own = *audit;
    own.needs = (Requirements){0};
    bool was_mixed = needs_both_libcs(audit);
    if (!file_measure(&own, file, err))
        audit_fault_add(audit, file, err);
    FOR_EACH (const Requirement, need, own.needs) {
        minimum_raise(audit, (Minimum){need->key, need->text});
        if (!declared_check(&own, file, need->key, err))
            audit_fault_add(audit, file, err);
    }
    if (was_mixed || !needs_both_libcs(audit))
        return true;
    error_set(err, ERROR_OTHER, "with it the build needs both glibc and musl");
    return fail_with_hint(err, "compile every binary for the C library of the cell");
}
