#include "builder/kinds/wheel_file.h"

#include "audit/checks.h"
#include "base/path.h"
#include "builder/kinds/wheel_unpack.h"

#include <inttypes.h>
#include <string.h>

#define TORCH_LIBRARIES "libtorch*.so libc10*.so libtorch*.dylib libc10*.dylib torch*.dll c10*.dll"

/* In the order of how closely they tie a wheel to one torch. */
typedef enum { TORCH_UNUSED, TORCH_STABLE, TORCH_CXX } TorchUse;

/* ---- What its binaries take from torch ---- */

/* A function of the stable ABI has a plain C name. */
static TorchUse binary_use(Arena *arena, const Binary *binary, TextList own_names)
{
    TorchUse use = TORCH_UNUSED;
    FOR_EACH (Text, library, binary->needed) {
        const char *name = path_name(text_lower(arena, *library));
        if (text_matches_any(arena, name, TORCH_LIBRARIES) && !text_list_has(own_names, name))
            use = TORCH_STABLE;
    }
    FOR_EACH (const BinaryImport, import, binary->imports)
        if (use != TORCH_UNUSED && !import->weak && strchr("_?", import->name[0]) &&
            audit_is_torch_symbol(import->name))
            return TORCH_CXX;
    return use;
}

/* A damaged binary is left for the audit to report. */
static bool torch_use_find(Arena *arena, const UnpackedWheel *wheel, TorchUse *use, Error *err)
{
    TextList names = {0};
    FOR_EACH (Text, path, wheel->paths)
        LIST_PUSH(arena, &names, text_lower(arena, path_name(*path)));
    *use = TORCH_UNUSED;
    FOR_EACH (Text, path, wheel->paths) {
        Bytes bytes;
        Binary binary;
        if (!os_map_file(path_join(arena, wheel->folder, *path), &bytes, err))
            return false;
        bool is_binary = binary_format(bytes) != BINARY_NONE &&
                         binary_read(arena, bytes, requirement_text(wheel->tags, "arch"),
                                     BINARY_WITH_SYMBOLS, &binary, err);
        os_unmap_file(bytes);
        TorchUse own = is_binary ? binary_use(arena, &binary, names) : TORCH_UNUSED;
        *use = own > *use ? own : *use;
    }
    return true;
}

/* ---- Which torch that is ---- */

static const char *minor_of(Arena *arena, const Version *version)
{
    return text_format(arena, "%" PRId64 ".%" PRId64, version->release[0], version->release[1]);
}

/* A nightly's symbols are its own. */
static Requirement tie_to(Arena *arena, const Version *version)
{
    return version_is_prerelease(version)
               ? (Requirement){"torch_exact", .text = version->text}
               : (Requirement){"torch", .text = minor_of(arena, version)};
}

/* All that its `Requires-Dist` say of torch, on the wheel's own platform. */
static Range range_stated(const BuildJob *job, const UnpackedWheel *wheel)
{
    Arena *arena = job->arena;
    const char *python = requirement_text(wheel->tags, "python_abi");
    Host host = {requirement_text(wheel->tags, "os"), requirement_text(wheel->tags, "arch"),
                 .python_abi = python ? python : job->host->python_abi};
    PipRequirements requirements = wheel_metadata_requirements(arena, &wheel->metadata, &host);
    TextList clauses = {0};
    Range range;
    Error unreadable;
    FOR_EACH (const PipRequirement, each, requirements)
        if (text_equal(each->name, "torch"))
            pip_requirement_clauses(arena, each, &clauses, &(bool){false}, &unreadable);
    return range_parse(arena, text_join(arena, clauses, ","), &range, &unreadable)
               ? range
               : (Range){.text = ""};
}

/* Whether the clause starts at a version, and the range ends within that minor version. */
static bool holds_one_minor(Arena *arena, const Range *range, const Clause *start)
{
    const Version *first = &start->version;
    if (start->kind == CLAUSE_EQUAL)
        return !start->wildcard || first->release_count > 1;
    if (start->kind == CLAUSE_COMPATIBLE)
        return first->release_count > 2;
    const char *next =
        text_format(arena, "%" PRId64 ".%" PRId64, first->release[0], first->release[1] + 1);
    FOR_EACH (const Clause, end, range->clauses)
        if (start->kind == CLAUSE_AT_LEAST && end->kind == CLAUSE_BELOW &&
            numbers_compare(end->version.text, next) <= 0)
            return true;
    return false;
}

