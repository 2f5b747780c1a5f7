#include "solve/explain.h"

#include "model/gpu.h"
#include "model/library_pin.h"
#include "model/normalise.h"
#include "solve/backend.h"
#include "solve/gpu_cover.h"
#include "solve/rank.h"

#include <string.h>

enum { SHOWN_AT_TOP = 6, SHOWN_BELOW = 3, DEPTH_SHOWN = 3, VERSIONS_SHOWN = 8 };

/* Dead ends share their causes, so a walk through all of them might never end. */
enum { REJECTIONS_SEARCHED = 50000 };

static bool is_fact(const Rejection *rejection, const char *fact)
{
    return text_equal(rejection->fact, fact);
}

static bool is_for_other_platform(const Rejection *rejection)
{
    return is_fact(rejection, "os") || is_fact(rejection, "arch");
}

static const Decision *cause_of(const Rejection *rejection)
{
    return rejection->conflict ? rejection->conflict->cause : NULL;
}

static bool is_required(const Decision *decision, const Build *build)
{
    FOR_EACH (const Constraint, constraint, decision->constraints)
        if (!range_contains(&constraint->spec.range, &build->version))
            return false;
    return true;
}

static int compare_newest_first(const void *a, const void *b)
{
    return version_compare(&((const Rejection *)b)->build->version,
                           &((const Rejection *)a)->build->version);
}

/* A decision's rejections, grouped from the most to the least useful to the user. */
typedef struct {
    Rejections this_platform; /* a version in the range asked for */
    Rejections other_library; /* for another version of the host's library */
    Rejections other_platform;
    Rejections out_of_range;
    Rejections unfit_shards; /* were not kept, since nothing in them fits */
    size_t count;
} RejectionGroups;

static bool has_same_build(Rejections rejections, const Rejection *rejection)
{
    /* An installed build is rejected once as kept, and once more as listed. */
    const Build *first = rejections.count ? rejections.items[0].build : NULL;
    return first && first->hashes.digest &&
           text_equal(first->hashes.digest, rejection->build->hashes.digest);
}

static RejectionGroups rejections_group(Arena *arena, const Decision *decision)
{
    Rejections rejected = decision_rejections(arena, decision);
    RejectionGroups groups = {.count = rejected.count};
    FOR_EACH (const Rejection, rejection, rejected) {
        Rejections *group = !is_required(decision, rejection->build) ? &groups.out_of_range
                            : is_fact(rejection, "unfit")            ? &groups.unfit_shards
                            : is_for_other_platform(rejection)       ? &groups.other_platform
                            : is_fact(rejection, "library")          ? &groups.other_library
                                                                     : &groups.this_platform;
        if (!has_same_build(*group, rejection))
            LIST_PUSH(arena, group, *rejection);
    }
    LIST_SORT(&groups.other_library, compare_newest_first);
    LIST_SORT(&groups.out_of_range, compare_newest_first);
    return groups;
}

static const char *own_version(Arena *arena, const Build *build)
{
    (void)arena;
    return build->version.text;
}

static const char *library_version(Arena *arena, const Build *build)
{
    const char *version = library_pin_of(arena, build).version;
    return version ? version : "?";
}

static const char *versions_text(Arena *arena, Rejections rejections,
                                 const char *(*version_of)(Arena *, const Build *))
{
    TextList versions = {0};
    FOR_EACH (const Rejection, rejection, rejections)
        if (versions.count <= VERSIONS_SHOWN)
            text_list_add_once(arena, &versions, version_of(arena, rejection->build));
    if (versions.count > VERSIONS_SHOWN)
        versions.items[VERSIONS_SHOWN] = "and older ones";
    return text_join(arena, versions, ", ");
}

static const char *verdict_title(Arena *arena, const Rejection *rejection, int depth)
{
    const Build *build = rejection->build;
    return text_format(arena, "%s%s%s %s", depth ? build->name : "", depth ? " " : "",
                       build->version.text, build->label);
}

static void decision_describe(Arena *arena, const Decision *decision, int depth, Error *err);

static size_t verdicts_describe(Arena *arena, const Decision *decision, Rejections rejections,
                                int depth, Error *err)
{
    size_t limit = depth ? SHOWN_BELOW : SHOWN_AT_TOP, width = 0;
    rejections.count = rejections.count < limit ? rejections.count : limit;
    FOR_EACH (const Rejection, rejection, rejections) {
        size_t length = strlen(verdict_title(arena, rejection, depth));
        width = length > width ? length : width;
    }
    FOR_EACH (const Rejection, rejection, rejections) {
        bool goes_deeper = cause_of(rejection) && depth < DEPTH_SHOWN;
        error_detail(err, "%*s%-*s   %s%s", depth * 2, "", (int)width,
                     verdict_title(arena, rejection, depth),
                     rejection_word(arena, decision, *rejection).reason, goes_deeper ? ":" : "");
        if (goes_deeper)
            decision_describe(arena, cause_of(rejection), depth + 1, err);
    }
    return rejections.count;
}

