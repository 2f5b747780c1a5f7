#include "ops/installed.h"

#include "model/name.h"
#include "store/linked_folder.h"

bool operand_spec(Arena *arena, const char *text, Spec *spec, Error *err)
{
    if (spec_parse(arena, text, spec, err))
        return true;
    err->kind = ERROR_USAGE;
    return fail_with_hint(err, "ask for `NAME`, `NAME==1.2` or, in quotes, `'NAME>=1,<2'`");
}

bool operand_name(Arena *arena, const char *text, const char **name, Error *err)
{
    if (name_parse(arena, text, name, err))
        return true;
    err->kind = ERROR_USAGE;
    return false;
}

bool installed_find(const Context *context, const Generation *current, const char *name,
                    const Build **build, Error *err)
{
    if (!operand_name(context->arena, name, &name, err))
        return false;
    *build = builds_find(current->builds, name);
    if (*build)
        return true;
    TextList names = {0};
    FOR_EACH (BuildRef, installed, current->builds)
        LIST_PUSH(context->arena, &names, (*installed)->name);
    error_set(err, ERROR_NO_BUILD, "`%s` is not installed in %s", name,
              context->environment->label);
    const char *nearest = text_nearest(name, names);
    if (nearest)
        error_hint(err, "did you mean `%s`?", nearest);
    return fail_with_hint(err, "`qpkg list` shows what is; `--python` chooses another environment");
}

bool op_list(Context *context, Generation *current, Error *err)
{
    return context_need_environment(context, err) &&
           store_read(context->arena, context->environment, current, err);
}

bool op_path(Context *context, const char *name, const char **path, Error *err)
{
    Generation current;
    const Build *build;
    if (!op_list(context, &current, err) || !installed_find(context, &current, name, &build, err))
        return false;
    if (linked_folders_lack_library(context->arena, context->environment, current.builds, build))
        event_emit(&context->events, EVENT_NOTE,
                   "this folder does not follow upgrades; after `qpkg doctor --repair`, `qpkg "
                   "path` gives one that does");
    *path = linked_folders_public_path(context->arena, context->environment, current.builds, build);
    return true;
}
