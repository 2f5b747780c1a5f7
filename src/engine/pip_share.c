#include "engine/pip_share.h"

#include "engine/find.h"
#include "format/marker.h"

typedef struct {
    Context *context;
    Generation installed;
    TextList named;
    TextList located; /* the names that a line gives pip a URL or path for, whatever others say */
    PipShares *shares;
} Sharing;

bool pip_fail_at(const PipRequirement *requirement, Error *err)
{
    return fail_while(err, "could not use line %d of `%s`", requirement->line, requirement->file);
}

static bool can_supply(const Sharing *sharing, const char *name, bool *has, Error *err)
{
    Registries asked;
    *has = name && builds_find(sharing->installed.builds, name);
    if (!context_registries_asked(sharing->context, &asked, err))
        return false;
    for (size_t i = 0; name && !*has && i < asked.count; i++)
        if (!registry_has(asked.items[i], name, has, err) &&
            !context_do_without(sharing->context, asked.items[i], err))
            return fail_while(err, "could not tell whether `%s` is qpkg's or pip's to install",
                              name);
    return true;
}

static void undecided_warn(const Sharing *sharing, const PipRequirement *requirement,
                           const char *variable)
{
    if (!text_list_has(sharing->named, requirement->name))
        event_emit(&sharing->context->events, EVENT_WARNING,
                   "%s:%d: passed over `%s`: qpkg cannot decide its `%s`. If the line applies, add "
                   "'%s%s' to this command, or pip may compile the package",
                   requirement->file, requirement->line, requirement->text, variable,
                   requirement->name, requirement->range);
}

static void location_warn(const Sharing *sharing, const PipRequirement *requirement)
{
    if (requirement->source == PIP_BY_LOCATION && !text_matches(requirement->location, "*.whl*"))
        event_emit(&sharing->context->events, EVENT_WARNING,
                   "%s:%d: `%s` comes from a URL or path, so pip may compile it; to have qpkg's "
                   "build, write its name alone",
                   requirement->file, requirement->line, requirement->name);
}

static bool requirement_share(Sharing *sharing, const PipRequirement *requirement,
                              MarkerVerdict verdict, Error *err)
{
    Context *context = sharing->context;
    PipShares *shares = sharing->shares;
    bool is_ours;
    if (!can_supply(sharing, requirement->name, &is_ours, err))
        return false;
    if (!is_ours && requirement->source == PIP_FROZEN && !requirement->is_constraint) {
        find_fail_absent(context, requirement->name, err);
        error_detail(err, "pip cannot supply `%s` either", requirement->text);
        return pip_fail_at(requirement, err);
    }
    bool is_located = text_list_has(sharing->located, requirement->name);
    PipRequirements *share = !is_ours || is_located       ? &shares->left
                             : verdict.holds != FLAG_TRUE ? &shares->undecided
                             : requirement->is_constraint ? &shares->constraints
                                                          : &shares->taken;
    if (share == &shares->undecided)
        undecided_warn(sharing, requirement, verdict.unknown);
    if (is_ours)
        location_warn(sharing, requirement);
    if (share != &shares->left || !requirement->is_constraint)
        LIST_PUSH(context->arena, share, *requirement);
    return true;
}

bool pip_share(Context *context, PipRequirements requirements, TextList named, PipShares *shares,
               Error *err)
{
    Sharing sharing = {context, .named = named, .shares = shares};
    *shares = (PipShares){0};
    if (!context_read_installed(context, &sharing.installed, err))
        return false;
    MarkerVerdict *verdicts = arena_alloc(context->arena, requirements.count, sizeof *verdicts);
    for (size_t i = 0; i < requirements.count; i++) {
        const PipRequirement *each = &requirements.items[i];
        verdicts[i].holds = FLAG_TRUE;
        if (each->marker && !marker_evaluate(each->marker, context->host, &verdicts[i], err))
            return pip_fail_at(each, err);
        if (verdicts[i].holds != FLAG_FALSE && each->source == PIP_BY_LOCATION && each->name)
            LIST_PUSH(context->arena, &sharing.located, each->name);
    }
    for (size_t i = 0; i < requirements.count; i++) {
        const PipRequirement *each = &requirements.items[i];
        if (verdicts[i].holds != FLAG_FALSE && !requirement_share(&sharing, each, verdicts[i], err))
            return false;
        if (verdicts[i].holds == FLAG_FALSE && !each->is_constraint)
            LIST_PUSH(context->arena, &shares->skipped, *each);
    }
    return true;
}
