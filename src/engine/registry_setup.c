#include "engine/registry_setup.h"

#include "model/name.h"
#include "net/failover.h"
#include "wrap/url.h"

#include <string.h>

bool registry_setup_location(Arena *arena, const char *text, const char **location, Error *err)
{
    if (!url_check_no_login(arena, text, err) || !url_to_path(arena, &text, err))
        return false;
    const char *host = strstr(text, "://");
    *location = host ? text : os_absolute_path(arena, text);
    if (!text[0] || !text_is_printable(*location) ||
        (host && (!location_is_remote(text) || strpbrk(text, "?# ")))) {
        error_set(err, ERROR_USAGE, "`%s` is not the address of a registry",
                  url_shown(arena, text));
        return fail_with_hint(err, "give a folder, a `.tar`, or an http(s) or s3 URL with no `?`");
    }
    if (!host && os_is_file(*location) && !location_is_tar(*location)) {
        error_set(err, ERROR_USAGE, "`%s` is a file, and its name does not end in `.tar`", text);
        return fail_with_hint(
            err, "a registry in one file is a plain tar; unpack one that is compressed");
    }
    return true;
}

static bool locations_parse(Arena *arena, TextList texts, RegistryConfig *config, Error *err)
{
    if (texts.count > LOCATION_LIMIT)
        return fail_as(err, ERROR_USAGE, "a registry may have at most %d URLs", LOCATION_LIMIT);
    FOR_EACH (Text, text, texts) {
        const char *location;
        if (!registry_setup_location(arena, *text, &location, err))
            return false;
        if (text == texts.items)
            config->location = location;
        else
            LIST_PUSH(arena, &config->fallbacks, location);
    }
    return true;
}

static bool token_variable_take(Context *context, const char *variable, RegistryConfig *config,
                                Error *err)
{
    /* It is not shown, since it may be the token itself. */
    if (!text_is_made_of(variable, LETTERS DIGITS "_") || !os_variable(context->arena, variable)) {
        error_set(err, ERROR_USAGE, "`--token-env` names no variable that is set");
        return fail_with_hint(err, "put the token in a variable, and give its name with no `$`");
    }
    config->token_variable = variable;
    if (text_starts_with(config->location, "http://"))
        event_emit(&context->events, EVENT_WARNING,
                   "over plain HTTP, anyone on the way can read the token");
    return true;
}

bool registry_setup_settings(Context *context, const RegistrySetup *setup, RegistryConfig *config,
                             Error *err)
{
    const char *days = setup->max_stale, *ca_file = setup->ca_file;
    if (days && !(text_to_number(days, &config->max_stale_days) &&
                  config->max_stale_days <= STALE_LIMIT_DAYS))
        return fail_as(err, ERROR_USAGE, "`--max-stale` takes 0 to %d days, not `%s`",
                       STALE_LIMIT_DAYS, days);
    if (ca_file) {
        config->ca_file = os_absolute_path(context->arena, ca_file);
        if (!os_is_file(ca_file) || !text_is_printable(config->ca_file))
            return fail_as(err, ERROR_USAGE,
                           "`--ca` takes a file of certificates, and `%s` is none", ca_file);
    }
    return !setup->token_variable ||
           token_variable_take(context, setup->token_variable, config, err);
}

static bool first_root_attempt(Fetcher *fetcher, void *trust, Error *err)
{
    return trust_start_from_first_root(fetcher, trust, err);
}

static bool first_root_fetch(Context *context, const RegistryConfig *config, Trust *trust,
                             Error *err)
{
    Fetcher fetcher = fetcher_of(context->arena, config, &context->events, context->is_offline);
    bool ok = failover_run(&fetcher, first_root_attempt, trust, err);
    fetcher_close(&fetcher);
    if (!ok && err->kind == ERROR_NOT_SERVED)
        error_hint(err, "give the folder, or the URL, that holds `metadata/`");
    return ok || fail_while(err, "could not read a registry at %s", config->location);
}

static bool root_read(Arena *arena, const char *path, Trust *trust, Error *err)
{
    Bytes bytes;
    return os_read_file(arena, path, MIB, &bytes, err) &&
           ((saved_text_decode(arena, &bytes, err) && trust_start(arena, bytes, trust, err)) ||
            fail_while(err, "`%s` cannot be trusted as a root", path));
}

static bool fingerprint_accept(Context *context, const RegistrySetup *setup, const char *found,
                               Error *err)
{
    if (setup->fingerprint) {
        if (text_equal(text_lower(context->arena, setup->fingerprint), found))
            return true;
        error_set(err, ERROR_UNTRUSTED, "the registry's root does not have the fingerprint given");
        error_detail(err, "its own is %s", found);
        return fail_with_hint(err, "check the address and the fingerprint with its publisher");
    }
    if (setup->root_file)
        return true;
    if (context->ask) {
        const char *question = text_format(
            context->arena, "Its fingerprint is %s\nIs that what its publisher gave you? [y/N] ",
            found);
        const char *typed = context->ask(context->arena, question, OS_SHOW_TYPING);
        const char *answer =
            text_lower(context->arena, text_trim(context->arena, typed ? typed : ""));
        if (text_equal(answer, "y") || text_equal(answer, "yes"))
            return true;
    }
    error_set(err, ERROR_UNTRUSTED, "nothing vouches for this registry");
    error_detail(err, "its fingerprint is %s", found);
    return fail_with_hint(err,
                          "pass `--fingerprint HEX` or `--root FILE`, as its publisher gave them");
}

bool registry_setup_accept(Context *context, const RegistrySetup *setup, RegistryConfig *config,
                           Trust *trust, Error *err)
{
    Arena *arena = context->arena;
    if (setup->fingerprint && !name_is_digest(text_lower(arena, setup->fingerprint)))
        return fail_as(err, ERROR_USAGE, "a fingerprint is 64 hex digits, and `%s` is not",
                       setup->fingerprint);
    if (!locations_parse(arena, setup->locations, config, err) ||
        !registry_setup_settings(context, setup, config, err) ||
        !(setup->root_file ? root_read(arena, setup->root_file, trust, err)
                           : first_root_fetch(context, config, trust, err)))
        return false;
    config->fingerprint = trust_fingerprint(arena, trust);
    return fingerprint_accept(context, setup, config->fingerprint, err);
}