static bool has_conflict(const RejectionGroups *groups)
{
    FOR_EACH (const Rejection, rejection, groups->this_platform)
        if (is_fact(rejection, "depends"))
            return true;
    return false;
}

static void decision_describe(Arena *arena, const Decision *decision, int depth, Error *err)
{
    int indent = depth * 2;
    RejectionGroups groups = rejections_group(arena, decision);
    if (depth || has_conflict(&groups))
        FOR_EACH (const Constraint, constraint, decision->constraints)
            error_detail(err, "%*s%s", indent, "", constraint_sentence(arena, constraint));
    Rejections shown = groups.this_platform.count   ? groups.this_platform
                       : groups.other_library.count ? groups.other_library
                                                    : groups.other_platform;
    size_t more = shown.count - verdicts_describe(arena, decision, shown, depth, err);
    if (more)
        error_detail(err, "%*sand %zu more (`qpkg why %s`)", indent, "", more, decision->name);
    const char *library = groups.other_library.count
                              ? library_pin_of(arena, groups.other_library.items[0].build).name
                              : NULL;
    if (library)
        error_detail(err, "%*sthere are %sbuilds for %s %s", indent, "",
                     groups.this_platform.count ? "also " : "", library,
                     versions_text(arena, groups.other_library, library_version));
    if (shown.items != groups.other_platform.items && groups.other_platform.count)
        error_detail(err, "%*sand %zu build%s for other platforms (`qpkg why %s`)", indent, "",
                     groups.other_platform.count, groups.other_platform.count == 1 ? "" : "s",
                     decision->name);
    if (groups.unfit_shards.count)
        error_detail(err, "%*snor does any other build of %s fit", indent, "",
                     versions_text(arena, groups.unfit_shards, own_version));
    if (shown.count == 0 && groups.out_of_range.count)
        error_detail(err, "%*sthe versions of %s are %s", indent, "", decision->name,
                     versions_text(arena, groups.out_of_range, own_version));
    if (groups.count == 0)
        error_detail(err, "%*sno registry that was asked has %s", indent, "", decision->name);
}

static bool has_cuda(const Rejection *rejection)
{
    return rejection->shard ? rejection->shard->cuda.count > 0
                            : build_cuda(rejection->build) != NULL;
}

static bool lacks_only_a_gpu(const Host *host, const Rejection *rejection)
{
    return is_fact(rejection, "cuda") && rejection->is_only_mismatch && !host->cuda_error &&
           (host->gpus.count == 0 || !host->cuda_driver) && build_cuda(rejection->build);
}

/* The flags that describe a machine on which this build would fit. */
static const char *set_flags(Arena *arena, const Build *build)
{
    const CudaCode *code = build_cuda(build);
    TextList targets = code->sm.count ? code->sm : code->ptx;
    int64_t target = targets.count ? numbers_part(targets.items[targets.count / 2], 0) : 80;
    return text_format(arena, "--set gpus=%s --set cuda_driver=%s", capability_text(arena, target),
                       code->toolkit);
}

/* For a build that fits but for some of the GPUs, as an old card that drives the display. */
static const char *spare_gpu_remedy(Arena *arena, const Host *host, const Rejection *rejection)
{
    const CudaCode *code = build_cuda(rejection->build);
    if (!is_fact(rejection, "cuda") || !rejection->is_only_mismatch || !code ||
        !host->cuda_driver || numbers_part(host->cuda_driver, 0) < numbers_part(code->toolkit, 0))
        return NULL;
    TextList places = {0}, served = {0}, spare = {0};
    for (size_t i = 0; i < host->gpus.count; i++) {
        const char *gpu = host->gpus.items[i];
        bool is_served = gpu_cover(host, code, gpu) >= COVER_PTX;
        text_list_add_once(arena, is_served ? &served : &spare, gpu);
        if (is_served)
            LIST_PUSH(arena, &places, text_format(arena, "%zu", i));
    }
    if (served.count == 0)
        return NULL;
    return text_format(arena,
                       "to leave out the GPU of capability %s, name only the others in "
                       "CUDA_VISIBLE_DEVICES, for qpkg and for your programs (`%s` if it is not "
                       "set yet), or pass `--set gpus=%s`",
                       text_join(arena, spare, " and "), text_join(arena, places, ","),
                       text_join(arena, served, ","));
}

