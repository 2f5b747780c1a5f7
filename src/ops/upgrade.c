/* `qpkg upgrade`: lets installed packages be picked afresh. */
#include "ops/change.h"

#include "engine/operand.h"
#include "engine/owner.h"
#include "engine/visibility.h"

static void build_reconsider(Edit *edit, const Build *build)
{
    Resolver *resolver = &edit->resolver;
    const Wish *wish = wishes_find(resolver->current.wishes, build->name);
    if (!build->registry) {
        edit_note(edit,
                  "%s came as a file, and stays as it is; for another torch or Python it has "
                  "to be built again, and installed with `qpkg install FILE.qpkg --signer PUB`",
                  build->name);
        return;
    }
    if (wish && wish->spec.range.clauses.count)
        edit_note(edit, "you asked for %s; `qpkg install %s` lifts that limit",
                  spec_text(resolver->context->arena, &wish->spec), build->name);
    resolver_reconsider_installed(resolver, build);
}

static bool upgrade_edit(const ChangeRequest *request, Edit *edit, Error *err)
{
    Resolver *resolver = &edit->resolver;
    const Generation *current = &resolver->current;
    Wishes requested = {0};
    const char *only = resolver->context->only_registry;
    Registries unused;
    if (!context_registries_asked(resolver->context, &unused, err))
        return false;
    FOR_EACH (BuildRef, build, current->builds)
        if (request->operands.count == 0 && (!only || owner_is_named(resolver->context, *build)))
            build_reconsider(edit, *build);
    FOR_EACH (Text, operand, request->operands) {
        const Build *build;
        if (!operand_installed(resolver->context, current, *operand, &build, err))
            return false;
        const Wish *wish = wishes_find(current->wishes, build->name);
        if (wish && !wishes_find(requested, build->name))
            LIST_PUSH(resolver->context->arena, &requested, *wish);
        LIST_PUSH(resolver->context->arena, &resolver->movable, build->name);
        build_reconsider(edit, build);
    }
    resolver_add_wishes(resolver, requested);
    return true;
}

bool op_upgrade(Context *context, const ChangeRequest *request, ChangeReport *report, Error *err)
{
    if (apply_change(context, request, upgrade_edit, report, err)) {
        visibility_warn(context, &report->plan.goal);
        return true;
    }
    if (err->kind == ERROR_NO_BUILD && request->operands.count == 0)
        error_detail(err,
                     "nothing was upgraded; `qpkg upgrade NAME` upgrades another package alone");
    return false;
}
