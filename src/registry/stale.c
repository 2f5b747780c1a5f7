#include "registry/stale.h"

#include "base/date.h"

#include <inttypes.h>

/* So that the command in the hint holds for a while. */
enum { SPARE_DAYS = 30 };

int64_t stale_clock(const RegistryConfig *config)
{
    return !registry_config_is_builtin(config) ? os_now() - config->max_stale_days * SECONDS_PER_DAY
                                               : IGNORE_EXPIRY;
}

static int64_t days_since(int64_t time)
{
    return (os_now() - time) / SECONDS_PER_DAY;
}

void stale_warn(Arena *arena, const RegistryConfig *config, const Trust *trust,
                const Events *events)
{
    int64_t expiry = trust_expiry(trust), days = days_since(expiry);
    if (!registry_config_is_builtin(config) && expiry <= os_now())
        event_emit(events, EVENT_WARNING,
                   "the data of registry `%s` is stale: it expired on %.10s, %" PRId64
                   " day%s ago, and `--max-stale` allows %" PRId64,
                   config->name ? config->name : config->location, date_format(arena, expiry), days,
                   days == 1 ? "" : "s", config->max_stale_days);
}

static const char *add_command_text(Arena *arena, const RegistryConfig *config)
{
    Buffer command = {.arena = arena};
    buffer_format(&command, "qpkg registry add %s", config->name);
    for (size_t i = 0; registry_config_location(config, i); i++)
        buffer_format(&command, " %s", os_quote_word(arena, registry_config_location(config, i)));
    buffer_format(&command, " --fingerprint %s", config->fingerprint);
    if (config->ca_file)
        buffer_format(&command, " --ca %s", os_quote_word(arena, config->ca_file));
    if (config->token_variable)
        buffer_format(&command, " --token-env %s", config->token_variable);
    buffer_add_text(&command, config->is_system ? " --system" : "");
    return buffer_text(&command);
}

bool stale_hint(Arena *arena, const RegistryConfig *config, const Trust *trust, Error *err)
{
    if (!trust->expired)
        return false;
    const char *command =
        config->name ? text_format(arena, "run `%s ", add_command_text(arena, config)) : "add `";
    error_detail(err, "this machine's clock says %s; if that is wrong, the clock is the cause",
                 date_format(arena, os_now()));
    return fail_with_hint(
        err,
        "a mirror needs `qpkg mirror` again, and a registry its publisher's `qpkg repo renew`; "
        "to accept the old data, %s--max-stale %" PRId64 "`",
        command, days_since(trust->expired) + SPARE_DAYS);
}