/* Its key is NULL where the range does not tell. */
static Requirement tie_from_range(Arena *arena, const Range *range, TorchUse use)
{
    const Version *least = NULL;
    FOR_EACH (const Clause, clause, range->clauses) {
        if (holds_one_minor(arena, range, clause))
            return clause->kind == CLAUSE_EQUAL
                       ? tie_to(arena, &clause->version)
                       : (Requirement){"torch", .text = minor_of(arena, &clause->version)};
        if ((clause->kind == CLAUSE_AT_LEAST || clause->kind == CLAUSE_COMPATIBLE) &&
            (!least || version_compare(&clause->version, least) > 0))
            least = &clause->version;
    }
    return least && use == TORCH_STABLE
               ? (Requirement){"torch_stable", .text = minor_of(arena, least)}
               : (Requirement){0};
}

/* `2.5` from `cu12torch2.5cxx11abifalse`, `torch25` or `pt25cu124`; or NULL. `torch210` does not
 * tell: some projects mean 2.1.0 by it, and others 2.10. */
static const char *minor_from_local(Arena *arena, const char *local)
{
    const char *torch = local ? strstr(local, "torch") : NULL;
    const char *pt = local ? strstr(local, "pt") : NULL;
    const char *at = torch ? torch + strlen("torch") : pt ? pt + strlen("pt") : "";
    if (!*at || !strchr("12", *at))
        return NULL;
    const char *minor = at + 1 + (at[1] == '.');
    int digits = (int)strspn(minor, DIGITS);
    int most = torch && at[1] != '.' ? 1 : 2;
    return digits >= 1 && digits <= most ? text_format(arena, "%c.%.*s", *at, digits, minor) : NULL;
}

static bool tie_from_environment(const BuildJob *job, const Range *range, TorchUse use,
                                 Requirement *tie, Error *err)
{
    Arena *arena = job->arena;
    const char *torch = job->host->torch;
    Version version;
    if (!torch || !version_parse(arena, torch, &version, err) || !range_contains(range, &version)) {
        error_set(err, ERROR_OTHER, "it links torch, and does not say which one it was built for");
        if (torch)
            error_detail(err, "it requires torch%s, and this environment has %s", range->text,
                         torch);
        return fail_with_hint(err, "name an environment that has that torch with `--python`");
    }
    *tie = use == TORCH_STABLE ? (Requirement){"torch_stable", .text = minor_of(arena, &version)}
                               : tie_to(arena, &version);
    event_emit(job->events, EVENT_NOTE,
               "the wheel does not say which torch it was built for, so it will require this "
               "environment's: %s%s. Name another with `--python`",
               tie->text, use == TORCH_STABLE ? " or later" : "");
    return true;
}

static bool torch_require(const BuildJob *job, const UnpackedWheel *wheel, Requirements *needs,
                          Error *err)
{
    Arena *arena = job->arena;
    TorchUse use;
    if (!torch_use_find(arena, wheel, &use, err))
        return false;
    if (use == TORCH_UNUSED)
        return true;
    Range range = range_stated(job, wheel);
    Requirement tie = tie_from_range(arena, &range, use);
    const char *minor = minor_from_local(arena, wheel->metadata.version.local);
    if (!tie.key && minor)
        tie = (Requirement){use == TORCH_STABLE ? "torch_stable" : "torch", .text = minor};
    if (!tie.key && !tie_from_environment(job, &range, use, &tie, err))
        return false;
    requirement_set(arena, needs, tie);
    return true;
}

/* ---- The recipe ---- */

/* Wheels that differ only in a local version such as `+cu124` are builds of one release. */
static Version version_of_release(Arena *arena, Version version)
{
    if (version.local &&
        (minor_from_local(arena, version.local) ||
         text_matches_any(arena, version.local, "cpu cu1* cuda* torch1* torch2*"))) {
        version.text = text_slice(arena, version.text, strcspn(version.text, "+"));
        version.local = NULL;
    }
    return version;
}

bool wheel_file_take(BuildJob *job, const char *folder, Error *err)
{
    Arena *arena = job->arena;
    Recipe *recipe = &job->recipe;
    UnpackedWheel wheel;
    if (!wheel_unpack(job, recipe->wheel.file, &wheel, err))
        return false;
    const WheelMetadata *metadata = &wheel.metadata;
    recipe->build = (Build){metadata->name, version_of_release(arena, metadata->version),
                            .needs = wheel.tags, .provides.modules = wheel_modules(arena, &wheel)};
    recipe->summary = metadata->summary;
    recipe->license = metadata->license;
    recipe->keywords = metadata->keywords;
    recipe->is_pure = !requirement_text(wheel.tags, "os");
    return torch_require(job, &wheel, &recipe->build.needs, err) &&
           wheel_move_in(job, &wheel, folder, err);
}
