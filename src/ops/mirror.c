#include "ops/mirror.h"

#include "mirror/copy.h"
#include "model/name.h"
#include "registry/registry_refresh.h"
#include "wrap/url.h"

/* `trust` gets the root that the user gave, or all that they have verified. */
static bool origin_find(Context *context, const RegistrySetup *from, RegistryConfig *config,
                        Trust *trust, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    const char *text = from->locations.items[0];
    Registry *added = registry_list_find(context->registries, name_fold(context->arena, text));
    bool has_trust_option = from->root_file || from->fingerprint;
    *config = (RegistryConfig){0};
    if (!added || (has_trust_option && os_look(text).kind != OS_NOTHING))
        return registry_setup_accept(context, from, config, trust, err) ||
               (os_is_bare_name(text) && os_look(text).kind == OS_NOTHING &&
                fail_with_hint(
                    err, "nor have you a registry `%s`; `qpkg registry list` shows yours", text));
    if (has_trust_option)
        return fail_as(err, ERROR_USAGE,
                       "registry `%s` is trusted already: leave out `--root` and `--fingerprint`",
                       text);
    if (!registry_setup_settings(context, from, &added->config, err) ||
        !registry_refresh(added, err))
        return false;
    *config = added->config;
    *trust = added->trust;
    return true;
}

static bool destination_parse(Context *context, const char *text, const char **location, Error *err)
{
    if (!registry_setup_location(context->arena, text, location, err))
        return false;
    if (url_is_http(*location)) {
        error_set(err, ERROR_USAGE, "a mirror cannot be written to a web server");
        return fail_with_hint(err,
                              "give the folder that it serves, a `.tar`, or `s3://BUCKET/PREFIX`");
    }
    if (text_matches(*location, "*.tar.*z*") || text_ends_with(*location, ".tgz") ||
        text_ends_with(*location, ".zip")) {
        error_set(
            err, ERROR_USAGE,
            "a mirror in one file is a plain `.tar`, since its archives are compressed already");
        return fail_with_hint(err, "give a name that ends in `.tar`");
    }
    return !(context->is_offline && location_is_remote(*location)) ||
           fail_as(err, ERROR_USAGE, "`--offline` forbids writing to %s", text);
}

static bool is_same_place(Arena *arena, const char *a, const char *b)
{
    if (location_is_remote(a))
        return text_equal(text_join(arena, text_split(arena, a, '/'), "/"),
                          text_join(arena, text_split(arena, b, '/'), "/"));
    return os_real_path(arena, a) && text_equal(os_real_path(arena, a), os_real_path(arena, b));
}

static bool mirror_make(Context *context, const MirrorOptions *options, Mirror *mirror,
                        MirrorResult *result, Error *err)
{
    MirrorSelection selection;
    if (!selection_make(context, mirror, &options->filter, &selection, err))
        return false;
    selection.prunes = options->prunes;
    result->fingerprint = mirror->fingerprint;
    result->expires = trust_expiry(&mirror->trust);
    return mirror_copy(mirror, &selection, &result->report, err);
}

bool op_mirror(Context *context, const MirrorOptions *options, MirrorResult *result, Error *err)
{
    RegistryConfig config;
    Trust trust;
    *result = (MirrorResult){0};
    if (options->filter.backend != BACKEND_ANY && options->filter.host_files.count == 0)
        return fail_as(err, ERROR_USAGE,
                       "`--backend` picks for a machine, so it needs `--host FILE`");
    if (!destination_parse(context, options->to, &result->location, err) ||
        !origin_find(context, &options->from, &config, &trust, err))
        return false;
    if (is_same_place(context->arena, config.location, result->location))
        return fail_as(err, ERROR_USAGE, "%s cannot be mirrored onto itself", config.location);
    result->name = config.fingerprint ? config.name : NULL;
    MirrorSetup setup = {&config,
                         &trust,
                         result->location,
                         &context->home,
                         &context->events,
                         context->is_offline,
                         .is_dry_run = options->is_dry_run};
    if (options->expected_timestamp && !os_read_file(context->arena, options->expected_timestamp,
                                                     MIB, &setup.expected_timestamp, err))
        return false;
    Mirror *mirror = ARENA_NEW(context->arena, Mirror);
    bool ok = mirror_open(context->arena, &setup, mirror, err) &&
              mirror_make(context, options, mirror, result, err);
    mirror_close(mirror);
    return ok;
}
