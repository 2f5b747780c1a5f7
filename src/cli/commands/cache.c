/* `qpkg cache clean`. */
#include "cli/command.h"
#include "registry/cache_clean.h"

static bool run_clean(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    const Context *context = &invocation->context;
    CacheCleaning cleaning;
    if (!cache_clean(arena, context->home.cache, option_given(invocation, OPTION_TOOLCHAINS),
                     &context->events, &cleaning, err))
        return false;
    print_status("Removed %s from the cache", text_size(arena, cleaning.size));
    if (cleaning.has_kept_toolchains)
        print_status(
            "Kept the toolchains that builds have fetched; `--toolchains` removes them too");
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "size", json_number(arena, (int64_t)cleaning.size));
    command_print_json(invocation, object);
    return true;
}

const Command cmd_cache_clean = {
    .name = "cache clean",
    .summary = "Remove cached archives, probed facts and compiled GPU code",
    .details = "What is installed or trusted stays, and so does any file that qpkg did not write.\n"
               "The toolchains that builds have fetched stay unless --toolchains is given.",
    .takes = TAKES(TOOLCHAINS),
    .run = run_clean,
};
