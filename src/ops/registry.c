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
    const Registry *known = registry_list_find(context->registries, name);
    if (!known || setup->root_file)
        return true;
    if (!setup->fingerprint)
        setup->fingerprint = known->config.fingerprint;
    if (text_equal(setup->fingerprint, known->config.fingerprint) && os_is_file(known->root_path))
        setup->root_file = known->root_path;
    return true;
}

bool op_registry_add(Context *context, RegistrySetup setup, RegistryConfig *config, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    Trust trust;
    return own_name_parse(context->arena, &config->name, err) &&
           known_root_offer(context, config->name, &setup, err) &&
           registry_setup_accept(context, &setup, config, &trust, err) &&
           registry_list_add(&env, *config, trust.roles[ROLE_ROOT].bytes, err);
}

bool op_registry_remove(Context *context, RegistryConfig *config, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    return own_name_parse(context->arena, &config->name, err) &&
           registry_list_remove(&env, *config, err);
}
