#include "ops/registry.h"

#include "model/name.h"
#include "ops/installed.h"

#include <string.h>

static bool own_name_parse(Arena *arena, const char *text, const char **name, Error *err)
{
    if (!operand_name(arena, text, name, err))
        return false;
    return !text_equal(*name, BUILTIN_REGISTRY) ||
           fail_as(err, ERROR_USAGE, "`" BUILTIN_REGISTRY "` is the registry that comes with qpkg");
}

static bool location_parse(Arena *arena, const char *text, const char **location, Error *err)
{
    if (text_starts_with(text, "file://"))
        text += strlen("file://");
    const char *host = strstr(text, "://");
    *location = host ? text : os_absolute_path(arena, text);
    if (!text[0] || !text_is_printable(*location) ||
        (host && (!location_is_remote(text) || strpbrk(text, "?# ")))) {
        error_set(err, ERROR_USAGE, "`%s` is not the address of a registry", text);
        return fail_with_hint(err, "give the folder, or the http(s) URL, that holds `metadata/`");
    }
    if (host && strcspn(host + 3, "@") < strcspn(host + 3, "/")) {
        error_set(err, ERROR_USAGE,
                  "the URL holds a user name or password, which messages would show");
        return fail_with_hint(err, "give the URL without them");
    }
    return true;
}

static bool root_get(Context *context, const Introduction *introduction, const char *location,
                     Trust *trust, Error *err)
{
    Arena *arena = context->arena;
    Bytes bytes;
    if (introduction->root_file)
        return os_read_file(arena, introduction->root_file, MIB, &bytes, err) &&
               (trust_start(arena, bytes, trust, err) ||
                fail_while(err, "`%s` cannot be trusted as a root", introduction->root_file));
    Fetcher fetcher = {.arena = arena, .location = location};
    bool ok = trust_start_from_first_root(&fetcher, trust, err);
    fetcher_close(&fetcher);
    if (!ok && err->kind == ERROR_NOT_SERVED)
        error_hint(err, "give the folder, or the URL, that holds `metadata/`");
    return ok || fail_while(err, "could not read a registry at %s", location);
}

static bool fingerprint_accept(Context *context, const Introduction *introduction,
                               const char *found, Error *err)
{
    if (introduction->fingerprint) {
        if (text_equal(text_lower(context->arena, introduction->fingerprint), found))
            return true;
        error_set(err, ERROR_UNTRUSTED, "the registry's root does not have the fingerprint given");
        error_detail(err, "its own is %s", found);
        return fail_with_hint(err, "check the address and the fingerprint with its publisher");
    }
    if (introduction->root_file)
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

bool op_registry_add(Context *context, const Introduction *introduction, Source *source, Error *err)
{
    Arena *arena = context->arena;
    Trust trust;
    if (introduction->fingerprint && !name_is_digest(text_lower(arena, introduction->fingerprint)))
        return fail_as(err, ERROR_USAGE, "a fingerprint is 64 hex digits, and `%s` is not",
                       introduction->fingerprint);
    if (!own_name_parse(arena, introduction->name, &source->name, err) ||
        !location_parse(arena, introduction->location, &source->location, err) ||
        !root_get(context, introduction, source->location, &trust, err))
        return false;
    source->fingerprint = trust_fingerprint(arena, &trust);
    return fingerprint_accept(context, introduction, source->fingerprint, err) &&
           registries_add(arena, &context->home, &context->events, *source,
                          trust.roles[ROLE_ROOT].bytes, err);
}

bool op_registry_remove(Context *context, const char *name, Error *err)
{
    return own_name_parse(context->arena, name, &name, err) &&
           registries_remove(context->arena, &context->home, &context->events, name, err);
}