/* What the user could change so that this build is taken, or NULL. */
static const char *remedy(Arena *arena, const Host *host, const Rejection *rejection)
{
    const Build *build = rejection->build;
    const char *version = build->version.text;
    const char *without_spare = spare_gpu_remedy(arena, host, rejection);
    if (without_spare)
        return without_spare;
    if (host_uses_rocm(host) && (is_fact(rejection, "cuda") || is_fact(rejection, "torch_cuda")))
        return "this environment's torch is for ROCm, and " ROCM_NOT_SERVED;
    if (lacks_only_a_gpu(host, rejection))
        return text_format(arena,
                           "to install for a GPU that is not here yet, describe it, as in `%s`",
                           set_flags(arena, build));
    if (is_fact(rejection, "cuda") && rejection->is_only_mismatch && host->cuda_error)
        return "mend the driver (`nvidia-smi` should list the GPU), or pass `--backend cuda`";
    if (is_fact(rejection, "version") || is_fact(rejection, "yanked"))
        return text_format(arena, "to take it all the same, ask for `%s==%s`", build->name,
                           version);
    if (is_fact(rejection, "nif") && !host->nif)
        return "run this beside a `mix.exs`, or give `--prefix DIR`, with a working `erl` on PATH";
    if (is_fact(rejection, "backend"))
        return has_cuda(rejection) ? "pass `--backend cuda`" : "pass `--backend cpu`";
    if (rejection->is_only_mismatch && text_starts_with(rejection->fact, "torch") &&
        requirement_text(build->needs, rejection->fact))
        return text_format(arena, "with %storch %s%s, %s would fit",
                           is_fact(rejection, "torch_cuda") ? "a " : "",
                           is_fact(rejection, "torch_cuda") ? "for CUDA " : "",
                           requirement_text(build->needs, rejection->fact), version);
    return NULL;
}

/* For a package that only its wish constrains. */
static const char *range_remedy(Arena *arena, const Decision *decision, Rejections out_of_range)
{
    const Constraint *first = &decision->constraints.items[0];
    if (first->by || decision->constraints.count > 1)
        return NULL;
    FOR_EACH (const Rejection, rejection, out_of_range)
        if (is_fact(rejection, "version") && !version_is_prerelease(&rejection->build->version) &&
            !(rejection->shard && rejection->shard->is_yanked))
            return text_format(arena, "%s %s, but %s, which `qpkg install %s` lifts",
                               rejection->build->version.text,
                               rejection->shard ? "may fit" : "fits",
                               constraint_sentence(arena, first), decision->name);
    return NULL;
}

static const char *first_remedy(Arena *arena, const Host *host, const Decision *decision,
                                size_t *searched)
{
    if (*searched > REJECTIONS_SEARCHED)
        return NULL;
    RejectionGroups groups = rejections_group(arena, decision);
    *searched += groups.count;
    const char *found = range_remedy(arena, decision, groups.out_of_range);
    FOR_EACH (const Rejection, rejection, groups.this_platform)
        if (!found)
            found = cause_of(rejection) ? first_remedy(arena, host, cause_of(rejection), searched)
                                        : remedy(arena, host, rejection);
    if (found)
        return found;
    FOR_EACH (const Rejection, rejection, groups.other_library)
        if (rejection->is_only_mismatch && !rejection->build->yanked &&
            library_pin_of(arena, rejection->build).name)
            return text_format(arena, "after `pip install %s`, %s would fit",
                               requirement_text(rejection->build->needs, "library"),
                               rejection->build->version.text);
    return NULL;
}

void explain_dead_end(Arena *arena, const Host *host, const Decision *dead_end, Error *err)
{
    RejectionGroups groups = rejections_group(arena, dead_end);
    bool is_conflict = has_conflict(&groups);
    bool is_unpublished = groups.this_platform.count + groups.other_library.count +
                              groups.other_platform.count + groups.unfit_shards.count ==
                          0;
    if (is_conflict)
        error_set(err, ERROR_NO_BUILD, "`%s` cannot be installed with all that is needed beside it",
                  dead_end->name);
    else if (is_unpublished)
        error_set(err, ERROR_NO_BUILD, "there is no `%s`",
                  spec_text(arena, &dead_end->constraints.items[0].spec));
    else
        error_set(err, ERROR_NO_BUILD, "no build of `%s` fits this machine", dead_end->name);
    decision_describe(arena, dead_end, 0, err);
    size_t searched = 0;
    const char *first = first_remedy(arena, host, dead_end, &searched);
    if (!is_unpublished)
        error_hint(err, "%s%s%s", first ? first : "", first ? "; or " : "",
                   is_conflict
                       ? "ask for other versions, or remove a package that stands in the way"
                       : "send its publisher the file from `qpkg host -o host.json`");
}

