/* How a binary is tied to torch, and which of libstdc++'s two ABIs it was compiled for. */
#include "audit/checks.h"

#include "audit/libraries.h"

#include <stdlib.h>
#include <string.h>

/* One import of each sort, or NULL. */
typedef struct {
    const char *torch, *torch_cxx;
    const char *new_abi, *old_abi, *torch_new_abi, *torch_old_abi;
} TorchUsage;

/* A member of one of torch's namespaces, or its vtable or type information. */
static bool is_torch_cxx_symbol(const char *name)
{
    if (name[0] == '?')
        return strstr(name, "@c10@@") || strstr(name, "@at@@") || strstr(name, "@torch@@") ||
               strstr(name, "@caffe2@@");
    if (!text_starts_with(name, "_Z"))
        return false;
    const char *space = name + 2 + strspn(name + 2, "NKROTVISZGHW");
    return text_starts_with(space, "3c10") || text_starts_with(space, "4c10d") ||
           text_starts_with(space, "2at") || text_starts_with(space, "5torch") ||
           text_starts_with(space, "6caffe2");
}

static bool is_torch_c_symbol(const char *name)
{
    return text_starts_with(name, "aoti_torch_") || text_starts_with(name, "torch_");
}

bool audit_is_torch_symbol(const char *name)
{
    return is_torch_cxx_symbol(name) || is_torch_c_symbol(name);
}

/* The old std::string is mangled as `Ss`, but those letters may also lie within an identifier. */
static bool mentions_old_string(const char *name)
{
    for (const char *at = text_starts_with(name, "_Z") ? name + 2 : ""; *at;) {
        size_t index = strspn(at + 1, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
        if (text_starts_with(at, "Ss"))
            return true;
        if (strchr("STA", *at) && at[1 + index] == '_') {
            at += index + 2; /* a substitution, a template parameter or an array's length */
        } else if (strchr("LCD", *at) && at[1] && strchr(DIGITS "abchijlmstxy", at[1])) {
            at +=
                2 + (*at == 'L' ? strspn(at + 2, "n" DIGITS) : 0); /* a literal or a constructor */
        } else if (strchr(DIGITS, *at)) {
            char *identifier;
            size_t length = strtoul(at, &identifier, 10);
            for (at = identifier; *at && length; length--)
                at++;
        } else {
            at++;
        }
    }
    return false;
}

static TorchUsage usage_read(const Audit *audit, const AuditedFile *file)
{
    TorchUsage usage = {0};
    FOR_EACH (const BinaryImport, import, file->binary.imports) {
        const char *name = import->name;
        if (import->weak || text_list_has_sorted(audit->exports, name))
            continue;
        bool cxx = is_torch_cxx_symbol(name);
        usage.torch = cxx || is_torch_c_symbol(name) ? name : usage.torch;
        usage.torch_cxx = cxx ? name : usage.torch_cxx;
        if (strstr(name, "7__cxx11") || strstr(name, "B5cxx11"))
            *(cxx ? &usage.torch_new_abi : &usage.new_abi) = name;
        else if (mentions_old_string(name))
            *(cxx ? &usage.torch_old_abi : &usage.old_abi) = name;
    }
    return usage;
}

static bool tie_check(const Audit *audit, const AuditedFile *file, const TorchUsage *usage,
                      Error *err)
{
    const char *library = audit_needs_from(audit, file, SOURCE_TORCH);
    if ((library || usage->torch) && !audit_declares_torch(audit)) {
        error_set(err, ERROR_OTHER, "it %s `%s`, and the build does not require torch",
                  usage->torch ? "imports" : "needs", usage->torch ? usage->torch : library);
        return fail_with_hint(err, "require `torch`, `torch_exact` or `torch_stable`");
    }
    if (usage->torch && !library) {
        error_set(
            err, ERROR_OTHER,
            "it imports `%s` but needs no library of torch's, so the symbol would be undefined",
            usage->torch);
        return fail_with_hint(err, "link it with `-ltorch_cpu`, after `-Wl,--no-as-needed`");
    }
    if (usage->torch_cxx && !requirement_text(audit->declared, "torch") &&
        !requirement_text(audit->declared, "torch_exact")) {
        error_set(err, ERROR_OTHER, "it imports `%s`, which is not part of torch's stable ABI",
                  usage->torch_cxx);
        return fail_with_hint(
            err, "call only the C shim, or require `torch` in place of `torch_stable`");
    }
    return true;
}

/* Of libstdc++'s own symbols only a new-ABI one proves anything: code for the new ABI imports
 * old-ABI strings too, through Red Hat's static compatibility library. */
static bool cxx_abi_check(Audit *audit, const TorchUsage *usage, Error *err)
{
    const char *key = "torch_cxx11_abi";
    const char *new_abi = usage->torch_new_abi ? usage->torch_new_abi : usage->new_abi;
    if (!requirement_find(audit->needs, key, SHAPE_FLAG) && usage->torch_cxx &&
        (new_abi || usage->torch_old_abi || usage->old_abi))
        requirement_set(audit->arena, &audit->needs,
                        (Requirement){.key = key, .shape = SHAPE_FLAG, .flag = new_abi != NULL});
    const Requirement *abi = requirement_find(audit->needs, key, SHAPE_FLAG);
    const char *conflicting = !abi ? NULL : abi->flag ? usage->torch_old_abi : new_abi;
    if (!conflicting)
        return true;
    error_set(err, ERROR_OTHER,
              "it was compiled for the %s C++ ABI, and the build is for a torch with the %s one",
              abi->flag ? "old" : "new", abi->flag ? "new" : "old");
    error_detail(err, "it imports %s", conflicting);
    return fail_with_hint(err, "compile it with `-D_GLIBCXX_USE_CXX11_ABI=%d`", abi->flag);
}

/* Then `depends` ties it to its torch, and the host needs none. */
static bool borrows_torch(const Audit *audit, const AuditedFile *file)
{
    FOR_EACH (Text, name, file->binary.needed)
        if ((strstr(*name, "torch") || strstr(*name, "c10")) &&
            audit_library_source(audit, file, *name) == SOURCE_DEPENDENCY)
            return true;
    return false;
}

bool audit_torch(Audit *audit, const AuditedFile *file, Error *err)
{
    if (borrows_torch(audit, file))
        return true;
    TorchUsage usage = usage_read(audit, file);
    return tie_check(audit, file, &usage, err) &&
           (file->binary.format != BINARY_ELF || cxx_abi_check(audit, &usage, err));
}
