#include "engine/apply.h"
#include "engine/operand.h"
#include "engine/owner.h"

static void build_release(Edit *edit, Resolver *resolver, const Build *build)
{
    Arena *arena = resolver->context->arena;
    const Wish *wish = wishes_find(resolver->current.wishes, build->name);
    if (!build->registry) {
        LIST_PUSH(arena, &edit->notes,
                  text_format(
                      arena,
                      "%s came as a file, and stays as it is; for another torch or Python it has "
                      "to be built again, and installed with `qpkg install FILE.qpkg --signer PUB`",
                      build->name));
        return;
    }
    if (wish && wish->spec.range.clauses.count)
        LIST_PUSH(arena, &edit->notes,
                  text_format(arena, "you asked for %s; `qpkg install %s` lifts that limit",
                              spec_text(arena, &wish->spec), build->name));
    resolver_reconsider(resolver, build->name);
}

static bool prepare_upgrade(Edit *edit, Resolver *resolver, Error *err)
{
    const Generation *current = &resolver->current;
    Wishes requested = {0};
    const char *only = resolver->context->only_registry;
    Registries unused;
    if (!context_registries_asked(resolver->context, &unused, err))
        return false;
    FOR_EACH (BuildRef, build, current->builds)
        if (edit->request->operands.count == 0 &&
            (!only || owner_is_named(resolver->context, *build)))
            build_release(edit, resolver, *build);
    FOR_EACH (Text, operand, edit->request->operands) {
        const Build *build;
        if (!operand_installed(resolver->context, current, *operand, &build, err))
            return false;
        const Wish *wish = wishes_find(current->wishes, build->name);
        if (wish && !wishes_find(requested, build->name))
            LIST_PUSH(resolver->context->arena, &requested, *wish);
        LIST_PUSH(resolver->context->arena, &resolver->movable, build->name);
        build_release(edit, resolver, build);
    }
    resolver_add_wishes(resolver, requested);
    return true;
}

bool op_upgrade(Context *context, const Request *request, Report *report, Error *err)
{
    if (apply_edit(context, &(Edit){.request = request, .prepare = prepare_upgrade}, report, err))
        return true;
    if (err->kind == ERROR_NO_BUILD && request->operands.count == 0)
        error_detail(err,
                     "nothing was upgraded; `qpkg upgrade NAME` upgrades another package alone");
    return false;
}
