#include "ops/new.h"

#include "base/path.h"
#include "model/name.h"
#include "scaffold/farm.h"
#include "scaffold/record.h"
#include "scaffold/scaffold.h"

#define RECIPES_FOLDER "recipes"

static bool place_check(const Scaffold *scaffold, const NewOptions *options, const char **folder,
                        Error *err)
{
    *folder = path_join(scaffold->arena, RECIPES_FOLDER, scaffold->name);
    if (os_look(*folder).kind == OS_NOTHING)
        return true;
    error_set(err, ERROR_OTHER, "`%s` exists already", *folder);
    if (options->adds_workflows)
        return fail_with_hint(err, "for the workflows alone, run `qpkg new --github` with no name");
    return fail_with_hint(err, "choose another name, or move that folder away");
}

static bool scaffold_place(const Scaffold *scaffold, const char *folder, Error *err)
{
    const char *beside;
    if (!os_make_unique_folder(scaffold->arena, RECIPES_FOLDER, &beside, err))
        return false;
    const char *whole = path_join(scaffold->arena, beside, "recipe");
    bool ok = os_create_files(scaffold->arena, whole, scaffold->files, err) &&
              os_rename(whole, folder, err);
    os_discard(beside);
    return ok;
}

static bool recipe_write(Context *context, const NewOptions *options, const char **folder,
                         Error *err)
{
    Scaffold scaffold = {context->arena, .events = &context->events, .command = options->command};
    return (!options->name || (name_parse(scaffold.arena, options->name, &scaffold.name, err) &&
                               place_check(&scaffold, options, folder, err))) &&
           (options->command.count
                ? record_command(&scaffold, err)
                : scaffold_from_template(&scaffold, options->kind ? options->kind : "c", err)) &&
           place_check(&scaffold, options, folder, err) && scaffold_place(&scaffold, *folder, err);
}

bool op_new(Context *context, const NewOptions *options, const char **folder, Error *err)
{
    bool wants_recipe = options->name || options->command.count;
    *folder = NULL;
    return (!wants_recipe || recipe_write(context, options, folder, err)) &&
           (!options->adds_workflows ||
            farm_write_workflows(context->arena, ".", &context->events, err));
}
