#include "ops/installed.h"

#include "engine/operand.h"
#include "store/linked_folder.h"

bool op_list(Context *context, Generation *current, Error *err)
{
    return context_need_environment(context, err) &&
           store_read(context->arena, context->environment, current, err);
}

bool op_path(Context *context, const char *name, const char **path, Error *err)
{
    Generation current;
    const Build *build;
    if (!op_list(context, &current, err) ||
        !operand_installed(context, &current, name, &build, err))
        return false;
    if (linked_folders_lack_library(context->arena, context->environment, current.builds, build))
        event_emit(&context->events, EVENT_NOTE,
                   "this folder does not follow upgrades; after `qpkg doctor --repair`, `qpkg "
                   "path` gives one that does");
    *path = linked_folders_public_path(context->arena, context->environment, current.builds, build);
    return true;
}
