#include "engine/requires_dist.h"

#include "base/path.h"
#include "engine/carried.h"
#include "format/distribution.h"
#include "format/marker.h"
#include "format/wheel_metadata.h"
#include "store/store.h"

#include <string.h>

static bool metadata_read(const Context *context, const Build *build, WheelMetadata *metadata)
{
    Arena *arena = context->arena;
    const char *folder = store_package_path(arena, context->environment, build);
    Manifest manifest;
    Error unreadable;
    if (!store_read_manifest(arena, context->environment, build, &manifest, &unreadable))
        return false;
    const PackageFile *file = distribution_own_metadata(arena, &manifest);
    Bytes bytes;
    return file &&
           os_read_file(arena, path_join(arena, folder, file->path), METADATA_SIZE_LIMIT, &bytes,
                        &unreadable) &&
           wheel_metadata_parse(arena, bytes, metadata, &unreadable);
}

/* pip's copy comes first on Python's path, which still names qpkg's packages as they were before
 * the change. NULL when there is none. */
static const char *version_installed(Context *context, Builds builds, const char *name)
{
    Distributions distributions = context_distributions(context);
    const Distribution *distribution = LIST_SEARCH(distributions, name);
    const Build *build = builds_find(builds, name);
    bool is_pips =
        distribution && !path_is_within(distribution->metadata, context->environment->store);
    return is_pips ? distribution->version : build ? build->version.text : NULL;
}

/* A range that only pip can read is taken to fit. */
static bool version_fits(Arena *arena, const char *text, const char *wanted)
{
    Version version;
    Range range;
    Error unreadable;
    return !version_parse(arena, text, &version, &unreadable) ||
           !range_parse(arena, wanted, &range, &unreadable) || range_contains(&range, &version);
}

static const char *for_pip(Arena *arena, const PipRequirement *requirement)
{
    const char *extras = requirement->extras ? text_format(arena, "[%s]", requirement->extras) : "";
    return text_format(arena, "%s%s%s", requirement->name, extras,
                       text_replace(arena, requirement->range, " ", ""));
}

/* Whether it is a whole package of the catalogue, which pip would compile. */
static bool is_in_catalogue(Arena *arena, const PipRequirement *requirement)
{
    const CarriedRecipe *carried = carried_find(arena, requirement->name);
    return carried && !requirement->location && carried->recipe.kind == RECIPE_WHEEL;
}

static void requirements_warn(Context *context, Builds builds, const WheelMetadata *metadata)
{
    Arena *arena = context->arena;
    PipRequirements requirements = wheel_metadata_requirements(arena, metadata, context->host);
    TextList lacks = {0}, words = {0}, ours = {0}, commands = {0};
    FOR_EACH (const PipRequirement, each, requirements) {
        const char *version = version_installed(context, builds, each->name);
        if (version && version_fits(arena, version, each->range))
            continue;
        const char *wanted = each->location ? each->text : for_pip(arena, each);
        text_list_add_once(arena, &lacks,
                           version ? text_format(arena, "`%s` (it has %s)", wanted, version)
                                   : text_format(arena, "`%s`", wanted));
        if (is_in_catalogue(arena, each))
            text_list_add_once(
                arena, &ours,
                os_quote_word(arena, text_format(arena, "%s%s", each->name,
                                                 text_replace(arena, each->range, " ", ""))));
        else
            text_list_add_once(arena, &words, os_quote_word(arena, wanted));
    }
    if (ours.count)
        LIST_PUSH(arena, &commands,
                  context_command(context,
                                  text_format(arena, "install %s", text_join(arena, ours, " "))));
    if (words.count)
        LIST_PUSH(arena, &commands,
                  text_format(arena, "`pip install %s`", text_join(arena, words, " ")));
    if (lacks.count)
        event_emit(&context->events, EVENT_WARNING,
                   "%s needs what this environment lacks: %s. Run %s", metadata->name,
                   text_join(arena, lacks, ", "), text_join(arena, commands, ", and "));
}

/* The host names only Python's minor version, and a marker's verdict allows for that. */
static void python_warn(const Context *context, const WheelMetadata *metadata)
{
    Arena *arena = context->arena;
    TextList clauses = text_split(arena, metadata->requires_python, ',');
    FOR_EACH (Text, clause, clauses) {
        int length = (int)strspn(*clause, "<>=!~ ");
        const char *marker =
            text_format(arena, "python_full_version %.*s '%s'", length, *clause, *clause + length);
        MarkerVerdict verdict;
        Error unreadable;
        if (marker_evaluate(marker, context->host, &verdict, &unreadable) &&
            verdict.holds == FLAG_FALSE)
            event_emit(&context->events, EVENT_WARNING,
                       "%s is for Python %s, and this environment has %s", metadata->name, *clause,
                       context->host->python_abi);
    }
}

void requires_dist_warn(Context *context, const Plan *plan)
{
    FOR_EACH (const Change, change, plan->changes) {
        WheelMetadata metadata;
        if (!context->environment->python || !change->after ||
            !metadata_read(context, change->after, &metadata))
            continue;
        requirements_warn(context, plan->goal.builds, &metadata);
        if (metadata.requires_python)
            python_warn(context, &metadata);
    }
}
