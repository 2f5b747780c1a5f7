/* `qpkg remove`: drops wishes, and with them what only they needed. */
#include "ops/change.h"

#include "engine/operand.h"

static bool remove_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    Resolver *resolver = &edit->resolver;
    Arena *arena = resolver->context->arena;
    TextList names = {0};
    FOR_EACH (Text, operand, request->operands) {
        const Build *build;
        if (!operand_installed(resolver->context, &resolver->current, *operand, &build, err))
            return false;
        LIST_PUSH(arena, &names, build->name);
    }
    resolver->input.wishes = (Wishes){0};
    FOR_EACH (const Wish, wish, resolver->current.wishes)
        if (!text_list_has(names, wish->spec.name))
            LIST_PUSH(arena, &resolver->input.wishes, *wish);
    if (!resolver_run(resolver, err))
        return false;
    FOR_EACH (const Decision, decision, resolver->solution.decisions) {
        if (text_list_has(names, decision->name)) {
            const Constraint *constraint = &decision->constraints.items[0];
            error_set(err, ERROR_OTHER, "`%s` cannot be removed: %s", decision->name,
                      constraint_sentence(arena, constraint));
            return fail_with_hint(err, "remove `%s` along with it", constraint->by->name);
        }
    }
    return true;
}

bool op_remove(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    return apply_change(context, request, remove_edit, report, err);
}