static const char *newer_version_note(Arena *arena, const Wish *wish, const Decision *decision,
                                      Rejections rejected)
{
    const Rejection *newest = NULL;
    FOR_EACH (const Rejection, rejection, rejected) {
        const Version *version = &rejection->build->version;
        if (version_is_prerelease(version) || (wish && !range_contains(&wish->spec.range, version)))
            continue;
        int order = version_compare(version, &(newest ? newest->build : decision->chosen)->version);
        if (order > 0 || (order == 0 && newest && is_for_other_platform(newest)))
            newest = rejection;
    }
    if (!newest)
        return NULL;
    const char *title =
        newest->shard ? text_format(arena, "%s %s", decision->name, newest->shard->version.text)
                      : build_title(arena, newest->build);
    return text_format(arena, "%s is newer, and was passed over: it %s", title,
                       rejection_word(arena, decision, *newest).reason);
}

static const Rejection *nearest_cuda_build(Arena *arena, const Host *host, Rejections rejected)
{
    const Rejection *first = NULL;
    FOR_EACH (const Rejection, rejection, rejected) {
        if (spare_gpu_remedy(arena, host, rejection))
            return rejection;
        if (!first && has_cuda(rejection) && !is_for_other_platform(rejection) &&
            !is_fact(rejection, "library"))
            first = rejection;
    }
    return first;
}

static const char *idle_gpu_note(Arena *arena, const Host *host, const Decision *decision,
                                 Rejections rejected)
{
    const char *name = decision->name;
    const Rejection *best = nearest_cuda_build(arena, host, rejected);
    if (host_uses_rocm(host))
        return text_format(
            arena,
            "%s will not use the GPU: this environment's torch is for ROCm, and " ROCM_NOT_SERVED,
            name);
    if (best && host->torch_cuda && lacks_only_a_gpu(host, best))
        return text_format(arena, "%s has a CUDA build; %s", name, remedy(arena, host, best));
    if (host->gpus.count == 0)
        return NULL;
    if (host->torch && !host->torch_cuda)
        return text_format(arena, "%s will not use the GPU: this environment's torch has no CUDA",
                           name);
    if (!best)
        return text_format(arena, "%s will not use the GPU: it has no CUDA build for this platform",
                           name);
    if (best->shard)
        return text_format(
            arena, "%s will not use the GPU; `qpkg why %s` gives a reason against each CUDA build",
            name, name);
    const char *remedy_text = spare_gpu_remedy(arena, host, best);
    return text_format(arena, "%s will not use the GPU: %s %s %s%s%s", name,
                       best->build->version.text, best->build->label,
                       rejection_word(arena, decision, *best).reason, remedy_text ? "; " : "",
                       remedy_text ? remedy_text : "");
}

/* A wrapper does, unless it stands in for a CUDA build of its own version. */
static bool leaves_gpu_to_others(const Decision *decision, Rejections rejected)
{
    FOR_EACH (const Rejection, rejection, rejected)
        if (has_cuda(rejection) &&
            version_compare(&rejection->build->version, &decision->chosen->version) >= 0)
            return false;
    return build_is_wrapper(decision->chosen);
}

TextList explain_choice(Arena *arena, const SolverInput *input, const Decision *decision)
{
    const Build *chosen = decision->chosen;
    const Wish *wish = wishes_find(input->wishes, chosen->name);
    bool is_as_asked = backend_asked(arena, input, chosen->name) == BACKEND_CPU;
    Arena scratch = {0};
    Rejections rejected = decision_rejections(&scratch, decision);
    const char *const possible[] = {
        newer_version_note(arena, wish, decision, rejected),
        is_as_asked || rank_uses_gpu(input->host, chosen) ||
                leaves_gpu_to_others(decision, rejected)
            ? NULL
            : idle_gpu_note(arena, input->host, decision, rejected),
        chosen->yanked
            ? text_format(arena, "%s was yanked: %s", build_title(arena, chosen), chosen->yanked)
            : NULL,
    };
    arena_release(&scratch);
    TextList notes = {0};
    for (size_t i = 0; i < COUNT_OF(possible); i++)
        if (possible[i])
            LIST_PUSH(arena, &notes, possible[i]);
    return notes;
}
