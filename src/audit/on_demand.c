#include "audit/on_demand.h"

#include "audit/checks.h"
#include "audit/libraries.h"
#include "base/path.h"
#include "model/host.h"
#include "solve/targets.h"

#include <inttypes.h>
#include <string.h>

/* ---- What a recipe names ---- */

static bool parts_match(TextList path, TextList pattern)
{
    if (pattern.count == 0 || path.count == 0)
        return pattern.count == path.count;
    TextList path_rest = text_list_from(path, 1), pattern_rest = text_list_from(pattern, 1);
    if (!text_equal(pattern.items[0], "**"))
        return text_matches(path.items[0], pattern.items[0]) &&
               parts_match(path_rest, pattern_rest);
    if (pattern_rest.count && text_equal(pattern_rest.items[0], "**"))
        return parts_match(path, pattern_rest);
    return pattern.count == 1 || parts_match(path, pattern_rest) || parts_match(path_rest, pattern);
}

static bool pattern_matches(Arena *arena, const char *path, const char *pattern)
{
    return parts_match(text_split(arena, path, '/'), text_split(arena, pattern, '/'));
}

bool on_demand_names(const Audit *audit, const char *path)
{
    FOR_EACH (Text, pattern, audit->options->on_demand)
        if (pattern_matches(audit->arena, path, *pattern))
            return true;
    return false;
}

static bool pattern_check(const Audit *audit, const char *pattern, Error *err)
{
    FOR_EACH (const AuditedFile, file, audit->files)
        if (pattern_matches(audit->arena, file->path, pattern))
            return true;
    error_set(err, ERROR_OTHER, "`%s` in `on_demand` matches no binary of the package", pattern);
    if (audit->files.count == 0)
        return fail_with_hint(err, "take it out of the recipe");
    return fail_with_hint(err, "write the path in the package, as `%s`", audit->files.items->path);
}

/* The GPU runtime that it takes from the host, as `CUDA 12`; or NULL. */
static const char *runtime_of(const Audit *audit, const AuditedFile *file)
{
    int64_t major = audit_cuda_major(audit, file);
    if (major)
        return text_format(audit->arena, "CUDA %" PRId64, major);
    return audit_needs_from(audit, file, SOURCE_ROCM)   ? "ROCm"
           : audit_needs_from(audit, file, SOURCE_SYCL) ? "SYCL"
                                                        : NULL;
}

/* Whether it is for just one of the Pythons that the build serves. */
static bool is_for_one_python(const Audit *audit, const AuditedFile *file)
{
    const char *oldest = requirement_text(audit->declared, "python_abi3");
    PythonAbi abi;
    return oldest && python_abi_parse(audit_python_abi(audit->arena, file), &abi) &&
           abi.minor >= numbers_part(oldest, 1) && !abi.free_threaded;
}

/* Whether it needs a runtime, a torch or a Python that some of the build's users lack. */
static bool needs_more_than_declared(const Audit *audit, const AuditedFile *file)
{
    const char *cuda = requirement_text(audit->declared, "torch_cuda");
    const char *runtime = runtime_of(audit, file);
    if (runtime && !(cuda && audit_cuda_major(audit, file) == numbers_part(cuda, 0)))
        return true;
    return (!cuda && audit_needs_from(audit, file, SOURCE_CUDA_TOOLKIT)) ||
           (!audit_declares_torch(audit) && audit_needs_from(audit, file, SOURCE_TORCH)) ||
           is_for_one_python(audit, file);
}

static void named_mark(Audit *audit)
{
    Error fault;
    FOR_EACH (Text, pattern, audit->options->on_demand)
        if (!audit->options->omits_gpu_code && !pattern_check(audit, *pattern, &fault))
            audit_fault_add(audit, NULL, &fault);
    FOR_EACH (AuditedFile, file, audit->files)
        if (file->loading == LOADS_ALWAYS && on_demand_names(audit, file->path))
            file->loading =
                needs_more_than_declared(audit, file) ? LOADS_ALTERNATIVE : LOADS_ON_DEMAND;
}

/* ---- What foreign binaries show. Each reason ends a sentence, and is NULL for none ---- */

