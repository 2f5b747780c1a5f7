#include "registry/cache.h"
#include "cli/command.h"
#include "cli/say.h"

static bool run_clean(Invocation *invocation, Error *err)
{
    Arena *arena = invocation->arena;
    uint64_t size;
    if (!cache_clean(arena, invocation->context.home.cache, &size, err))
        return false;
    say_line("Removed %s from the cache", text_size(arena, size));
    Json *object = json_new(arena, JSON_OBJECT);
    json_set(arena, object, "size", json_number(arena, (int64_t)size));
    if (option_given(invocation, OPTION_JSON))
        print_json(arena, object);
    return true;
}

const Command cmd_cache_clean = {
    .name = "cache clean",
    .operands = "",
    .summary = "Remove what was downloaded or probed; what is installed and trusted stays",
    .run = run_clean,
};
