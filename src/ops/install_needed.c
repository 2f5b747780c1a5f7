#include "ops/install_needed.h"

#include "engine/doctor_script.h"
#include "model/name.h"
#include "ops/change.h"

static TextList unknown_find(Context *context, TextList known)
{
    Arena *arena = context->arena;
    TextList modules, unknown = {0};
    Error err;
    if (!context->environment->python || !context->host->torch)
        return unknown;
    if (!doctor_script_find(context, known, &modules, &err))
        event_emit(&context->events, EVENT_WARNING,
                   "could not look for other packages that compile: %s", err.causes[0]);
    FOR_EACH (Text, module, modules)
        text_list_add_once(arena, &unknown, name_top_level(arena, *module));
    return unknown;
}

bool op_install_needed(Context *context, const ChangeRequest *request, ChangeReport *report,
                       NeedsReport *found, Error *err)
{
    Arena *arena = context->arena;
    ChangeRequest named = *request;
    Generation current;
    TextList known;
    *found = (NeedsReport){0};
    if (!context_need_environment(context, err) || !context_need_host(context, err) ||
        !context_read_installed(context, &current, err))
        return false;
    context_announce_host(context);
    if (!needs_find(context, &current, &found->needs, &known, err) ||
        !needs_try(context, &current, request->backend, found->needs, err))
        return false;
    FOR_EACH (const Need, need, found->needs)
        if (need->is_to_pick && !need->obstacle)
            LIST_PUSH(arena, &named.operands, text_format(arena, "%s%s", need->name, need->range));
    *report = (ChangeReport){.plan.goal = current};
    if ((named.operands.count || request->signer) && !op_install(context, &named, report, err))
        return false;
    found->unknown = unknown_find(context, known);
    return true;
}
