#include "ops/new.h"

#include "base/path.h"
#include "model/name.h"
#include "scaffold/farm.h"
#include "scaffold/scaffold.h"

#define RECIPES_FOLDER "recipes"

static bool place_check(const Draft *draft, const NewOrder *order, const char **folder, Error *err)
{
    *folder = path_join(draft->arena, RECIPES_FOLDER, draft->name);
    if (os_look(*folder).kind == OS_NOTHING)
        return true;
    error_set(err, ERROR_OTHER, "`%s` exists already", *folder);
    if (order->adds_workflows)
        return fail_with_hint(err, "for the workflows alone, run `qpkg new --github` with no name");
    return fail_with_hint(err, "choose another name, or move that folder away");
}

static bool draft_place(const Draft *draft, const char *folder, Error *err)
{
    const char *beside;
    if (!os_make_unique_folder(draft->arena, RECIPES_FOLDER, &beside, err))
        return false;
    const char *whole = path_join(draft->arena, beside, "recipe");
    bool ok = draft_write(draft, whole, err) && os_rename(whole, folder, err);
    os_discard(beside);
    return ok;
}

static bool recipe_write(Context *context, const NewOrder *order, const char **folder, Error *err)
{
    Draft draft = {context->arena, .events = &context->events, .command = order->command};
    return (!order->name || (name_parse(draft.arena, order->name, &draft.name, err) &&
                             place_check(&draft, order, folder, err))) &&
           (order->command.count
                ? draft_record(&draft, err)
                : draft_from_template(&draft, order->kind ? order->kind : "c", err)) &&
           place_check(&draft, order, folder, err) && draft_place(&draft, *folder, err);
}

bool op_new(Context *context, const NewOrder *order, const char **folder, Error *err)
{
    bool wants_recipe = order->name || order->command.count;
    *folder = NULL;
    return (!wants_recipe || recipe_write(context, order, folder, err)) &&
           (!order->adds_workflows ||
            farm_write_workflows(context->arena, ".", &context->events, err));
}
