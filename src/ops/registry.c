#include "ops/registry.h"

#include "ops/installed.h"

static bool own_name_parse(Arena *arena, const char **name, Error *err)
{
    if (!operand_name(arena, *name, name, err))
        return false;
    return !text_equal(*name, BUILTIN_REGISTRY) ||
           fail_as(err, ERROR_USAGE, "`" BUILTIN_REGISTRY "` is the registry that comes with qpkg");
}

/* A registry that is added again has been vouched for before. */
static bool known_root_offer(Context *context, const char *name, Introduction *introduction,
                             Error *err)
{
    if (!context_need_registries(context, err))
        return false;
    const Registry *known = registries_find(context->registries, name);
    if (!known || introduction->root_file)
        return true;
    if (!introduction->fingerprint)
        introduction->fingerprint = known->source.fingerprint;
    if (text_equal(introduction->fingerprint, known->source.fingerprint) &&
        os_is_file(known->root_path))
        introduction->root_file = known->root_path;
    return true;
}

bool op_registry_add(Context *context, Introduction introduction, Source *source, Error *err)
{
    Surroundings around = context_surroundings(context);
    Trust trust;
    return own_name_parse(context->arena, &source->name, err) &&
           known_root_offer(context, source->name, &introduction, err) &&
           introduction_accept(context, &introduction, source, &trust, err) &&
           registries_add(&around, *source, trust.roles[ROLE_ROOT].bytes, err);
}

bool op_registry_remove(Context *context, Source *source, Error *err)
{
    Surroundings around = context_surroundings(context);
    return own_name_parse(context->arena, &source->name, err) &&
           registries_remove(&around, *source, err);
}
