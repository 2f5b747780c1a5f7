#include "engine/context.h"

#include "format/profile.h"
#include "model/library_pin.h"
#include "probe/probe.h"
#include "store/former_store.h"

#include <string.h>

void context_close(Context *context)
{
    registry_list_close(context->registries);
}

bool context_need_environment(Context *context, Error *err)
{
    if (context->environment && context->environment->store)
        return true;
    Environment *environment = ARENA_NEW(context->arena, Environment);
    if (!probe_environment(context->arena, &context->choice, environment, err))
        return false;
    context->environment = former_store_find(context->arena, environment);
    return true;
}

bool context_try_environment(Context *context, Error *err)
{
    if (context->environment || context_need_environment(context, err))
        return true;
    context->environment = ARENA_NEW(context->arena, Environment);
    return err->kind == ERROR_NO_FILE;
}

bool context_read_installed(const Context *context, Generation *installed, Error *err)
{
    *installed = (Generation){0};
    return !context->environment->store ||
           store_read(context->arena, context->environment, installed, err);
}

static bool host_find(Context *context, Host *host, Error *err)
{
    Bytes bytes;
    if (!context->host_file)
        return context_try_environment(context, err) &&
               probe_host(context->arena, context->environment, context->home.cache, host, err);
    return os_read_file(context->arena, context->host_file, MIB, &bytes, err) &&
           (profile_parse_saved(context->arena, bytes, host, err) ||
            fail_while(err, "could not read the profile `%s`", context->host_file));
}

/* Whoever names a GPU that is not here means a machine on which their torch runs. */
static void driver_assume(Context *context, const Host *found, Host *host)
{
    if (host->gpus.items == found->gpus.items || host->gpus.count == 0)
        return;
    host->cuda_error = NULL;
    if (host->cuda_driver || !host->torch_cuda)
        return;
    host->cuda_driver = host->torch_cuda;
    event_emit(&context->events, EVENT_NOTE,
               "assuming a driver for CUDA %s, as torch needs; `--set cuda_driver=` names another",
               host->cuda_driver);
}

bool context_need_host(Context *context, Error *err)
{
    if (context->host)
        return true;
    Host found, *host = ARENA_NEW(context->arena, Host);
    if (!host_find(context, &found, err))
        return false;
    *host = found;
    if (!profile_set(context->arena, host, context->host_settings, &context->events, err)) {
        err->kind = ERROR_USAGE;
        return false;
    }
    driver_assume(context, &found, host);
    context->host = context->host_to_complete = host;
    context->skips_import_check = context->host_file || !text_equal(host->torch, found.torch);
    return true;
}

Distributions context_distributions(Context *context)
{
    if (!context->distributions && context->environment) {
        Distributions *found = ARENA_NEW(context->arena, Distributions);
        *found = distributions_list(context->arena, context->environment);
        context->distributions = found;
    }
    return context->distributions ? *context->distributions : (Distributions){0};
}

void context_find_library(Context *context, const char *name)
{
    Host *host = context->host_to_complete;
    if (!name || !host || library_version_on(host, name))
        return;
    Distributions distributions = context_distributions(context);
    const Distribution *found = LIST_SEARCH(distributions, name);
    if (found)
        library_pin_set(context->arena, host,
                        (LibraryPin){name, text_slice(context->arena, found->version,
                                                      strcspn(found->version, "+"))});
}

void context_find_libraries(Context *context, Builds builds)
{
    FOR_EACH (BuildRef, build, builds)
        context_find_library(context, library_pin_of(context->arena, *build).name);
}

bool context_read_host(const Context *context, const char *path, const Host **host, Error *err)
{
    Context other = *context;
    other.host = NULL;
    other.host_file = path;
    bool ok = context_need_host(&other, err);
    *host = other.host;
    return ok;
}

bool context_for_host(Context *context, const Host *host, Context *other, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    *other = *context;
    other->host = host;
    other->host_to_complete = NULL;
    other->skips_import_check = true;
    return true;
}

const char *context_host_line(const Context *context)
{
    const char *label = context->environment ? context->environment->label : context->host_file;
    return text_format(context->arena, "%s  (%s)", host_triple(context->arena, context->host),
                       label ? label : "no Python");
}

void context_announce_host(Context *context)
{
    if (!context->has_announced_host)
        event_emit(&context->events, EVENT_HOST, "%s", context_host_line(context));
    context->has_announced_host = true;
}

RegistryEnv context_registry_env(Context *context)
{
    return (RegistryEnv){context->arena, &context->home, &context->events, context->is_offline};
}

bool context_need_registries(Context *context, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    context->has_registries =
        context->has_registries || registry_list_load(&env, &context->registries, err);
    return context->has_registries;
}

bool context_find_registry(Context *context, const char *name, Registry **registry, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    *registry = registry_list_find(context->registries, name);
    return *registry || fail(err, "you have no registry `%s`", name);
}

const char *context_free_name(const Context *context, const char *name, const char *fingerprint)
{
    return registry_list_find(context->registries, name)
               ? text_format(context->arena, "%s-%.8s", name, fingerprint)
               : name;
}

bool context_registries_asked(Context *context, Registries *asked, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    *asked = context->registries;
    asked->count -= context->lacks_public;
    if (!context->only_registry)
        return true;
    Registry *only;
    if (!context_find_registry(context, context->only_registry, &only, err))
        return fail_with_hint(err, "`qpkg registry list` shows those that you have");
    *asked = (Registries){0};
    LIST_PUSH(context->arena, asked, only);
    return true;
}

bool context_do_without(Context *context, const Registry *registry, const Error *err)
{
    if (!registry->is_public || context->only_registry)
        return false;
    event_emit(&context->events, EVENT_WARNING, "going on without registry `%s`: %s",
               registry->config.name, err->causes[0]);
    context->lacks_public = true;
    return true;
}

const char *context_command_line(const Context *context, const char *command)
{
    Arena *arena = context->arena;
    const EnvironmentChoice *choice = &context->choice;
    const char *path = choice->python ? choice->python : choice->prefix;
    const char *place = path ? text_format(arena, " --%s %s", choice->python ? "python" : "prefix",
                                           os_quote_word(arena, path))
                             : "";
    return text_format(arena, "qpkg %s%s%s", command, place, choice->user ? " --user" : "");
}

const char *context_command(const Context *context, const char *command)
{
    return text_format(context->arena, "`%s`", context_command_line(context, command));
}
