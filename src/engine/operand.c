#include "engine/operand.h"

#include "model/name.h"

bool operand_spec(Arena *arena, const char *text, Spec *spec, Error *err)
{
    if (spec_parse(arena, text, spec, err))
        return true;
    err->kind = ERROR_USAGE;
    return fail_with_hint(err, "ask for `NAME`, `NAME==1.2` or, in quotes, `'NAME>=1,<2'`");
}

bool operand_check_new(Wishes asked, const char *name, Error *err)
{
    return !wishes_find(asked, name) || fail_as(err, ERROR_USAGE, "`%s` is asked for twice", name);
}

bool operand_name(Arena *arena, const char *text, const char **name, Error *err)
{
    if (name_parse(arena, text, name, err))
        return true;
    err->kind = ERROR_USAGE;
    return false;
}

bool operand_installed(const Context *context, const Generation *current, const char *name,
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
    error_suggest(err, name, names);
    return fail_with_hint(err, "`qpkg list` shows what is; `--python` chooses another environment");
}