/* Whether another binary that loads in that way needs it. */
static bool is_needed_by(const AuditedFile *library, Loading loading)
{
    for (size_t i = 0; i < library->needed_by.count; i++)
        if (library->needed_by.items[i]->loading == loading)
            return true;
    return false;
}

/* Its path up to the last word of its name: `a/libb` for `a/libb_cuda124.so`. */
static const char *stem_of(Arena *arena, const char *path)
{
    const char *name = path_name(path), *end = name + strcspn(name, ".");
    while (end > name && !strchr("_-", end[-1]))
        end--;
    return text_slice(arena, path, (size_t)(end - path));
}

/* No process has two GPU runtimes. One for the CPU beside it proves nothing: many
 * projects load their GPU library whenever it is there. */
static const char *runtime_reason(const Audit *audit, const AuditedFile *file)
{
    const char *runtime = runtime_of(audit, file), *stem = stem_of(audit->arena, file->path);
    FOR_EACH (const AuditedFile, other, audit->files) {
        if (!runtime || !text_equal(stem_of(audit->arena, other->path), stem))
            continue;
        const char *other_runtime = runtime_of(audit, other);
        if (other_runtime && !text_equal(other_runtime, runtime))
            return text_format(audit->arena, "it is the one for %s among alternatives", runtime);
    }
    return NULL;
}

static const char *python_reason(const Audit *audit, const AuditedFile *file)
{
    if (!is_for_one_python(audit, file))
        return NULL;
    FOR_EACH (const AuditedFile, other, audit->files)
        if (text_ends_with(other->path, ".abi3.so") ||
            (text_ends_with(other->path, ".pyd") && !audit_python_abi(audit->arena, other)))
            return text_format(audit->arena, "it is for %s alone, and the wheel is not",
                               audit_python_abi(audit->arena, file));
    return NULL;
}

static const char *gpu_reason(const Audit *audit, const AuditedFile *file)
{
    CudaCode own = audit_gpus_reached(audit->arena, file);
    FOR_EACH (const AuditedFile, other, audit->files) {
        if (file->fatbins.count == 0 || other->fatbins.count == 0)
            continue;
        CudaCode theirs = audit_gpus_reached(audit->arena, other);
        CudaCode common = targets_common(audit->arena, &own, &theirs);
        if (common.sm.count == 0 && common.ptx.count == 0)
            return text_format(audit->arena, "it shares no GPU with `%s`", path_name(other->path));
    }
    return NULL;
}

static const char *reason_for(const Audit *audit, const AuditedFile *file)
{
    if (is_needed_by(file, LOADS_ALWAYS))
        return NULL;
    /* A plain library of the project's own may be what the alternatives are plugged into. */
    bool is_plain =
        !runtime_of(audit, file) && !file->fatbins.count && !text_matches(file->path, "*.libs/*");
    if (!is_plain && is_needed_by(file, LOADS_ALTERNATIVE))
        return "only binaries that do so need it";
    const char *reason = runtime_reason(audit, file);
    reason = reason ? reason : python_reason(audit, file);
    return reason ? reason : gpu_reason(audit, file);
}

/* Each that is marked may leave a library that nothing else needs. */
static void foreign_mark(Audit *audit)
{
    for (bool is_changed = true; is_changed;) {
        is_changed = false;
        FOR_EACH (AuditedFile, file, audit->files) {
            const char *reason = file->loading == LOADS_ALWAYS ? reason_for(audit, file) : NULL;
            if (!reason)
                continue;
            event_emit(audit->options->events, EVENT_NOTE, "took `%s` to load on demand: %s",
                       file->path, reason);
            file->loading = LOADS_ALTERNATIVE;
            is_changed = true;
        }
    }
}

/* What a binary needs loads whenever it does. */
static void needed_unmark(Audit *audit)
{
    for (bool is_changed = true; is_changed;) {
        is_changed = false;
        FOR_EACH (AuditedFile, file, audit->files) {
            if (file->loading != LOADS_ALWAYS && is_needed_by(file, LOADS_ALWAYS)) {
                file->loading = LOADS_ALWAYS;
                is_changed = true;
            }
        }
    }
}

void on_demand_mark(Audit *audit)
{
    named_mark(audit);
    if (audit->options->on_demand.count)
        needed_unmark(audit);
    if (audit->options->is_foreign)
        foreign_mark(audit);
}
