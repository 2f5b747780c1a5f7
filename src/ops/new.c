#include "ops/new.h"

#include "base/path.h"
#include "format/recipe.h"
#include "model/name.h"
#include "scaffold/farm.h"
#include "scaffold/project.h"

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
    if (options->record.command.count)
        return fail_with_hint(err, "add to it with `--add`, or choose another name");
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

/* The recipe changes in one step, after the folders that it then names are in place. */
static bool additions_place(const Scaffold *scaffold, const char *folder, const char *beside,
                            TextList *placed, Error *err)
{
    Arena *arena = scaffold->arena;
    NamedFiles copies = scaffold->files;
    Bytes recipe = copies.items[--copies.count].contents;
    TextList names;
    if (!os_create_files(arena, beside, copies, err) || !os_list_folder(arena, beside, &names, err))
        return false;
    FOR_EACH (Text, name, names) {
        const char *path = path_join(arena, folder, *name);
        if (!os_rename(path_join(arena, beside, *name), path, err))
            return false;
        LIST_PUSH(arena, placed, path);
    }
    return os_replace_user_file(arena, path_join(arena, folder, RECIPE_NAME), recipe, err);
}

static bool recipe_extend(Context *context, const NewOptions *options, const char **folder,
                          Error *err)
{
    Scaffold scaffold = {context->arena, .events = &context->events};
    TextList placed = {0};
    const char *beside;
    if (!name_parse(scaffold.arena, options->name, &scaffold.name, err))
        return false;
    *folder = path_join(scaffold.arena, RECIPES_FOLDER, scaffold.name);
    if (!record_command(&scaffold, &options->record, *folder, err))
        return false;
    if (scaffold.files.count == 0)
        return true;
    if (!os_make_unique_folder(scaffold.arena, *folder, &beside, err))
        return false;
    bool ok = additions_place(&scaffold, *folder, beside, &placed, err);
    for (size_t i = 0; !ok && i < placed.count; i++)
        os_discard(placed.items[i]);
    os_discard(beside);
    return ok;
}

static bool scaffold_fill(Context *context, const NewOptions *options, Scaffold *scaffold,
                          Error *err)
{
    if (options->record.command.count)
        return record_command(scaffold, &options->record, NULL, err);
    if (!options->project)
        return scaffold_from_template(scaffold, options->kind ? options->kind : "c", err);
    if (!context_try_environment(context, err))
        return false;
    BuildJob job = {context->arena, &context->events, .environment = context->environment,
                    .cache = context->home.cache, .user_prefix = context->environment->prefix};
    return project_recipe_make(scaffold, options->project, job, RECIPES_FOLDER, err);
}

static bool recipe_write(Context *context, const NewOptions *options, const char **folder,
                         Error *err)
{
    Scaffold scaffold = {context->arena, .events = &context->events};
    return (!options->name || (name_parse(scaffold.arena, options->name, &scaffold.name, err) &&
                               place_check(&scaffold, options, folder, err))) &&
           scaffold_fill(context, options, &scaffold, err) &&
           place_check(&scaffold, options, folder, err) && scaffold_place(&scaffold, *folder, err);
}

bool op_new(Context *context, const NewOptions *options, const char **folder, Error *err)
{
    bool wants_recipe = options->name || options->project || options->record.command.count;
    *folder = NULL;
    return (!wants_recipe ||
            (options->extends ? recipe_extend : recipe_write)(context, options, folder, err)) &&
           (!options->adds_workflows ||
            farm_write_workflows(context->arena, ".", &context->events, err));
}
