#include "cli/options.h"

#include "format/lock.h"
#include "model/normalise.h"

#include <inttypes.h>

const Option option_table[OPTION_COUNT] = {
#define OPTION(id, ...) [OPTION_##id] = {__VA_ARGS__},
#include "cli/option_table.h"
#undef OPTION
};

bool option_given(const Invocation *invocation, OptionId option)
{
    return invocation->values[option].count > 0;
}

const char *option_value(const Invocation *invocation, OptionId option)
{
    return option_given(invocation, option) ? invocation->values[option].items[0] : NULL;
}

bool option_backend(const Invocation *invocation, Backend *backend, Error *err)
{
    const char *text = option_value(invocation, OPTION_BACKEND);
    Arena *arena = invocation->arena;
    if (backend_parse(text ? text_lower(arena, text) : NULL, backend))
        return true;
    error_set(err, ERROR_USAGE, "`--backend` takes `cpu` or `cuda`, not `%s`", text);
    if (spelling_is_rocm(arena, text))
        error_hint(err, ROCM_NOT_SERVED);
    return false;
}

const char *option_lock_path(const Invocation *invocation)
{
    return option_given(invocation, OPTION_LOCK) ? option_value(invocation, OPTION_LOCK)
                                                 : LOCK_NAME;
}

RegistrySetup option_registry_setup(const Invocation *invocation, TextList locations)
{
    return (RegistrySetup){
        .locations = locations,
        .root_file = option_value(invocation, OPTION_ROOT),
        .fingerprint = option_value(invocation, OPTION_FINGERPRINT),
        .ca_file = option_value(invocation, OPTION_CA),
        .token_variable = option_value(invocation, OPTION_TOKEN_ENV),
        .max_stale = option_value(invocation, OPTION_MAX_STALE),
    };
}

bool option_number(const Invocation *invocation, OptionId option, int64_t least, int64_t most,
                   int64_t *number, Error *err)
{
    const char *text = option_value(invocation, option);
    return !text || (text_to_number(text, number) && *number >= least && *number <= most) ||
           fail_as(err, ERROR_USAGE, "`--%s` takes %" PRId64 " to %" PRId64 "%s, not `%s`",
                   option_table[option].name, least, most,
                   text_equal(option_table[option].value, "DAYS") ? " days" : "", text);
}

const char *option_synopsis(Arena *arena, OptionId id)
{
    const Option *option = &option_table[id];
    const char *letter = option->letter ? text_format(arena, "-%c,", option->letter) : "";
    return text_format(arena, "%3s --%s %s", letter, option->name,
                       option->value ? option->value : "");
}
