#include "ops/registry.h"

#include "engine/operand.h"

static bool registry_name_parse(Arena *arena, const char **name, Error *err)
{
    if (!operand_name(arena, *name, name, err))
        return false;
    return !text_equal(*name, BUILTIN_REGISTRY) ||
           fail_as(err, ERROR_USAGE, "`" BUILTIN_REGISTRY "` is the registry that comes with qpkg");
}

/* A registry that is added again keeps the root that the user accepted before. */
static bool saved_root_reuse(Context *context, const char *name, RegistrySetup *setup, Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    const Registry *added = registry_list_find(context->registries, name);
    if (!added || setup->root_file)
        return true;
    if (!setup->fingerprint)
        setup->fingerprint = added->config.fingerprint;
    if (text_equal(setup->fingerprint, added->config.fingerprint) && os_is_file(added->root_path))
        setup->root_file = added->root_path;
    return true;
}

bool op_registry_add(Context *context, RegistrySetup setup, RegistryConfig *config, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    Trust trust;
    return registry_name_parse(context->arena, &config->name, err) &&
           saved_root_reuse(context, config->name, &setup, err) &&
           registry_setup_accept(context, &setup, config, &trust, err) &&
           registry_list_add(&env, *config, trust.roles[ROLE_ROOT].bytes, err);
}

bool op_registry_remove(Context *context, RegistryConfig *config, Error *err)
{
    RegistryEnv env = context_registry_env(context);
    return registry_name_parse(context->arena, &config->name, err) &&
           registry_list_remove(&env, *config, err);
}
