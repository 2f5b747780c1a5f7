#include "ops/registry.h"

#include "engine/operand.h"

static bool own_name_parse(Arena *arena, const char **name, Error *err)
{
    if (!operand_name(arena, *name, name, err))
        return false;
    return !text_equal(*name, BUILTIN_REGISTRY) ||
           fail_as(err, ERROR_USAGE, "`" BUILTIN_REGISTRY "` is the registry that comes with qpkg");
}

/* A registry that is added again has been vouched for before. */
static bool known_root_offer(Context *context, const char *name, RegistrySetup *setup, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    const Registry *known = registries_find(context->registries, name);
    if (!known || setup->root_file)
        return true;
    if (!setup->fingerprint)
        setup->fingerprint = known->source.fingerprint;
    if (text_equal(setup->fingerprint, known->source.fingerprint) && os_is_file(known->root_path))
        setup->root_file = known->root_path;
    return true;
}

bool op_registry_add(Context *context, RegistrySetup setup, RegistryConfig *source, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    Trust trust;
    return own_name_parse(context->arena, &source->name, err) &&
           known_root_offer(context, source->name, &setup, err) &&
           registry_setup_accept(context, &setup, source, &trust, err) &&
           registries_add(&env, *source, trust.roles[ROLE_ROOT].bytes, err);
}

bool op_registry_remove(Context *context, RegistryConfig *source, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    return own_name_parse(context->arena, &source->name, err) &&
           registries_remove(&env, *source, err);
}
